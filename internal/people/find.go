package people

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/words"
)

// Kind is what a candidate seems to be.
type Kind string

// The kinds. All but the last three are replaced unless the user says otherwise.
const (
	OnRoster   Kind = "speaker" // a word of a name in the roster, or of a speaker's
	Mentioned  Kind = "person"
	Email      Kind = "email"
	Phone      Kind = "phone"
	School     Kind = "school"
	Identifier Kind = "id" // such as a student's number
	Famous     Kind = "famous"
	Place      Kind = "place" // or an organisation, or a product
	Doubtful   Kind = "doubtful"
)

// A Candidate is a word that may identify someone, with all its mentions in the study.
type Candidate struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Replace is the proposal, which the user may change. A speaker's label is replaced whatever it says.
	Replace bool `json:"replace"`
	// Becomes is empty for a new pseudonym. The user may give the name or pseudonym of the person who is meant, or any other text.
	Becomes  string `json:"becomes"`
	Mentions int    `json:"mentions"`
	Lessons  int    `json:"lessons"`
	// Contexts are a few of the mentions, as Mention.String gives them.
	Contexts []string `json:"contexts"`
}

// Degrees of the model's belief. From the last, a word is at least listed.
const sure, likely, possible = 0.95, 0.5, 0.1

// Find lists the candidates, those to replace first, and changes nothing. Without a model it finds only the roster's
// and speakers' names, those after an honorific or in a column of names, and patterns.
func (s *Search) Find(ctx context.Context, roster *Roster, model Model) (found []Candidate, err error) {
	if model != nil {
		if s.vocabulary, err = model.Vocabulary(ctx); err != nil {
			return nil, err
		}
	}
	enrolled := new(Roster)
	for _, e := range roster.entries {
		enrolled.Add(e)
	}
	for _, c := range s.casts {
		enrolled.enrol(c)
	}
	known := s.index(enrolled)
	kinds, undecided := map[string]Kind{}, []string(nil)
	for _, key := range slices.Sorted(maps.Keys(s.words)) {
		if kind, ask := s.byRule(key, known); ask {
			undecided = append(undecided, key)
		} else if kind != "" {
			kinds[key] = kind
		}
	}
	if model != nil {
		if err := s.byModel(ctx, model, undecided, kinds); err != nil {
			return nil, err
		}
		if err := s.readOpenings(ctx, model, kinds); err != nil {
			return nil, err
		}
	}
	for key, kind := range kinds {
		found = append(found, s.candidate(s.words[key], kind, key))
	}
	for _, u := range s.formed {
		found = append(found, s.candidate(u, u.kind, ""))
	}
	slices.SortFunc(found, func(a, b Candidate) int {
		if a.Replace != b.Replace {
			return map[bool]int{true: -1, false: 1}[a.Replace]
		}
		return cmp.Or(b.Mentions-a.Mentions, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return found, nil
}

func (s *Search) candidate(u *usage, kind Kind, key string) Candidate {
	c := Candidate{Name: u.shown, Kind: kind, Replace: kind != Famous && kind != Place && kind != Doubtful, Mentions: u.capital + u.inTitles, Lessons: u.lessons}
	if !s.isCommon(key) {
		c.Mentions += u.lower
	}
	for _, m := range u.best {
		c.Contexts = append(c.Contexts, m.String())
	}
	return c
}

// byRule settles the words that need no model: nearly all of them.
func (s *Search) byRule(key string, known *Names) (kind Kind, ask bool) {
	u := s.words[key]
	common := s.isCommon(key)
	switch stem, hasS := strings.CutSuffix(key, "s"); {
	case known.byWord[key] != nil:
		if common && u.capital+u.inTitles == 0 {
			return "", false
		}
		return OnRoster, false
	case smallWords[key] || NamesNobody(key) || murmur.MatchString(key), hasS && len(stem) > 2 && !common && known.byWord[stem] != nil:
		return "", false
	case u.titled > 0 || u.inColumn && (!common || everydayNames[key]):
		return Mentioned, false
	case u.capital > 0 && (famous[key] || u.discoverer == u.capital && !common):
		return Famous, false
	case famous[key], formula.MatchString(u.shown) && u.inside > 0 && u.addressed == 0 && !s.vocabulary[capitalised(key)]:
		return "", false
	case u.capital == 0: // a name that nobody gave a capital, or that only a title has
		return "", !common && len(key) > 2 && (u.lower == 0 || s.vocabulary[capitalised(key)]) || everydayNames[key] && u.inTitles > 0 && u.lower == 0
	case common || u.lower > u.capital && !s.vocabulary[capitalised(key)]:
		return "", u.inside > 0 || u.lower == 0 || everydayNames[key]
	case s.vocabulary != nil && u.lower == 0 && known.resembles(key):
		return Mentioned, false
	}
	return "", true
}

// byModel asks about one mention of each word, and about more only while it is not taken for a person.
func (s *Search) byModel(ctx context.Context, model Model, undecided []string, kinds map[string]Kind) error {
	for round := 0; len(undecided) > 0; round++ {
		mentions := make([]Mention, len(undecided))
		for i, key := range undecided {
			mentions[i] = s.question(s.words[key].best[round])
		}
		verdicts, err := model.Recognize(ctx, mentions)
		if err != nil {
			return err
		}
		var again []string
		for i, key := range undecided {
			u, v := s.words[key], verdicts[i]
			common := s.isCommon(key) || u.lower > u.capital
			switch isWord := common && u.best[round].rank == opening && u.best[round].reading(key) == asWord; {
			case isWord:
			case s.takesForPerson(key, v):
				kinds[key] = Mentioned
				continue
			case v.Place >= likely && u.capital > 0:
				kinds[key] = Place
			case v.Person >= possible || !common && u.inside > 0:
				kinds[key] = cmp.Or(kinds[key], Doubtful)
			}
			if next := round + 1; next < len(u.best) && u.best[next].rank > inLowerCase && (!common || everydayNames[key] || v.Person >= possible/10) {
				again = append(again, key)
			}
		}
		undecided = again
	}
	return nil
}

// takesForPerson weighs a verdict by how the study writes the word, since the model finds people in "Litmus" and "Patella" too.
func (s *Search) takesForPerson(key string, v Verdict) bool {
	u := s.words[key]
	switch calledOn := u.addressed > 0 && u.inside < u.capital; {
	case u.lower > 0 && u.inside == 0 && !s.vocabulary[capitalised(key)] && !everydayNames[key]:
		return v.Person >= sure
	case s.isCommon(key) || u.lower > 0:
		return v.Person >= likely
	default: // nobody calls on a town
		return v.Person >= possible || calledOn && v.Person+v.Place >= likely
	}
}

// question writes a mention as the model reads best. In a title case means nothing, so only unknown words get a capital.
func (s *Search) question(r ranked) Mention {
	if r.rank != inTitle {
		return r.cased()
	}
	recase := func(text string) string {
		parts := strings.Split(text, " ")
		for i, part := range parts {
			if key := words.Plain(part); part == "" || len(key) < 3 || s.isCommon(key) && !everydayNames[key] {
				parts[i] = strings.ToLower(part)
			} else {
				parts[i] = capitalised(part)
			}
		}
		return strings.Join(parts, " ")
	}
	before, word := recase(r.Text[:r.Start]), capitalised(r.word())
	return Mention{before + word + recase(r.Text[r.End:]), len(before), len(before) + len(word)}
}

// readOpenings asks about each sentence that opens with a name that is also a word, as "Mark points on the line" does.
func (s *Search) readOpenings(ctx context.Context, model Model, kinds map[string]Kind) error {
	var openings []Mention
	for _, key := range slices.Sorted(maps.Keys(kinds)) {
		if kind := kinds[key]; (kind == OnRoster || kind == Mentioned) && s.isCommon(key) {
			openings = append(openings, s.words[key].openings...)
		}
	}
	verdicts, err := model.Recognize(ctx, openings)
	for i, v := range verdicts {
		if v.Person+v.Place < possible {
			s.notNames[openings[i]] = true
		}
	}
	return err
}

// resembles reports a word that is the start of a known name, or one slip away from it.
func (n *Names) resembles(key string) bool {
	const shortestStart, shortestSlip = 3, 6
	letters := []rune(key)
	for name, w := range n.byWord {
		if !w.common && len(key) >= shortestStart && name[0] == key[0] && (strings.HasPrefix(name, key) || len(letters) >= shortestSlip && words.OneEditApart(letters, []rune(name))) {
			return true
		}
	}
	return false
}

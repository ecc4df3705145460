package people

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/words"
)

// Names replaces a study's names. It is safe for concurrent use while its roster is left alone.
type Names struct {
	roster   *Roster
	byWord   map[string]*nameWord // by words.Plain
	literal  map[string][]Entry   // codes, identifiers and the user's phrases, by words.Plain
	phrases  []string             // the keys of literal to look for in text, sorted
	kept     map[string]bool      // what the user wants left, by words.Plain
	notNames map[Mention]bool
	longest  int // the most characters in a name from a script without spaces
}

// A nameWord is a word of one or more people's names.
type nameWord struct {
	owners []Entry
	common bool // it is a word of the language too
}

// Settle enrols the lessons' speakers and the chosen candidates in the roster, and returns what replaces them. The
// candidates are Find's, as the user left them; one that the user adds needs only a Name and Replace.
func (s *Search) Settle(roster *Roster, candidates []Candidate) *Names {
	for _, c := range s.casts {
		roster.enrol(c)
	}
	known, kept := s.index(roster), map[string]bool{}
	firstMet := func(c Candidate) int { return cmp.Or(s.formed[c.Name], s.words[words.Plain(c.Name)], &usage{}).order }
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b Candidate) int { // those that may point to others come last
		return cmp.Or(cmp.Compare(min(len(a.Becomes), 1), min(len(b.Becomes), 1)), firstMet(a)-firstMet(b))
	})
	for _, c := range candidates {
		switch key := words.Plain(c.Name); {
		case key == "":
		case !c.Replace:
			kept[key] = true
		case c.Becomes != "":
			roster.choose(c.Name, c.Becomes, known)
		case known.byWord[key] != nil || roster.byName[key] != nil || c.Kind == Email || c.Kind == Phone || c.Kind == School:
		case c.Kind == Identifier:
			roster.Add(Entry{Name: c.Name, Pseudonym: roster.next(identifier)})
		default:
			roster.Add(Entry{Name: c.Name, Pseudonym: roster.next(mentioned)})
		}
	}
	n := s.index(roster)
	n.kept = kept
	maps.DeleteFunc(n.byWord, func(key string, _ *nameWord) bool { return kept[key] })
	n.phrases = slices.DeleteFunc(n.phrases, func(key string) bool { return kept[key] })
	return n
}

// choose gives a name the pseudonym of the person whom becomes names, or else becomes itself.
func (r *Roster) choose(name, becomes string, known *Names) {
	var meant []Entry // one in each class
	for _, i := range r.byName[words.Plain(becomes)] {
		meant = append(meant, r.entries[i])
	}
	if w := known.byWord[words.Plain(becomes)]; meant == nil && w != nil {
		meant = w.owners
	}
	if meant == nil {
		meant = []Entry{{Pseudonym: becomes}}
	}
	for _, i := range r.byName[words.Plain(name)] { // what the name had before
		old := &r.entries[i]
		if at := slices.IndexFunc(meant, func(e Entry) bool { return e.Class == old.Class }); at >= 0 || len(meant) == 1 && (meant[0].Class == "" || old.Class == "") {
			old.Pseudonym = meant[max(at, 0)].Pseudonym
		}
	}
	for _, e := range meant {
		e.Name = name
		r.Add(e)
	}
}

func (s *Search) index(roster *Roster) *Names {
	n := &Names{roster: roster, byWord: map[string]*nameWord{}, literal: map[string][]Entry{}, notNames: s.notNames}
	speaks := map[string]bool{}
	for _, c := range s.casts {
		for _, name := range c.names {
			for _, pseudonym := range roster.pseudonyms(c, name) {
				speaks[pseudonym] = true
			}
		}
	}
	for _, e := range roster.entries {
		isPerson := speaks[e.Pseudonym] || strings.HasPrefix(e.Pseudonym, speaking+" ")
		if key := words.Plain(e.Name); strings.HasPrefix(e.Pseudonym, identifier+" ") || code.MatchString(e.Name) || !isPerson && (strings.ContainsAny(e.Name, " @") || len(nameWords(e.Name)) == 0) {
			// A short code or number is too like the x2 and the 12 of a lesson.
			if n.literal[key] = append(n.literal[key], e); len(n.literal[key]) == 1 && (len(key) > 4 || len(key) > 2 && digitsIn(key) < len(key)) {
				n.phrases = append(n.phrases, key)
			}
			continue
		}
		for _, word := range waysToWrite(e.Name) {
			key := words.Plain(word)
			common := s.isCommon(key)
			if u := s.words[key]; !isPerson && u != nil && u.capital > 0 && (len(key) < 4 || u.lower > u.capital) {
				common = true
			}
			if common && isCapital(e.Name) && strings.Contains(e.Name, " "+key) && !everydayNames[key] { // "Sandy in the purple shirt"
				continue
			}
			if n.byWord[key] == nil {
				n.byWord[key] = &nameWord{common: common}
			}
			if w := n.byWord[key]; !slices.Contains(w.owners, e) {
				w.owners = append(w.owners, e)
			}
			if first, _ := utf8.DecodeRuneInString(word); words.IsUnspaced(first) {
				n.longest = min(max(n.longest, utf8.RuneCountInString(word)), words.LongestUnspaced)
			}
		}
	}
	slices.Sort(n.phrases)
	return n
}

// A Scope replaces names as one lesson means them.
type Scope struct {
	*Names
	cast    *cast
	present map[string]bool // pseudonyms
}

// In returns the scope of a lesson, of which it reads the File, Speakers and Attributes. The zero Lesson is the whole study.
func (n *Names) In(l Lesson) Scope {
	in := Scope{n, castOf(l), map[string]bool{}}
	for _, name := range in.cast.names {
		for _, pseudonym := range n.roster.pseudonyms(in.cast, name) {
			in.present[pseudonym] = true
		}
	}
	return in
}

// Role is a person's role in all lessons, or empty.
func (n *Names) Role(pseudonym string) string { return n.roster.Role(pseudonym) }

// Speaker returns the pseudonym of one of the lesson's speakers, or "" if the search never met them. Two may share one, if they were joined.
func (in Scope) Speaker(name string) string {
	return strings.Join(in.roster.pseudonyms(in.cast, name), " & ")
}

// Attributes returns a conversation's attributes with the names replaced, in their headers too.
func (in Scope) Attributes(attributes map[string]string) map[string]string {
	if attributes == nil {
		return nil
	}
	replaced := map[string]string{}
	for _, header := range slices.Sorted(maps.Keys(attributes)) {
		replaced[in.Header(header)] = in.Value(header, attributes[header])
	}
	return replaced
}

// Header replaces the names in that of a column. The column Day is not about Sam Day.
func (in Scope) Header(header string) string {
	if w := in.byWord[words.Plain(header)]; w != nil && w.common {
		return header
	}
	return in.Text(header)
}

// Value replaces the names in a value of the attribute with that header.
func (in Scope) Value(header, value string) string {
	key := words.Plain(value)
	switch {
	case value == "" || in.kept[key]:
		return value
	case in.literal[key] != nil && (isIdentifier(header, value) || holdsName.MatchString(words.Plain(header))):
		return in.pseudonym(in.literal[key])
	case isIdentifier(header, value):
		return "[" + string(Identifier) + "]"
	case !strings.Contains(value, " ") && strings.ContainsAny(value, `@./\_`) || holdsName.MatchString(words.Plain(header)):
		return in.Title(value)
	}
	return in.Text(value)
}

// pseudonym prefers the owner who speaks in this lesson, then the one of this class, then one of no class.
func (in Scope) pseudonym(owners []Entry) string {
	best, bestFit := Someone, 0
	for _, e := range owners {
		fit := 0
		switch {
		case in.present[e.Pseudonym]:
			fit = 4
		case !in.cast.isIn(e.File):
		case e.Class == in.cast.class:
			fit = 3
		case e.Class == "":
			fit = 2
		case in.cast.class == "":
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = e.Pseudonym, fit
		} else if fit == bestFit && e.Pseudonym != best {
			best = Someone
		}
	}
	return best
}

package people

import (
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
)

const (
	keptMentions = 4  // of each word, to show and to ask the model about
	keptOpenings = 32 // the sentences that a word opens and that grammar leaves unclear
	longestWord  = 64
)

// A Search gathers what a study's lessons say of names. Its memory grows with their vocabulary, not their length.
type Search struct {
	casts      []*cast
	words      map[string]*usage // by words.Plain
	formed     map[string]*usage // what patterns found, as it is written
	vocabulary map[string]bool   // the model's, once Find has run
	notNames   map[Mention]bool  // the openings in which the model sees an ordinary word
}

// usage is how a study writes one word.
type usage struct {
	shown string
	kind  Kind // only from a pattern
	order int

	capital, lower, inTitles int
	// Of those with a capital: inside a sentence, after an honorific, called on, and before "law" or the like.
	inside, titled, addressed, discoverer int
	inColumn                              bool

	lessons, lastLesson int
	best                []ranked
	openings            []Mention
}

type ranked struct {
	Mention
	rank int
}

// How much a mention tells.
const (
	inLowerCase = iota
	inTitle
	opening
	inside
)

// NewSearch returns an empty Search.
func NewSearch() *Search {
	return &Search{words: map[string]*usage{}, formed: map[string]*usage{}, notNames: map[Mention]bool{}}
}

// Add reads a lesson. Pseudonyms are numbered in the order of the lessons.
func (s *Search) Add(l Lesson) {
	s.casts = append(s.casts, castOf(l))
	for _, text := range l.Texts {
		eachWord(s.withoutPatterns(text), s.addWord)
	}
	for _, title := range l.Titles {
		s.addTitle(title)
	}
	for _, header := range slices.Sorted(maps.Keys(l.Attributes)) {
		switch value := l.Attributes[header]; {
		case value == "":
		case isIdentifier(header, value):
			s.addFormed(Identifier, Mention{header + ": " + value, len(header) + 2, len(header) + 2 + len(value)})
		case holdsName.MatchString(table.Key(header)):
			s.addTitle(value)
			for _, word := range nameWords(spaced(value)) {
				s.use(s.words, words.Plain(word), word).inColumn = true
			}
		case strings.Contains(value, " "):
			eachWord(s.withoutPatterns(value), s.addWord)
		default:
			s.addTitle(value)
		}
		eachPattern(l.Attributes[header], func(kind Kind, m Mention) {
			if u := s.formed[m.word()]; u != nil && kind == School { // Schools are compared, so each needs a stand-in of its own.
				u.kind = Identifier
			}
		})
	}
}

func (s *Search) withoutPatterns(text string) string {
	var rest []byte
	eachPattern(text, func(kind Kind, m Mention) {
		if s.addFormed(kind, m); rest == nil {
			rest = []byte(text)
		}
		copy(rest[m.Start:m.End], strings.Repeat(" ", m.End-m.Start))
	})
	if rest == nil {
		return text
	}
	return strings.Join(strings.Fields(string(rest)), " ")
}

func (s *Search) addFormed(kind Kind, m Mention) {
	u := s.use(s.formed, m.word(), m.word())
	if u.capital++; u.kind != Identifier {
		u.kind = kind
	}
	u.keep(m, inside)
}

func (s *Search) use(in map[string]*usage, key, word string) *usage {
	u := in[key]
	if u == nil {
		u = &usage{shown: strings.Clone(word), order: len(s.words) + len(s.formed)}
		in[strings.Clone(key)] = u
	}
	if u.lastLesson != len(s.casts) {
		u.lessons, u.lastLesson = u.lessons+1, len(s.casts)
	}
	return u
}

func (s *Search) addWord(m Mention) {
	word := m.word()
	if len(word) < 2 || len(word) > longestWord {
		return
	}
	key := words.Plain(word)
	u := s.use(s.words, key, word)
	if !isCapital(word) {
		u.lower++
		u.keep(m, inLowerCase)
		return
	}
	if u.capital++; u.capital == 1 {
		u.shown = strings.Clone(word)
	}
	if m.addressed() {
		u.addressed++
	}
	if !smallWords[key] && namedAfter.MatchString(m.after()) {
		u.discoverer++
	}
	if m.opens() {
		if u.keep(m, opening); len(u.openings) < keptOpenings && !smallWords[key] && m.reading(key) == unclear {
			u.openings = append(u.openings, m.window())
		}
		return
	}
	if u.inside++; m.titled() {
		u.titled++
	}
	u.keep(m, inside)
}

func (s *Search) addTitle(title string) {
	title = s.withoutPatterns(title)
	for _, number := range numbersIn(title) {
		at := strings.Index(title, number)
		s.addFormed(Identifier, Mention{title, at, at + len(number)})
	}
	eachWord(spaced(title), func(m Mention) {
		if word := m.word(); len(word) >= 2 && len(word) <= longestWord {
			u := s.use(s.words, words.Plain(word), word)
			if u.inTitles++; honorifics[strings.ToLower(m.previous())] {
				u.titled++
			}
			u.keep(m, inTitle)
		}
	})
}

// keep holds on to the mentions that tell most.
func (u *usage) keep(m Mention, rank int) {
	at := len(u.best)
	for at > 0 && u.best[at-1].rank < rank {
		at--
	}
	if at == keptMentions {
		return
	}
	if r := (ranked{m.window(), rank}); !slices.Contains(u.best, r) {
		u.best = slices.Insert(u.best, at, r)
		u.best = u.best[:min(len(u.best), keptMentions)]
	}
}

// isCommon reports a word of the language, in lower case and without accents.
func (s *Search) isCommon(key string) bool {
	return smallWords[key] || everydayNames[key] || s.vocabulary[key] || len(key) > 4 && key[len(key)-1] == 's' && s.vocabulary[key[:len(key)-1]] && !s.vocabulary[capitalised(key)]
}

// Package prefix finds the speaker and the time at the start of a line, and the marks of time within it.
package prefix

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/files/table"
	lexical "github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A grade is how much the words before a colon look like a name.
type grade int

const (
	NotName      grade = iota
	unlikelyName       // "Note", "so we measured"
	PossibleName       // "zoe", "Other student", "So"
	LikelyName         // "Zoë Park", "Park, Zoë", "Student 2"
)

var (
	// headingWords begin a heading or an aside more often than a name.
	headingWords = wording.Set(`note notes nb ps remember hint answer question example problem step part task result results reason conclusion
		summary title date time duration location place topic subject lesson session recording file filename transcript transcriber
		participants attendees speakers present source version license copyright usage warning url http https page chapter section
		first second third finally look see listen wait think ok okay yes yeah no well like because`)
	// proseWords belong to sentences.
	proseWords = wording.Set(`the a an is are was were be it its i we you he she they this that these those there here so but or if then
		to at in on for with by as my our your his their what why how when said says say asked got have has had do does did not
		about around until after before it's that's here's i'm because like well yes no ok okay yeah`)
	particles = wording.Set("de del della der den van von da das dos di du la le al el bin binti ibn ter ten y e and & of")
	year      = regexp.MustCompile(`\b(19|20)\d\d\b`)
)

func GradeOf(name string) grade {
	const longest, mostWords = 100, 6
	if name == "" || len(name) > longest || strings.HasSuffix(name, ",") || strings.ContainsAny(name, ":;=<>{}\t") ||
		strings.Count(name, ",")-strings.Count(name, ", ") > 1 || strings.HasPrefix(name, "//") { // a table's cells, or an overlap
		return NotName
	}
	if name[0] == '(' && !strings.Contains(name, ")") { // the colon is within an aside
		return NotName
	}
	if strings.Trim(name, "?") == "" {
		return PossibleName
	}
	words := strings.Fields(wording.Aside.ReplaceAllString(name, " "))
	if len(words) == 0 || len(words) > mostWords || strings.ContainsAny(words[0][:1], `"#'`) {
		return NotName
	}
	capitals, prose := true, 0
	for i, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		lower := strings.ToLower(strings.TrimRight(word, ",."))
		if i < len(words)-1 && (strings.ContainsAny(word, "?!") || strings.HasSuffix(word, ".") && len(word) > 5) {
			return NotName
		}
		if proseWords[lower] && (unicode.IsLower(first) || len(lower) > 1 || i == 0 && len(words) > 1) {
			prose++
		}
		capitals = capitals && (!unicode.IsLower(first) || i > 0 && particles[lower])
	}
	first, _ := utf8.DecodeRuneInString(name)
	switch opening := strings.ToLower(strings.TrimRight(words[0], ",")); {
	case headingWords[opening], prose > 1, prose == 1 && !capitals, len(words) > 1 && year.MatchString(name),
		!capitals && len(words) > 4, lexical.IsUnspaced(first) && utf8.RuneCountInString(words[0]) > 6:
		return unlikelyName
	case capitals && unicode.IsLetter(first) && (prose == 0 || len(words) > 1):
		return LikelyName
	}
	return PossibleName
}

// Cut splits "Name: text". A colon inside a time, a ratio or an address does not count.
func Cut(line string) (name, text string) {
	i := strings.IndexAny(line[:min(len(line), 128)], ":：")
	if i <= 0 {
		return "", line
	}
	_, size := utf8.DecodeRuneInString(line[i:])
	name, text = line[:i], line[i+size:]
	if text != "" && (wording.IsDigit(line[i-1]) && wording.IsDigit(text[0]) || strings.HasPrefix(text, "//") || text[0] == ':') {
		return "", line
	}
	if strings.HasPrefix(name, "**") { // Markdown's bold
		name, text = strings.Trim(name, "*"), strings.TrimPrefix(text, "**")
	}
	return Unbracket(table.Trim(name)), table.Trim(text)
}

func Unbracket(name string) string {
	if len(name) > 2 && name[0] == '[' && strings.IndexByte(name, ']') == len(name)-1 {
		return name[1 : len(name)-1]
	}
	return name
}

// A Census gathers a whole file's would-be names, since one line alone cannot say whether "zoe:" is a speaker
// or "Remember:" is not.
type Census struct {
	listed    map[string]string // Options.Speakers, by key
	Spellings map[string]*Candidate
	ByKey     map[string]*Candidate
	Total     int
	Marked    int  // of total
	Likely    int  // of total
	Dense     bool // nearly every line or cue begins with a name
}

type Candidate struct {
	Key    string
	Grade  grade // of its best spelling
	Count  int
	marked bool // it has come with a time or in a voice tag
}

// NewCensus begins with the names that Options.Speakers lists.
func NewCensus(listed map[string]string) *Census {
	return &Census{listed: listed, Spellings: map[string]*Candidate{}, ByKey: map[string]*Candidate{}}
}

// Count records a name, and returns its grade.
func (c *Census) Count(name string, marked bool) grade {
	const mostNames = 100 * roles.MaxMembers
	who := c.Spellings[name]
	if who == nil {
		if name == "" || len(c.Spellings) == mostNames {
			return NotName
		}
		g, key := GradeOf(name), wording.NameKey(wording.CleanName(name))
		if _, listed := c.listed[key]; listed {
			g = LikelyName
		}
		if g == NotName {
			return g
		}
		if who = c.ByKey[key]; who == nil {
			who = &Candidate{Key: key}
			c.ByKey[key] = who
		}
		who.Grade, c.Spellings[strings.Clone(name)] = max(who.Grade, g), who
	}
	who.Count, who.marked = who.Count+1, who.marked || marked
	if c.Total++; marked {
		c.Marked++
	}
	if who.Grade == LikelyName {
		c.Likely++
	}
	return who.Grade
}

func (c *Census) Lists(who *Candidate) bool {
	_, listed := c.listed[who.Key]
	return listed
}

func (c *Census) Recurs(name string) bool {
	who := c.Spellings[name]
	return who != nil && who.Count > 1
}

// Recurring is how often the commonest plausible name occurs.
func (c *Census) Recurring() (most int) {
	for _, who := range c.ByKey {
		if who.Grade >= PossibleName || who.Count*3 > c.Total {
			most = max(most, who.Count)
		}
	}
	return most
}

// Judge says whether name is a speaker, and if not, whether it is close enough to mention. A fresh name comes where
// a turn could begin, not in the middle of a sentence.
func (c *Census) Judge(name string, fresh bool) (isName, doubtful bool) {
	who := c.Spellings[name]
	if who == nil {
		return false, false
	}
	first, _ := utf8.DecodeRuneInString(name)
	words := strings.Fields(who.Key)
	if c.Lists(who) {
		return true, false
	}
	switch {
	case len(words) == 0:
	case who.Grade == unlikelyName: // only by recurring: "Answer", "First Graders"
		isName = who.Count > 1 && (who.marked || who.Count*5 > c.Total || c.Dense && len(words) > 1) && isTitle(name)
		return isName, !isName && (who.Count > 1 || len(words) > 1 && isTitle(name))
	case who.marked:
		isName = who.Grade == LikelyName || who.Count > 1 || fresh
	case c.Marked*4 >= c.Total*3: // here speakers come with a time or a tag, and this one never does
	case who.Grade == LikelyName || who.Count > 1:
		isName = true
	case c.Likely == 0 && unicode.IsLower(first): // nobody's name has a capital
		isName = true
	default:
		isName = fresh && (c.Dense || !unicode.IsUpper(first) || wording.NamesNobody(words[0]) || wording.NamesNobody(words[len(words)-1]) || strings.Contains(name, "'s "))
	}
	return isName, !isName
}

// isTitle is true of one word, or of several whose last has a capital.
func isTitle(name string) bool {
	space := strings.LastIndexByte(name, ' ')
	first, _ := utf8.DecodeRuneInString(name[space+1:])
	return space < 0 || !unicode.IsLower(first)
}

// EndsSentence reports whether a new speaker could well follow text.
func EndsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return text == "" || !unicode.IsLetter(last) && !unicode.IsDigit(last) && last != ','
}

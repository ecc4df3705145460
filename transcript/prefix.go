package transcript

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// A grade is how much the words before a colon look like a name.
type grade int

const (
	notName      grade = iota
	unlikelyName       // "Note", "so we measured"
	possibleName       // "zoe", "Other student", "So"
	likelyName         // "Zoë Park", "Park, Zoë", "Student 2"
)

var (
	// headingWords begin a heading or an aside more often than a name.
	headingWords = wordSet(`note notes nb ps remember hint answer question example problem step part task result results reason conclusion
		summary title date time duration location place topic subject lesson session recording file filename transcript transcriber
		participants attendees speakers present source version license copyright usage warning url http https page chapter section
		first second third finally look see listen wait think ok okay yes yeah no well like because`)
	// proseWords belong to sentences.
	proseWords = wordSet(`the a an is are was were be it its i we you he she they this that these those there here so but or if then
		to at in on for with by as my our your his their what why how when said says say asked got have has had do does did not
		about around until after before it's that's here's i'm because like well yes no ok okay yeah`)
	particles = wordSet("de del della der den van von da das dos di du la le al el bin binti ibn ter ten y e and & of")
	year      = regexp.MustCompile(`\b(19|20)\d\d\b`)
)

func gradeName(name string) grade {
	const longest, mostWords = 100, 6
	if name == "" || len(name) > longest || strings.HasSuffix(name, ",") || strings.ContainsAny(name, ":;=<>{}\t") {
		return notName
	}
	if name[0] == '(' && !strings.Contains(name, ")") { // the colon is within an aside
		return notName
	}
	if strings.Trim(name, "?") == "" {
		return possibleName
	}
	words := strings.Fields(aside.ReplaceAllString(name, " "))
	if len(words) == 0 || len(words) > mostWords || strings.ContainsAny(words[0][:1], `"#'`) {
		return notName
	}
	capitals, prose := true, 0
	for i, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		lower := strings.ToLower(strings.TrimRight(word, ",."))
		if i < len(words)-1 && (strings.ContainsAny(word, "?!") || strings.HasSuffix(word, ".") && len(word) > 5) {
			return notName
		}
		if proseWords[lower] && (unicode.IsLower(first) || len(lower) > 1 || i == 0 && len(words) > 1) {
			prose++
		}
		capitals = capitals && (!unicode.IsLower(first) || i > 0 && particles[lower])
	}
	first, _ := utf8.DecodeRuneInString(name)
	switch opening := strings.ToLower(strings.TrimRight(words[0], ",")); {
	case headingWords[opening], prose > 1, prose == 1 && !capitals, len(words) > 1 && year.MatchString(name),
		!capitals && len(words) > 4, isUnspaced(first) && utf8.RuneCountInString(words[0]) > 6:
		return unlikelyName
	case capitals && unicode.IsLetter(first) && (prose == 0 || len(words) > 1):
		return likelyName
	}
	return possibleName
}

// cutName splits "Name: text". A colon inside a time, a ratio or an address does not count.
func cutName(line string) (name, text string) {
	i := strings.IndexAny(line[:min(len(line), 128)], ":：")
	if i <= 0 {
		return "", line
	}
	_, size := utf8.DecodeRuneInString(line[i:])
	name, text = line[:i], line[i+size:]
	if text != "" && (isDigit(line[i-1]) && isDigit(text[0]) || strings.HasPrefix(text, "//") || text[0] == ':') {
		return "", line
	}
	if strings.HasPrefix(name, "**") { // Markdown's bold
		name, text = strings.Trim(name, "*"), strings.TrimPrefix(text, "**")
	}
	return unbracket(table.Trim(name)), table.Trim(text)
}

func unbracket(name string) string {
	if len(name) > 2 && name[0] == '[' && strings.IndexByte(name, ']') == len(name)-1 {
		return name[1 : len(name)-1]
	}
	return name
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// A census gathers a whole file's would-be names, since one line alone cannot say whether "zoe:" is a speaker
// or "Remember:" is not.
type census struct {
	listed    map[string]string // Options.Speakers, by key
	spellings map[string]*candidate
	byKey     map[string]*candidate
	total     int
	marked    int  // of total
	likely    int  // of total
	dense     bool // nearly every line or cue begins with a name
}

type candidate struct {
	key    string
	grade  grade // of its best spelling
	count  int
	marked bool // it has come with a time or in a voice tag
}

func (b *builder) newCensus() *census {
	return &census{listed: b.people.renames, spellings: map[string]*candidate{}, byKey: map[string]*candidate{}}
}

// count records a name, and returns its grade.
func (c *census) count(name string, marked bool) grade {
	const mostNames = 100 * maxMembers
	who := c.spellings[name]
	if who == nil {
		if name == "" || len(c.spellings) == mostNames {
			return notName
		}
		g, key := gradeName(name), nameKey(cleanName(name))
		if _, listed := c.listed[key]; listed {
			g = likelyName
		}
		if g == notName {
			return g
		}
		if who = c.byKey[key]; who == nil {
			who = &candidate{key: key}
			c.byKey[key] = who
		}
		who.grade, c.spellings[strings.Clone(name)] = max(who.grade, g), who
	}
	who.count, who.marked = who.count+1, who.marked || marked
	if c.total++; marked {
		c.marked++
	}
	if who.grade == likelyName {
		c.likely++
	}
	return who.grade
}

func (c *census) lists(who *candidate) bool {
	_, listed := c.listed[who.key]
	return listed
}

func (c *census) recurs(name string) bool {
	who := c.spellings[name]
	return who != nil && who.count > 1
}

// recurring is how often the commonest plausible name occurs.
func (c *census) recurring() (most int) {
	for _, who := range c.byKey {
		if who.grade >= possibleName || who.count*3 > c.total {
			most = max(most, who.count)
		}
	}
	return most
}

// judge says whether name is a speaker, and if not, whether it is close enough to mention. A fresh name comes where
// a turn could begin, not in the middle of a sentence.
func (c *census) judge(name string, fresh bool) (isName, doubtful bool) {
	who := c.spellings[name]
	if who == nil {
		return false, false
	}
	first, _ := utf8.DecodeRuneInString(name)
	words := strings.Fields(who.key)
	if c.lists(who) {
		return true, false
	}
	switch {
	case len(words) == 0:
	case who.grade == unlikelyName: // only by recurring: "Answer", "First Graders"
		isName = who.count > 1 && (who.marked || who.count*5 > c.total || c.dense && len(words) > 1) && isTitle(name)
		return isName, !isName && (who.count > 1 || len(words) > 1 && isTitle(name))
	case who.marked:
		isName = who.grade == likelyName || who.count > 1 || fresh
	case c.marked*4 >= c.total*3: // here speakers come with a time or a tag, and this one never does
	case who.grade == likelyName || who.count > 1:
		isName = true
	case c.likely == 0 && unicode.IsLower(first): // nobody's name has a capital
		isName = true
	default:
		isName = fresh && (c.dense || !unicode.IsUpper(first) || namesNobody(words[0]) || namesNobody(words[len(words)-1]) || strings.Contains(name, "'s "))
	}
	return isName, !isName
}

// isTitle is true of one word, or of several whose last has a capital.
func isTitle(name string) bool {
	space := strings.LastIndexByte(name, ' ')
	first, _ := utf8.DecodeRuneInString(name[space+1:])
	return space < 0 || !unicode.IsLower(first)
}

// endsSentence reports whether a new speaker could well follow text.
func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return text == "" || !unicode.IsLetter(last) && !unicode.IsDigit(last) && last != ','
}

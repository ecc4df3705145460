package people

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/words"
)

const mostJoint = 500

var (
	// dealtOut is a label that a recogniser or a transcriber hands out afresh in each recording.
	dealtOut      = regexp.MustCompile(`^((speaker|spk|member|student|pupil|child|boy|girl|participant)[ _-]?(\d{1,2}|[ _-][a-z])|(speaker|spk|member)[ _-]?\d*|[a-z]|\d{1,2})$`)
	code          = regexp.MustCompile(`^(\pL{1,3}[_-]?\d{2,}|\pL{1,3}\d|\d{5,})$`)
	aside         = regexp.MustCompile(`\(.*\)|\[.*\]`)
	jointSign     = regexp.MustCompile(`\s*(?:[&+/]|\sand\s)\s*`)
	weakJointSign = regexp.MustCompile(`\s*[,;]\s*|\s(?:und|et|y|e|en|og|och|with|AND|And)\s`)
	twoHats       = regexp.MustCompile(`^t ?\d* ?/ ?r ?\d*$`) // a teacher who is also a researcher
)

// Followed reports whether the name of one of a lesson's speakers means the same person in other lessons. Names do, and
// a researcher's codes such as S01 and P4. "Speaker 1" and "Student 2" do not, nor S1, S2, S3 counted off without a gap.
func Followed(name string, speakers []string) bool {
	if dealtOut.MatchString(words.Caseless(name)) {
		return false
	}
	if countedOff(name) == 0 {
		return true
	}
	count, highest := 0, 0
	for _, speaker := range speakers {
		if n := countedOff(speaker); n > 0 {
			count, highest = count+1, max(highest, n)
		}
	}
	return highest > count
}

// countedOff is 3 for S3, and 0 for S03 and anything else.
func countedOff(name string) int {
	digits, found := strings.CutPrefix(strings.ToLower(name), "s")
	digits = strings.TrimSpace(digits)
	if n, err := strconv.Atoi(digits); found && err == nil && digits[0] > '0' {
		return n
	}
	return 0
}

// JointParts returns the people in a name such as "Ann, Bo & Cy", or nil if it is one person's.
func JointParts(name string) (parts []string) {
	if !strings.ContainsAny(name, "&+/([") && !strings.Contains(name, "and") { // as most names, which are spared the patterns
		return nil
	}
	name = strings.TrimSpace(aside.ReplaceAllString(name, ""))
	if !jointSign.MatchString(name) || twoHats.MatchString(words.Caseless(name)) {
		return nil
	}
	parts = slices.DeleteFunc(jointSign.Split(strings.ReplaceAll(name, ",", "&"), mostJoint), func(part string) bool { return part == "" })
	if len(parts) < 2 {
		return nil
	}
	return parts
}

// A cast is a lesson as far as it tells who is who.
type cast struct {
	file, class string
	speakers    []Speaker
	names       []string
	byName      map[string]int
}

func castOf(l Lesson) *cast {
	c := &cast{file: strings.Clone(l.File), class: ClassOf(l.Attributes), byName: map[string]int{}}
	for i, s := range l.Speakers {
		s.Name = strings.Clone(s.Name)
		c.speakers, c.names, c.byName[words.Caseless(s.Name)] = append(c.speakers, s), append(c.names, s.Name), i
	}
	return c
}

func (c *cast) isIn(file string) bool {
	return file == "" || file == c.file || strings.HasPrefix(c.file, file+PartOfFile)
}

func (c *cast) has(name string) bool {
	_, speaks := c.byName[words.Caseless(name)]
	return speaks
}

// parts returns the one or more people whom a speaker's name stands for. It splits "Ann, Bo" where each speaks alone
// too, unlike "Park, Zoë", and takes the Ann of "Ann & Bo" for the only one here of that first name.
func (c *cast) parts(name string) []Speaker {
	names := JointParts(name)
	if names == nil && (strings.ContainsAny(name, ",;") || len(strings.Fields(name)) > 2) {
		if names = weakJointSign.Split(name, mostJoint); slices.ContainsFunc(names, func(part string) bool { return !c.has(part) }) {
			names = nil
		}
	}
	if names == nil {
		names = []string{name}
	}
	parts := make([]Speaker, len(names))
	for i, part := range names {
		if at, speaks := c.byName[words.Caseless(part)]; speaks {
			parts[i] = c.speakers[at]
			continue
		}
		parts[i] = Speaker{Name: part}
		hasFirstName := func(whole string) bool {
			return strings.HasPrefix(words.Caseless(whole), words.Caseless(part)+" ") && JointParts(whole) == nil
		}
		if at := slices.IndexFunc(c.names, hasFirstName); at >= 0 && !slices.ContainsFunc(c.names[at+1:], hasFirstName) {
			parts[i] = c.speakers[at]
		}
	}
	return parts
}

// NamesNobody reports a word of a speaker's label, such as "speaker2" or "teacher", in lower case.
func NamesNobody(word string) bool { return labelWords[strings.TrimRightFunc(word, unicode.IsDigit)] }

package prefix

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	lexical "github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

const (
	markClock = `\d{1,3}(?::\d\d){1,3}(?:[.,]\d{1,9})?`
	// Spelled is a time as Teams writes it for screen readers.
	Spelled = `\d{1,3} (?i:hours?|stunden?|heures?|horas?|uur|or[ae]|min\pL*|se[ckg]\pL*)(?:,? \d{1,2} (?i:min|se[ckg])\pL*){0,2}`
	gaps    = " \t:|–—->→"
)

var (
	bareTime = regexp.MustCompile(`^(?:(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?(?:\d\d(?:[:;]\d\d){2}[:;]\d{2,3}|\d{1,3}(?::\d{1,2}){1,2}(?:[.,]\d{1,9})?)(?: ?[AaPp][Mm]\b)?` +
		`|\d+\.\d+s?(?:\t| ?-+>? ?)\d+\.\d+s?)`)
	// inBrackets tells a time from a footnote's [1] and from Jefferson's pause, (0.4).
	inBrackets = regexp.MustCompile(`\d[:;]\d|^ *\d[\d.]*s *$|\d\.\d+s? ?(?:-+>?|–|,) ?\d+\.\d`)
	timeMark   = regexp.MustCompile(`\s*(¤<\d+>|#\d{1,2}:\d\d(?::\d\d)?(?:[-.,]\d{1,3})?#|\[` + markClock + `\]|\(\(` + markClock + `\)\)|\(` + markClock + `\)|\{` + markClock + `\}|<` + markClock + `>|\b\d\d:\d\d:\d\d(?:\.\d+)?\b)`)
	brackets   = [][2]string{{"[", "]"}, {"((", "))"}, {"(", ")"}, {"{", "}"}, {"<", ">"}, {"#", "#"}, {"¤<", ">"}}
)

// A Stamp is a time, or a range, as a line gives it.
type Stamp struct {
	Start, End clock.Time
	Sure       bool   // it is in brackets, or too exact to be something said
	open, gap  string // its bracket, and what follows it
}

// Timed reports whether there is a stamp at all.
func (s Stamp) Timed() bool { return s.Start.Kind != clock.None }

// cutBrackets returns what is in the brackets that text begins with.
func cutBrackets(text string) (open, inner, rest string) {
	for _, pair := range brackets {
		if after, ok := strings.CutPrefix(text, pair[0]); ok {
			if i := strings.Index(strings.ReplaceAll(after[:min(len(after), 100)], "->", "--"), pair[1]); i > 0 {
				return pair[0], after[:i], after[i+len(pair[1]):]
			}
		}
	}
	return "", "", text
}

// readStamp reads the one time that text begins with, and what sets it off from the rest.
func readStamp(text string) (s Stamp, rest string) {
	open, inner, rest := cutBrackets(text)
	switch {
	case open == "¤<": // Transana
		s.Start, _, _ = clock.Parse(inner, clock.InMilliseconds)
	case open == "#": // f4 puts tenths of a second after a hyphen
		s.Start = clock.Offset(strings.Replace(inner, "-", ".", 1))
	case open != "" && inner[0] >= 'A' && !year.MatchString(inner): // a name, where a date could stand
	case open != "" && strings.ContainsAny(inner, "0123456789") && inBrackets.MatchString(inner):
		s.Start, s.End, _ = clock.Parse(inner, "")
	case text != "" && wording.IsDigit(text[0]):
		inner = bareTime.FindString(text[:min(len(text), 60)])
		s.Start, s.End, _ = clock.Parse(strings.Replace(inner, "\t", "-", 1), "")
		rest = text[len(inner):]
	}
	after := strings.TrimLeft(rest, gaps)
	s.open, s.gap = open, rest[:len(rest)-len(after)]
	if !s.Timed() || open == "" && s.gap == "" && rest != "" {
		return Stamp{}, text
	}
	s.Sure = open != "" || strings.Count(inner, ":") > 1 || strings.Contains(inner, ";") || strings.Contains(s.gap, "\t")
	return s, after
}

// CutStamp takes a time or a range from the start of text, and returns the rest.
func CutStamp(text string) (s Stamp, rest string) {
	if s, rest = readStamp(text); !s.Timed() || s.End.Kind != clock.None {
		return s, rest
	}
	switch next, after := readStamp(rest); {
	case !next.Timed():
	case next.open == s.open && (s.open != "" || strings.ContainsAny(s.gap, "\t|–—-→") || s.Sure && next.Sure):
		s.End, s.gap, rest = next.Start, next.gap, after
	case next.open != "" && math.Abs(next.Start.Seconds-s.Start.Seconds) < 1: // the same again, for people to read
		s.gap, rest = next.gap, after
	}
	return s, rest
}

// findStamp cuts text round the first time near its start, which something precedes.
func findStamp(text string) (before string, s Stamp, after string) {
	for i := 1; i < min(len(text), 110); i++ {
		if c := text[i]; wording.IsDigit(c) && (text[i-1] == ' ' || text[i-1] == '\t') || c == '[' || c == '(' || c == '{' || c == '<' || c == '#' {
			if s, after = CutStamp(text[i:]); s.Timed() {
				return text[:i], s, after
			}
		}
	}
	return text, s, ""
}

// ReadSpelled reads a match of Spelled.
func ReadSpelled(text string) clock.Time {
	seconds, words := 0.0, strings.Fields(strings.ToLower(text))
	for i := 0; i+1 < len(words); i += 2 {
		n, _ := strconv.ParseFloat(words[i], 64)
		seconds += n * cmp.Or(map[string]float64{"se": 1, "mi": 60}[words[i+1][:2]], 3600)
	}
	return clock.At(seconds)
}

// CutTimeMarks removes the times that a transcriber's tool has put among the words, and returns the one that ends
// the text. People also say (10:30) or 00:01:30, so those are marks only soon after the turn's start.
func CutTimeMarks(text string, start clock.Time) (rest string, last clock.Time) {
	const longestTurn = 600
	if !strings.Contains(text, ":") && !strings.Contains(text, "¤<") {
		return text, last
	}
	var kept strings.Builder
	done := 0
	for _, m := range timeMark.FindAllStringSubmatchIndex(text, -1) {
		mark := text[m[2]:m[3]]
		s, _ := readStamp(mark)
		soon := s.Start.Seconds >= start.Value() && s.Start.Seconds < start.Value()+longestTurn
		maySay := mark[0] == '(' && strings.Count(mark, ":") == 1 && !strings.Contains(mark, "(00:") || wording.IsDigit(mark[0])
		if !s.Timed() || maySay && !soon || wording.IsDigit(mark[0]) && strings.HasPrefix(text[m[1]:], "]") { // [inaudible 00:03:12] is a note
			continue
		}
		kept.WriteString(text[done:m[0]])
		if done = m[1]; done == len(text) {
			last = s.Start
		} else if next, _ := lexical.NextLetters(text[:min(len(text), done+4)], done); next == done {
			kept.WriteByte(' ')
		}
	}
	return strings.TrimSpace(kept.String() + text[done:]), last
}

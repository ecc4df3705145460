package prefix

import (
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

const markClock = `\d{1,3}(?::\d\d){1,3}(?:[.,]\d{1,9})?`

var (
	// f4 puts tenths of a second after a hyphen.
	F4Time   = regexp.MustCompile(`^#(\d{1,2}:\d\d(?::\d\d)?)(?:[-.,](\d{1,3}))?#[\s:–-]*`)
	timeMark = regexp.MustCompile(`\s*(#\d{1,2}:\d\d(?::\d\d)?(?:[-.,]\d{1,3})?#|\[` + markClock + `\]|\(\(` + markClock + `\)\)|\(` + markClock + `\)|\{` + markClock + `\}|<` + markClock + `>|\b\d\d:\d\d:\d\d(?:\.\d+)?\b)`)
)

func ReadTimeMark(mark string) clock.Time {
	if m := F4Time.FindStringSubmatch(mark); m != nil {
		return clock.Offset(m[1] + "." + m[2])
	}
	return clock.Offset(strings.Trim(mark, "[](){}<>"))
}

// CutTimeMarks removes the times that a transcriber's tool has put among the words, and returns the one that ends
// the text. People also say (10:30) or 00:01:30, so those are marks only soon after the turn's start.
func CutTimeMarks(text string, start clock.Time) (rest string, last clock.Time) {
	const longestTurn = 600
	if !strings.Contains(text, ":") {
		return text, last
	}
	var kept strings.Builder
	done := 0
	for _, m := range timeMark.FindAllStringSubmatchIndex(text, -1) {
		mark := text[m[2]:m[3]]
		t := ReadTimeMark(mark)
		soon := t.Seconds >= start.Value() && t.Seconds < start.Value()+longestTurn
		maySay := mark[0] == '(' && strings.Count(mark, ":") == 1 && !strings.Contains(mark, "(00:") || wording.IsDigit(mark[0])
		if t.Kind == clock.None || maySay && !soon || wording.IsDigit(mark[0]) && strings.HasPrefix(text[m[1]:], "]") { // [inaudible 00:03:12] is a note
			continue
		}
		kept.WriteString(text[done:m[0]])
		if done = m[1]; done == len(text) {
			last = t
		} else if next, _ := wording.NextWord(text[:min(len(text), done+4)], done); next == done {
			kept.WriteByte(' ')
		}
	}
	return strings.TrimSpace(kept.String() + text[done:]), last
}

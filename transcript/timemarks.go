package transcript

import (
	"regexp"
	"strings"
)

const markClock = `\d{1,3}(?::\d\d){1,3}(?:[.,]\d{1,9})?`

var (
	// f4 puts tenths of a second after a hyphen.
	f4Time   = regexp.MustCompile(`^#(\d{1,2}:\d\d(?::\d\d)?)(?:[-.,](\d{1,3}))?#[\s:–-]*`)
	timeMark = regexp.MustCompile(`\s*(#\d{1,2}:\d\d(?::\d\d)?(?:[-.,]\d{1,3})?#|\[` + markClock + `\]|\(\(` + markClock + `\)\)|\(` + markClock + `\)|\{` + markClock + `\}|<` + markClock + `>|\b\d\d:\d\d:\d\d(?:\.\d+)?\b)`)
)

func readTimeMark(mark string) stamp {
	if m := f4Time.FindStringSubmatch(mark); m != nil {
		return offset(m[1] + "." + m[2])
	}
	return offset(strings.Trim(mark, "[](){}<>"))
}

// cutTimeMarks removes the times that a transcriber's tool has put among the words, and returns the one that ends
// the text. People also say (10:30) or 00:01:30, so those are marks only soon after the turn's start.
func cutTimeMarks(text string, start stamp) (rest string, last stamp) {
	const longestTurn = 600
	if !strings.Contains(text, ":") {
		return text, last
	}
	var kept strings.Builder
	done := 0
	for _, m := range timeMark.FindAllStringSubmatchIndex(text, -1) {
		mark := text[m[2]:m[3]]
		t := readTimeMark(mark)
		soon := t.seconds >= start.value() && t.seconds < start.value()+longestTurn
		maySay := mark[0] == '(' && strings.Count(mark, ":") == 1 && !strings.Contains(mark, "(00:") || isDigit(mark[0])
		if t.kind == noStamp || maySay && !soon || isDigit(mark[0]) && strings.HasPrefix(text[m[1]:], "]") { // [inaudible 00:03:12] is a note
			continue
		}
		kept.WriteString(text[done:m[0]])
		if done = m[1]; done == len(text) {
			last = t
		} else if next, _ := nextWord(text[:min(len(text), done+4)], done); next == done {
			kept.WriteByte(' ')
		}
	}
	return strings.TrimSpace(kept.String() + text[done:]), last
}

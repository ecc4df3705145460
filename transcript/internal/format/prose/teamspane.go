package prose

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Text that is copied from the transcript's pane in Teams brings along what the page holds for screen readers:
//
//	NQ
//	Nadia Quill
//	1 minute 2 seconds1:02
//	Nadia Quill 1 minute 2 seconds
//	Why does the jar fog up?
const spelledTime = `\d{1,3} (?i:hours?|stunden?|heures?|horas?|uur|or[ae]|min\pL*|se[ckg]\pL*)(?:,? \d{1,2} (?i:min|se[ckg])\pL*){0,2}`

var (
	paneTime    = regexp.MustCompile(`^` + spelledTime + ` ?(\d{1,2}(?::\d\d){1,2})$`)
	paneClock   = regexp.MustCompile(`^(\d{1,2}(?::\d\d){1,2})$`)
	paneSpelled = regexp.MustCompile(`^` + spelledTime + `$`)
	paneHeading = regexp.MustCompile(`^(.{1,100}?) (` + spelledTime + `)$`)
	paneEvent   = regexp.MustCompile(`^(?:started|stopped) transcription$`)
)

// paneLines are the lines that are neither empty nor events.
type paneLines []plainLine

// add joins the two forms of a time, which some browsers put on a line each.
func (lines paneLines) add(number int, line string) paneLines {
	last := len(lines) - 1
	switch line = wording.Clean(line); {
	case line == "" || isBoilerplate(line):
	case last >= 0 && paneEvent.MatchString(line):
		return lines[:last] // who did so
	case last >= 0 && paneClock.MatchString(line) && paneSpelled.MatchString(lines[last].text):
		lines[last].text += line
	default:
		return append(lines, plainLine{number: number, text: line})
	}
	return lines
}

func (lines paneLines) count(pattern *regexp.Regexp) (n int) {
	for _, l := range lines {
		if pattern.MatchString(l.text) {
			n++
		}
	}
	return n
}

// badges counts the initials above a name and a bare time, which is all that shows of the pane without the screen readers' text.
func (lines paneLines) badges() (n int) {
	for i := 0; i+2 < len(lines); i++ {
		if paneClock.MatchString(lines[i+2].text) && areInitials(lines[i].text, lines[i+1].text) && prefix.GradeOf(lines[i+1].text) == prefix.LikelyName {
			n++
		}
	}
	return n
}

func IsTeamsPane(head string) bool {
	var lines paneLines
	for line := range strings.Lines(head) {
		if lines = lines.add(0, line); len(lines) == 60 {
			break
		}
	}
	times, headings := lines.count(paneTime), 0
	for _, l := range lines {
		if m := paneHeading.FindStringSubmatch(l.text); m != nil && prefix.GradeOf(m[1]) == prefix.LikelyName && !paneTime.MatchString(l.text) {
			headings++
		}
	}
	return times > 0 && (headings > 0 || times*10 >= len(lines)) || headings > 1 && headings*4 > len(lines) || lines.badges() > 1
}

func readSpelledTime(text string) clock.Time {
	t, words := clock.Time{Kind: clock.Exact}, strings.Fields(strings.ToLower(text))
	for i := 0; i+1 < len(words); i += 2 {
		n, _ := strconv.ParseFloat(words[i], 64)
		switch words[i+1][:2] {
		case "se":
			t.Seconds += n
		case "mi":
			t.Seconds += 60 * n
		default:
			t.Seconds += 3600 * n
		}
	}
	return t
}

// areInitials reports whether a line is the badge that stands for someone with no photograph.
func areInitials(line, name string) bool {
	initials := ""
	for start, end := wording.NextWord(name, 0); start < end; start, end = wording.NextWord(name, end) {
		initials += strings.ToUpper(string([]rune(name[start:end])[0]))
	}
	if number := name[strings.LastIndexByte(name, ' ')+1:]; number != "" && wording.IsDigit(number[0]) && (line == "@"+number || line == initials+number) { // Speaker 2
		return true
	}
	return len([]rune(line)) <= 2 && strings.Trim(line, initials) == ""
}

func ReadTeamsPane(in *input.Collector, text *charset.Text) error {
	in.Unit = "line"
	in.Note("%s, copied from Teams", text.Encoding)
	var lines paneLines
	err := input.EachLine(text, func(number int, line string) error {
		lines = lines.add(number, line)
		return nil
	})
	timeLine := paneTime
	if lines.count(paneTime) == 0 && lines.badges() > 0 {
		timeLine = paneClock
	}
	timed := lines.count(timeLine)
	isTime := func(i int) bool { return i < len(lines) && timeLine.MatchString(lines[i].text) }
	r := &lineReader{Collector: in}
	for i := 0; err == nil && i < len(lines); i++ {
		p := lines[i]
		heading := paneHeading.FindStringSubmatch(p.text)
		switch {
		case isTime(i + 1):
			err = r.begin(rows.Row{First: p.number, Speaker: p.text, Start: clock.Offset(timeLine.FindStringSubmatch(lines[i+1].text)[1])})
			i++
		case isTime(i+2) && areInitials(p.text, lines[i+1].text) && !r.awaitsText():
		case heading != nil && heading[1] == r.turn.Speaker && r.awaitsText(): // the same again
		case heading != nil && (heading[1] == r.turn.Speaker || (timed == 0 || !r.open) && !r.awaitsText() && prefix.GradeOf(heading[1]) >= prefix.PossibleName):
			err = r.begin(rows.Row{First: p.number, Speaker: heading[1], Start: readSpelledTime(heading[2])})
		default:
			err = r.goOn(p)
		}
	}
	if err != nil {
		return err
	}
	return r.flush()
}

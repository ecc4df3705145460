package transcript

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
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
	paneHeading = regexp.MustCompile(`^(.{1,100}?) (` + spelledTime + `)$`)
	paneEvent   = regexp.MustCompile(`^(?:started|stopped) transcription$`)
)

func isTeamsPane(head string) bool {
	lines, times, headings := 0, 0, 0
	for line := range strings.Lines(head) {
		if line = cleanText(line); line == "" {
			continue
		}
		if lines++; lines > 60 {
			break
		}
		if paneTime.MatchString(line) {
			times++
		} else if m := paneHeading.FindStringSubmatch(line); m != nil && gradeName(m[1]) == likelyName {
			headings++
		}
	}
	return times > 0 && (headings > 0 || times*10 >= lines) || headings > 1 && headings*4 > lines
}

func readSpelledTime(text string) stamp {
	t, words := stamp{kind: exact}, strings.Fields(strings.ToLower(text))
	for i := 0; i+1 < len(words); i += 2 {
		n, _ := strconv.ParseFloat(words[i], 64)
		switch words[i+1][:2] {
		case "se":
			t.seconds += n
		case "mi":
			t.seconds += 60 * n
		default:
			t.seconds += 3600 * n
		}
	}
	return t
}

// areInitials reports whether a line is the badge that stands for someone with no photograph.
func areInitials(line, name string) bool {
	initials := ""
	for start, end := nextWord(name, 0); start < end; start, end = nextWord(name, end) {
		initials += strings.ToUpper(string([]rune(name[start:end])[0]))
	}
	return len([]rune(line)) <= 2 && strings.Trim(line, initials) == ""
}

func (b *builder) readTeamsPane(text *charset.Text) error {
	b.setFormat("text")
	b.unit = "line"
	b.note("%s, copied from Teams", text.Encoding)
	var lines []plainLine
	times := 0
	err := eachLine(text, func(number int, line string) error {
		if line = cleanText(line); paneEvent.MatchString(line) && len(lines) > 0 {
			lines = lines[:len(lines)-1] // who did so
		} else if line != "" && !isBoilerplate(line) {
			if lines = append(lines, plainLine{number: number, text: line}); paneTime.MatchString(line) {
				times++
			}
		}
		return nil
	})
	isTime := func(i int) bool { return i < len(lines) && paneTime.MatchString(lines[i].text) }
	r := &lineReader{builder: b}
	for i := 0; err == nil && i < len(lines); i++ {
		p := lines[i]
		heading := paneHeading.FindStringSubmatch(p.text)
		switch {
		case isTime(i + 1):
			err = r.begin(row{number: p.number, speaker: p.text, start: offset(paneTime.FindStringSubmatch(lines[i+1].text)[1])})
			i++
		case isTime(i+2) && areInitials(p.text, lines[i+1].text) && !r.awaitsText():
		case heading != nil && heading[1] == r.turn.speaker && r.awaitsText(): // the same again
		case heading != nil && (heading[1] == r.turn.speaker || (times == 0 || !r.open) && !r.awaitsText() && gradeName(heading[1]) >= possibleName):
			err = r.begin(row{number: p.number, speaker: heading[1], start: readSpelledTime(heading[2])})
		default:
			err = r.goOn(p)
		}
	}
	if err != nil {
		return err
	}
	return r.flush()
}

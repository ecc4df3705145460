package prose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// What tools write besides the talk.
var (
	boilerplate = regexp.MustCompile(`^(?:[^:]{1,100} (?:started|stopped) transcription|Transcribed (?:by|with) (?:https?://|\w+\.ai|\w+[sS]cribe)\S*|` +
		"```" + `\w*|[-=_*]{3,})$`)
	// A web page's form leaves these round what is copied from it.
	formMarks = wording.Set("topofform bottomofform formularbeginn formularende hautduformulaire basduformulaire principiodelformulario finaldelformulario")
	// Google Meet ends with this line, in the user's language, and then a disclaimer.
	closingLine = regexp.MustCompile(`(?i)^(?:(?:meeting|recording|session) ended after|(?:\pL{1,3} )?trans[ck]ri[pçz]\pL+ [\pL ]{3,40}) \d\d:\d\d:\d\d(?: beendet| beëindigd|\P{L}{0,4})$`)
	disclaimer  = regexp.MustCompile(`^[*_]?This editable transcript was computer generated`)
	// Meet's notes come before this title and the first time. Those who analyse conversation put a caption above each extract.
	transcriptTitle = regexp.MustCompile(`(?i) [-–] trans[ck]ri[pçz]\pL+$`)
	caption         = regexp.MustCompile(`^(?:Extract|Excerpt|Fragment) \d[\w.]*(?::| \(|$)`)
	// Text that is copied from Teams' pane has each time twice: "1 minute 2 seconds1:02", or on a line each.
	paneTime = regexp.MustCompile(`^` + prefix.Spelled + `\s?(\d{1,2}(?::\d\d){1,2})$`)

	marginNumber    = regexp.MustCompile(`^\s*(\d{1,5})([.)]?)(\s+|$)(?:(?:-+>|=>|→)\s*)?`)
	markdownHeading = regexp.MustCompile(`^#{1,6} +(.*?)(?: *\{#[^}]*\})?[ #]*$`)
	markdownEscape  = regexp.MustCompile("\\\\([-!#&()*+.<=>\\[\\]_`~|])")
	markdownBold    = regexp.MustCompile(`\*\*([^*]+)\*\*`)
)

// A line has words or a time on it, without its number or Markdown.
type line struct {
	number, indent int
	text           string
	afterGap       bool
	title          bool // a Markdown heading
	closing        bool // a tool's word that the talk is over
	aside          bool // the notes above the talk, or a caption
	cue            bool // a caption's times
	vouched        bool // the lead's name is a speaker, whatever it looks like
	doubtful       bool

	stamp prefix.Stamp // that it begins with
	rest  string
	lead  prefix.Lead
	other *prefix.Lead // how it reads if the file has another pattern
}

func (l *line) isTime() bool { return l.stamp.Timed() && l.rest == "" }

func isBoilerplate(text string) bool {
	return len(text) < 130 && (strings.HasSuffix(text, " transcription") || strings.IndexByte("T`-=_*", text[0]) >= 0) && boilerplate.MatchString(text) ||
		len(text) < 26 && strings.Contains(text, "orm") && formMarks[table.Key(text)]
}

// readLines returns the lines that may hold talk, and whether they were numbered.
func readLines(text *charset.Text) (lines []line, numbered bool, err error) {
	raws, err := input.Lines(text)
	marked := 0
	for _, raw := range raws {
		if raw = table.Trim(raw); strings.HasPrefix(raw, "**") || strings.HasPrefix(raw, "#") && markdownHeading.MatchString(raw) {
			marked++
		}
	}
	numbers := findNumbering(raws)
	previous, afterGap, opened := -1, true, false
	lines = make([]line, 0, len(raws))
	for i, raw := range raws {
		margin := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
		l := line{number: i + 1, text: table.Trim(raw), afterGap: afterGap}
		if numbers.step > 0 {
			// A number that is said, at the start of a line that has none, is out of sequence and has one space after it.
			n, m := cutNumber(raw)
			if m != nil && m[2] == numbers.stop && (previous < 0 || n == previous+numbers.step || n == 1 || numbers.stop != "" || m[3] != " " && m[3] != "") {
				previous, margin, l.text = n, margin+m[1]+m[2]+m[3], table.Trim(raw[len(m[0]):])
			}
		}
		l.indent = len(margin) + 7*strings.Count(margin, "\t")
		l.unmark(marked > 1)
		if afterGap = l.text == "" || isBoilerplate(l.text); afterGap {
			continue
		}
		l.closing = len(l.text) < 80 && strings.Count(l.text, ":") == 2 && closingLine.MatchString(l.text) ||
			strings.Contains(l.text[:min(len(l.text), 16)], "This editable") && disclaimer.MatchString(l.text)
		l.aside = (l.text[0] == 'E' || l.text[0] == 'F') && caption.MatchString(l.text)
		if l.text == "00:00:00" && !opened && len(lines) > 0 && transcriptTitle.MatchString(lines[len(lines)-1].text) {
			for j := range lines {
				lines[j].aside, opened = true, true
			}
		}
		lines = append(lines, l)
	}
	return withoutPane(lines), numbers.step > 0, err
}

func (l *line) unmark(markdown bool) {
	if strings.HasPrefix(l.text, "#") && (markdown || l.afterGap) {
		if m := markdownHeading.FindStringSubmatch(l.text); m != nil {
			l.text, l.title = m[1], true
		}
	}
	if markdown {
		l.text = table.Trim(markdownEscape.ReplaceAllString(markdownBold.ReplaceAllString(l.text, "$1"), "$1"))
	}
}

// cutNumber returns the pieces of marginNumber, or nil.
func cutNumber(raw string) (n int, m []string) {
	if start := strings.TrimLeft(raw, " \t"); start != "" && wording.IsDigit(start[0]) {
		if m = marginNumber.FindStringSubmatch(raw[:min(len(raw), 80)]); m != nil {
			n, _ = strconv.Atoi(m[1])
		}
	}
	return n, m
}

// A numbering has what follows a line's number, and the step between the lines that show one.
type numbering struct {
	stop string
	step int
}

func findNumbering(raws []string) (best numbering) {
	follows := map[numbering]int{}
	lines, worded, previous := 0, 0, -10
	for _, raw := range raws {
		if raw = table.Trim(raw); raw != "" {
			lines++
		}
		if n, m := cutNumber(raw); m != nil {
			if len(m[0]) < len(raw) {
				worded++
			}
			if k := (numbering{m[2], n - previous}); k.step == 1 || k.step == 5 && n%5 == 0 && len(m[3]) > 0 && m[3] != " " {
				if follows[k] += k.step; follows[k] > follows[best] {
					best = k
				}
			}
			previous = n
		}
	}
	if follows[best] < 2 || follows[best]*2 < lines || worded*best.step*2 <= follows[best] { // someone may count aloud
		return numbering{}
	}
	return best
}

// withoutPane makes a heading of each name above its time in Teams' pane, and drops the events and the badges with initials.
func withoutPane(lines []line) []line {
	var times []int
	badges, spelled := map[int]bool{}, false
	for i := 1; i < len(lines); i++ {
		l := &lines[i]
		if l.text == "started transcription" || l.text == "stopped transcription" {
			l.text, lines[i-1].text = "", ""
		}
		if l.text == "" || len(l.text) > 60 || !wording.IsDigit(l.text[0]) {
			continue
		}
		if i+1 < len(lines) && wording.IsDigit(lines[i+1].text[0]) && strings.Contains(l.text, " ") && paneTime.MatchString(l.text+" "+lines[i+1].text) {
			l.text, lines[i+1].text = l.text+lines[i+1].text, ""
		}
		if m := paneTime.FindStringSubmatch(l.text); m != nil {
			l.text, spelled = m[1], true
		} else if s, rest := prefix.CutStamp(l.text); spelled || !s.Timed() || rest != "" {
			continue
		}
		if times = append(times, i); i > 1 && areInitials(lines[i-2].text, lines[i-1].text) && !slices.Contains(times[max(len(times)-2, 0):], i-3) {
			badges[i-2] = true
		}
	}
	for _, i := range times {
		if name := lines[i-1].text; (spelled || len(badges) > 1) && prefix.GradeOf(name) != prefix.NotName {
			if lines[i-1].text, lines[i].text = name+"  "+lines[i].text, ""; badges[i-2] {
				lines[i-2].text = ""
			}
		}
	}
	return slices.DeleteFunc(lines, func(l line) bool { return l.text == "" })
}

// areInitials reports whether a line is the badge that stands for someone with no photograph.
func areInitials(line, name string) bool {
	initials := ""
	for start, end := words.NextLetters(name, 0); start < end && len(line) < 10; start, end = words.NextLetters(name, end) {
		initials += strings.ToUpper(string([]rune(name[start:end])[0]))
	}
	if number := name[strings.LastIndexByte(name, ' ')+1:]; number != "" && wording.IsDigit(number[0]) && (line == "@"+number || line == initials+number) { // Speaker 2
		return true
	}
	return line != "" && len([]rune(line)) <= 2 && strings.Trim(line, initials) == ""
}

package prose

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	boilerplate = regexp.MustCompile(`^(?:[^:]{1,100} (?:started|stopped) transcription|Transcribed (?:by|with) (?:https?://|\w+\.ai|\w+[sS]cribe)\S*|` +
		"```" + `\w*|[-=_*]{3,})$`)
	// Google Meet ends with this line, in the user's language, and then a disclaimer.
	closingLine = regexp.MustCompile(`(?i)^(?:(?:meeting|recording|session) ended after|(?:\pL{1,3} )?trans[ck]ri[pçz]\pL+ [\pL ]{3,40}) \d\d:\d\d:\d\d(?: beendet| beëindigd|\P{L}{0,4})$`)
	disclaimer  = regexp.MustCompile(`^[*_]?This editable transcript was computer generated`)

	// Meet's notes come before this title and the first time. Those who analyse conversation put a caption above each extract.
	transcriptTitle = regexp.MustCompile(`(?i) \\?[-–] trans[ck]ri[pçz]\pL+\**(?: *\{#[^}]*\})?$`)
	openingTime     = regexp.MustCompile(`^[#* ]*00:00:00\**(?: *\{#[^}]*\})?$`)
	caption         = regexp.MustCompile(`^(?:Extract|Excerpt|Fragment) \d[\w.]*(?::| \(|$)`)

	marginNumber    = regexp.MustCompile(`^\s*(\d{1,5})([.)]?)(\s+|$)(?:(?:-+>|=>|→)\s*)?`)
	markdownHeading = regexp.MustCompile(`^#{1,6} +(.*?)(?: *\{#[^}]*\})?[ #]*$`)
	markdownEscape  = regexp.MustCompile("\\\\([-!#&()*+.<=>\\[\\]_`~|])")
	markdownBold    = regexp.MustCompile(`\*\*([^*]+)\*\*`)
)

func isBoilerplate(line string) bool {
	return len(line) < 130 && (strings.HasSuffix(line, " transcription") || strings.IndexByte("T`-=_*", line[0]) >= 0) && boilerplate.MatchString(line)
}

// A typeset says what a text file has on its lines besides the talk.
type typeset struct {
	markdown bool
	numbered bool
	stop     string // what follows a line's number: ".", ")" or nothing
	step     int    // between the lines that show a number
	opening  int    // the line on which a tool says that the talk begins
}

// A plainLine is a line with words on it, without its number or Markdown.
type plainLine struct {
	number   int
	text     string
	indent   int
	afterGap bool
	title    bool // a Markdown heading
	closing  bool // a tool's word that the talk is over
	aside    bool // the notes above the talk, or a caption
}

// cutNumber returns the pieces of marginNumber, or nil.
func cutNumber(line string) (n int, m []string) {
	if start := strings.TrimLeft(line, " \t"); start != "" && wording.IsDigit(start[0]) {
		if m = marginNumber.FindStringSubmatch(line); m != nil {
			n, _ = strconv.Atoi(m[1])
		}
	}
	return n, m
}

func surveyTypeset(text *charset.Text) (t typeset, err error) {
	type numbering struct {
		stop string
		step int
	}
	follows := map[numbering]int{}
	lines, marked, worded, previous, best := 0, 0, 0, -10, numbering{}
	above := ""
	err = input.EachLine(text, func(number int, line string) error {
		if line == "" {
			return nil
		}
		if t.opening == 0 && strings.Contains(line, "00:00:00") && openingTime.MatchString(line) && transcriptTitle.MatchString(above) {
			t.opening = number
		}
		above = line
		if lines++; strings.HasPrefix(line, "**") || line[0] == '#' && markdownHeading.MatchString(line) {
			marked++
		}
		if n, m := cutNumber(strings.ReplaceAll(line, "\u00a0", " ")); m != nil {
			if len(m[0]) < len(line) {
				worded++
			}
			if k := (numbering{m[2], n - previous}); k.step == 1 || k.step == 5 && n%5 == 0 && len(m[3]) > 0 && m[3] != " " {
				if follows[k] += k.step; follows[k] > follows[best] {
					best = k
				}
			}
			previous = n
		}
		return nil
	})
	numbered := follows[best] > 1 && follows[best]*2 >= lines && worded*best.step*2 > follows[best] // unlike someone who counts aloud
	return typeset{markdown: marked > 1, numbered: numbered, stop: best.stop, step: best.step, opening: t.opening}, err
}

// each calls visit with the lines that may hold talk.
func (t typeset) each(text *charset.Text, visit func(plainLine) error) error {
	previous, afterGap := -1, true
	return input.EachRawLine(text, func(number int, raw string) error {
		raw = strings.ReplaceAll(raw, "\u00a0", " ")
		margin := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
		l := plainLine{number: number, text: table.Trim(raw), afterGap: afterGap}
		if t.numbered {
			// A number that is said, at the start of a line that has none, is out of sequence and has one space after it.
			n, m := cutNumber(raw)
			if m != nil && m[2] == t.stop && (previous < 0 || n == previous+t.step || n == 1 || t.stop != "" || m[3] != " " && m[3] != "") {
				previous, margin = n, margin+m[1]+m[2]+m[3]
				l.text = table.Trim(raw[len(m[0]):])
			}
		}
		l.indent = len(margin) + 7*strings.Count(margin, "\t")
		t.unmark(&l)
		if afterGap = l.text == "" || isBoilerplate(l.text); afterGap {
			return nil
		}
		l.closing = len(l.text) < 80 && strings.Count(l.text, ":") == 2 && closingLine.MatchString(l.text) ||
			strings.Contains(l.text[:min(len(l.text), 16)], "This editable") && disclaimer.MatchString(l.text)
		l.aside = number < t.opening || (l.text[0] == 'E' || l.text[0] == 'F') && caption.MatchString(l.text)
		return visit(l)
	})
}

func (t typeset) unmark(l *plainLine) {
	if strings.HasPrefix(l.text, "#") && (t.markdown || l.afterGap) {
		if m := markdownHeading.FindStringSubmatch(l.text); m != nil {
			l.text, l.title = m[1], true
		}
	}
	if t.markdown {
		l.text = table.Trim(markdownEscape.ReplaceAllString(markdownBold.ReplaceAllString(l.text, "$1"), "$1"))
	}
}

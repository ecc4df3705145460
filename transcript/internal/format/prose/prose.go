// Package prose reads running text, whose speakers begin its lines or stand above them.
package prose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

const (
	clockPattern = `\d{1,3}(?::\d{1,2}){1,3}(?:[.,]\d{1,9})?`
	timePattern  = clockPattern + `(?: ?[AaPp][Mm]\b)?`
)

var (
	bracketedTime = regexp.MustCompile(`^[\[(]([^\])]{0,30}\d:\d[^\])]{0,30})[\])][\s:–-]*`)
	bareTime      = regexp.MustCompile(`^(` + timePattern + `(?:\s*(?:-+>?|–)\s*` + clockPattern + `)?)(?:[\s:–-]+|$)`)
	nameThenTime  = regexp.MustCompile(`^([^:]{1,100}?)\s*[\[(](` + timePattern + `(?:\s*[-–]\s*` + clockPattern + `)?)[\])](?:\s*:\s*|$)`)
	headingLine   = regexp.MustCompile(`^([^:]{1,100}?)(:?[\s\x{a0}]+(?:[-–|] )?)(` + timePattern + `)$`)
	lineNumber    = regexp.MustCompile(`^\d{1,5}(?:(?:[.)]\s|\t|  )\s*| (\p{Lu}))`)
	zoomChat      = regexp.MustCompile(`^From\s+(.+?)(?:\s+[Tt]o\s+.+)?$`)
)

// A textLine is a line taken apart on the guess that it begins a turn.
type textLine struct {
	start, end clock.Time
	sureTime   bool // the time is in brackets or too exact to be something said
	name, text string
	tight      bool   // no space follows the colon
	afterTime  string // the line without its time, should name prove not to be one
}

// parseLine reads "[time] Name: text" with any part missing, and the other places where tools put the time.
func parseLine(line string, tabs bool) (l textLine) {
	if wording.IsDigit(line[0]) {
		if m := lineNumber.FindStringSubmatch(line[:min(len(line), 80)]); m != nil {
			if l = parseUnnumbered(line[len(m[0])-len(m[1]):], tabs); l.name != "" || l.start.Kind != clock.None {
				return l
			}
		}
	}
	return parseUnnumbered(line, tabs)
}

func parseUnnumbered(line string, tabs bool) (l textLine) {
	l.afterTime = l.cutTime(line, true)
	if l.start.Kind == clock.None && strings.ContainsAny(line, "[(") {
		if m := nameThenTime.FindStringSubmatch(line[:min(len(line), 160)]); m != nil && (len(m[0]) < 160 || len(line) == 160) {
			l.start, l.end, _ = clock.Parse(m[2], "")
			l.name, l.text, l.afterTime = m[1], line[len(m[0]):], line
			return l
		}
	}
	l.name, l.text = prefix.Cut(withoutBullet(l.afterTime))
	l.tight = l.name != "" && l.text != "" && strings.HasSuffix(l.afterTime[:len(l.afterTime)-len(l.text)], ":")
	if name, text, found := strings.Cut(l.afterTime, "\t"); tabs && found && (l.name == "" || len(name) < len(l.name)) {
		if text = table.Trim(text); !strings.Contains(text, "\t") {
			l.name, l.text = table.Trim(name), text
		}
	}
	if l.start.Kind == clock.None && l.name != "" {
		l.text = l.cutTime(l.text, false)
	} else if strings.HasPrefix(l.name, "From ") {
		l.name = zoomChat.ReplaceAllString(l.name, "$1")
	}
	return l
}

func withoutBullet(line string) string {
	for _, bullet := range []string{"- ", "* ", "• ", "> ", ">> "} {
		if rest, ok := strings.CutPrefix(line, bullet); ok {
			return rest
		}
	}
	return line
}

// cutTime takes a time from the start of text, and returns the rest.
func (l *textLine) cutTime(text string, bare bool) string {
	var m []string
	switch head := text[:min(len(text), 80)]; {
	case text == "":
	case text[0] == '#':
		if mark := prefix.F4Time.FindString(head); mark != "" && prefix.ReadTimeMark(mark).Kind != clock.None {
			l.start, l.sureTime = prefix.ReadTimeMark(mark), true
			return text[len(mark):]
		}
	case text[0] == '[' || text[0] == '(':
		m = bracketedTime.FindStringSubmatch(head)
	case bare && wording.IsDigit(text[0]):
		m = bareTime.FindStringSubmatch(head)
	}
	if m == nil {
		return text
	}
	if l.start, l.end, _ = clock.Parse(m[1], ""); l.start.Kind == clock.None {
		return text
	}
	l.sureTime = !wording.IsDigit(text[0]) || strings.Count(m[1], ":") > 1 || strings.Contains(m[0], "\t")
	return text[len(m[0]):]
}

// parseHeading reads the line "Name  0:04" that Otter and Teams put above each turn. They leave a wide gap.
func parseHeading(line string) (name string, start clock.Time, wide bool) {
	if last := line[len(line)-1]; len(line) > 130 || !wording.IsDigit(last) && last|0x20 != 'm' {
		return "", start, false
	}
	m := headingLine.FindStringSubmatch(line)
	if m == nil || m[2][0] == ':' {
		return "", start, false
	}
	start, _, _ = clock.Parse(m[3], "")
	return prefix.Unbracket(m[1]), start, m[2] != " " && m[2] != "\u00a0"
}

type lineReader struct {
	*input.Collector
	*Style
	turn    rows.Row
	said    strings.Builder
	open    bool       // turn has begun
	pending clock.Time // from a line that held only a time, or ended with one
	ending  clock.Time // the time that ended the last line of speech
	fresh   bool       // the line before ended a sentence or a paragraph
}

// Read reads Otter's and Teams' headings, aTrain's names on lines of their own, and "Name: text". A line that begins no turn continues one.
func Read(in *input.Collector, text *charset.Text, style *Style) error {
	in.SetFormat("text")
	in.Unit = "line"
	if style.Headed || style.Alone != nil {
		in.Note("%s, a heading above each turn", text.Encoding)
	} else {
		in.Note("%s, lines of speech", text.Encoding)
	}
	r := &lineReader{Collector: in, Style: style, fresh: true}
	err := style.each(text, func(p plainLine) error {
		r.fresh = r.fresh || p.afterGap || p.title
		switch {
		case p.closing:
			return r.flush()
		case p.aside:
			r.Flag(concern.Preamble, p.number)
			return nil
		case r.Headed && !r.Nameless:
			return r.readHeaded(p)
		case r.Alone != nil && !r.Nameless:
			return r.readAlone(p)
		}
		return r.readNamed(p)
	})
	if err != nil {
		return err
	}
	return r.flush()
}

func (r *lineReader) awaitsText() bool { return r.open && r.said.Len() == 0 }

func (r *lineReader) readHeaded(p plainLine) error {
	name, start, wide := parseHeading(p.text)
	if isName, _ := r.names.Judge(name, true); isName && (wide || !r.awaitsText()) {
		return r.begin(rows.Row{First: p.number, Speaker: name, Start: start})
	}
	if start := clock.Offset(p.text); start.Kind != clock.None && r.fresh && r.open && !r.awaitsText() {
		return r.begin(rows.Row{First: p.number, Start: start}) // Otter, when it does not know who speaks
	}
	return r.goOn(p)
}

func (r *lineReader) readAlone(p plainLine) error {
	l := parseLine(p.text, false)
	isName, doubtful := r.Alone[p.number]
	switch untimed := r.awaitsText() && r.turn.Start.Kind == clock.None; {
	case isName:
		return r.begin(rows.Row{First: p.number, Speaker: l.loneName(), Start: cmp.Or(l.start, r.pending), End: l.end})
	case l.start.Kind == clock.None || !r.open || l.afterTime == p.text || !l.sureTime && (l.afterTime != "" || r.awaitsText() && !untimed):
	case untimed:
		r.turn.Start, r.turn.End = l.start, l.end
		return r.say(p.number, l.afterTime)
	case l.afterTime == "":
		r.pending = l.start
		return nil
	default:
		return r.begin(rows.Row{First: p.number, Speaker: r.turn.Speaker, Text: l.afterTime, Start: l.start, End: l.end})
	}
	if doubtful && r.open {
		r.Flag(concern.DoubtfulName, p.number)
	}
	return r.goOn(p)
}

func (r *lineReader) readNamed(p plainLine) error {
	l := parseLine(p.text, r.tabs)
	timed := l.start.Kind != clock.None
	isName, doubtful := r.names.Judge(l.name, r.fresh || timed)
	if r.isDrawnOut(p, l) {
		isName, doubtful = false, false
	}
	turn := rows.Row{First: p.number, Start: cmp.Or(l.start, r.pending), End: l.end}
	switch {
	case isName && !r.Nameless && (!p.title || l.text == "" || r.names.Recurs(l.name)):
		turn.Speaker, turn.Text = l.name, l.text
	case timed && l.afterTime == "" && (l.sureTime || p.title || r.said.Len() > 0 || !r.open):
		r.pending, r.fresh = l.start, true
		return nil
	case p.title:
		return r.goOn(p)
	case r.Nameless || timed && r.open && l.sureTime:
		turn.Text = l.afterTime
	default:
		if doubtful && r.open {
			r.Flag(concern.DoubtfulName, p.number)
		}
		return r.goOn(p)
	}
	return r.begin(turn)
}

func (r *lineReader) begin(turn rows.Row) error {
	if err := r.flush(); err != nil {
		return err
	}
	r.turn, r.open = turn, true
	return r.say(turn.First, turn.Text)
}

// goOn takes a line that begins no turn.
func (r *lineReader) goOn(p plainLine) error {
	if !r.open || p.title {
		r.Flag(concern.Preamble, p.number)
		return nil
	}
	return r.say(p.number, p.text)
}

func (r *lineReader) say(number int, text string) error {
	text, r.ending = prefix.CutTimeMarks(text, r.turn.Start)
	if r.pending, r.fresh = r.ending, prefix.EndsSentence(text) || r.ending.Kind != clock.None; text == "" {
		return nil
	}
	if r.turn.Last = number; r.said.Len() > 0 {
		r.said.WriteByte(' ')
	}
	if r.said.WriteString(text); r.said.Len() > table.MaxCell {
		return fmt.Errorf("line %d: its turn is over the limit of 1 MiB; split it", r.turn.First)
	}
	return nil
}

func (r *lineReader) flush() error {
	if !r.open {
		return nil
	}
	r.turn.Text, r.turn.End, r.open = r.said.String(), cmp.Or(r.turn.End, r.ending), false
	r.said.Reset()
	return r.Add(&r.turn)
}

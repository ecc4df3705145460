package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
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
	start, end stamp
	sureTime   bool // the time is in brackets or too exact to be something said
	name, text string
	tight      bool   // no space follows the colon
	afterTime  string // the line without its time, should name prove not to be one
}

// parseLine reads "[time] Name: text" with any part missing, and the other places where tools put the time.
func parseLine(line string, tabs bool) (l textLine) {
	if isDigit(line[0]) {
		if m := lineNumber.FindStringSubmatch(line[:min(len(line), 80)]); m != nil {
			if l = parseUnnumbered(line[len(m[0])-len(m[1]):], tabs); l.name != "" || l.start.kind != noStamp {
				return l
			}
		}
	}
	return parseUnnumbered(line, tabs)
}

func parseUnnumbered(line string, tabs bool) (l textLine) {
	l.afterTime = l.cutTime(line, true)
	if l.start.kind == noStamp && strings.ContainsAny(line, "[(") {
		if m := nameThenTime.FindStringSubmatch(line[:min(len(line), 160)]); m != nil && (len(m[0]) < 160 || len(line) == 160) {
			l.start, l.end, _ = parseTimes(m[2], "")
			l.name, l.text, l.afterTime = m[1], line[len(m[0]):], line
			return l
		}
	}
	l.name, l.text = cutName(withoutBullet(l.afterTime))
	l.tight = l.name != "" && l.text != "" && strings.HasSuffix(l.afterTime[:len(l.afterTime)-len(l.text)], ":")
	if name, text, found := strings.Cut(l.afterTime, "\t"); tabs && found && (l.name == "" || len(name) < len(l.name)) {
		if text = table.Trim(text); !strings.Contains(text, "\t") {
			l.name, l.text = table.Trim(name), text
		}
	}
	if l.start.kind == noStamp && l.name != "" {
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
		if mark := f4Time.FindString(head); mark != "" && readTimeMark(mark).kind != noStamp {
			l.start, l.sureTime = readTimeMark(mark), true
			return text[len(mark):]
		}
	case text[0] == '[' || text[0] == '(':
		m = bracketedTime.FindStringSubmatch(head)
	case bare && isDigit(text[0]):
		m = bareTime.FindStringSubmatch(head)
	}
	if m == nil {
		return text
	}
	if l.start, l.end, _ = parseTimes(m[1], ""); l.start.kind == noStamp {
		return text
	}
	l.sureTime = !isDigit(text[0]) || strings.Count(m[1], ":") > 1 || strings.Contains(m[0], "\t")
	return text[len(m[0]):]
}

// parseHeading reads the line "Name  0:04" that Otter and Teams put above each turn. They leave a wide gap.
func parseHeading(line string) (name string, start stamp, wide bool) {
	if last := line[len(line)-1]; len(line) > 130 || !isDigit(last) && last|0x20 != 'm' {
		return "", start, false
	}
	m := headingLine.FindStringSubmatch(line)
	if m == nil || m[2][0] == ':' {
		return "", start, false
	}
	start, _, _ = parseTimes(m[3], "")
	return unbracket(m[1]), start, m[2] != " " && m[2] != "\u00a0"
}

type lineReader struct {
	*builder
	*lineStyle
	turn    row
	said    strings.Builder
	open    bool  // turn has begun
	pending stamp // from a line that held only a time, or ended with one
	ending  stamp // the time that ended the last line of speech
	fresh   bool  // the line before ended a sentence or a paragraph
}

// readLines reads Otter's and Teams' headings, aTrain's names on lines of their own, and "Name: text". A line that begins no turn continues one.
func (b *builder) readLines(text *charset.Text, style *lineStyle) error {
	b.setFormat("text")
	b.unit = "line"
	if style.headed || style.alone != nil {
		b.note("%s, a heading above each turn", text.Encoding)
	} else {
		b.note("%s, lines of speech", text.Encoding)
	}
	r := &lineReader{builder: b, lineStyle: style, fresh: true}
	err := style.each(text, func(p plainLine) error {
		r.fresh = r.fresh || p.afterGap || p.title
		switch {
		case p.closing:
			return r.flush()
		case p.aside:
			r.flag(preamble, p.number)
			return nil
		case r.headed && !r.nameless:
			return r.readHeaded(p)
		case r.alone != nil && !r.nameless:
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
	if isName, _ := r.names.judge(name, true); isName && (wide || !r.awaitsText()) {
		return r.begin(row{number: p.number, speaker: name, start: start})
	}
	if start := offset(p.text); start.kind != noStamp && r.fresh && r.open && !r.awaitsText() {
		return r.begin(row{number: p.number, start: start}) // Otter, when it does not know who speaks
	}
	return r.goOn(p)
}

func (r *lineReader) readAlone(p plainLine) error {
	l := parseLine(p.text, false)
	isName, doubtful := r.alone[p.number]
	switch untimed := r.awaitsText() && r.turn.start.kind == noStamp; {
	case isName:
		return r.begin(row{number: p.number, speaker: l.loneName(), start: cmp.Or(l.start, r.pending), end: l.end})
	case l.start.kind == noStamp || !r.open || l.afterTime == p.text || !l.sureTime && (l.afterTime != "" || r.awaitsText() && !untimed):
	case untimed:
		r.turn.start, r.turn.end = l.start, l.end
		return r.say(p.number, l.afterTime)
	case l.afterTime == "":
		r.pending = l.start
		return nil
	default:
		return r.begin(row{number: p.number, speaker: r.turn.speaker, text: l.afterTime, start: l.start, end: l.end})
	}
	if doubtful && r.open {
		r.flag(doubtfulName, p.number)
	}
	return r.goOn(p)
}

func (r *lineReader) readNamed(p plainLine) error {
	l := parseLine(p.text, r.tabs)
	timed := l.start.kind != noStamp
	isName, doubtful := r.names.judge(l.name, r.fresh || timed)
	if r.isDrawnOut(p, l) {
		isName, doubtful = false, false
	}
	turn := row{number: p.number, start: cmp.Or(l.start, r.pending), end: l.end}
	switch {
	case isName && !r.nameless && (!p.title || l.text == "" || r.names.recurs(l.name)):
		turn.speaker, turn.text = l.name, l.text
	case timed && l.afterTime == "" && (l.sureTime || p.title || r.said.Len() > 0 || !r.open):
		r.pending, r.fresh = l.start, true
		return nil
	case p.title:
		return r.goOn(p)
	case r.nameless || timed && r.open && l.sureTime:
		turn.text = l.afterTime
	default:
		if doubtful && r.open {
			r.flag(doubtfulName, p.number)
		}
		return r.goOn(p)
	}
	return r.begin(turn)
}

func (r *lineReader) begin(turn row) error {
	if err := r.flush(); err != nil {
		return err
	}
	r.turn, r.open = turn, true
	return r.say(turn.number, turn.text)
}

// goOn takes a line that begins no turn.
func (r *lineReader) goOn(p plainLine) error {
	if !r.open || p.title {
		r.flag(preamble, p.number)
		return nil
	}
	return r.say(p.number, p.text)
}

func (r *lineReader) say(number int, text string) error {
	text, r.ending = cutTimeMarks(text, r.turn.start)
	if r.pending, r.fresh = r.ending, endsSentence(text) || r.ending.kind != noStamp; text == "" {
		return nil
	}
	if r.turn.last = number; r.said.Len() > 0 {
		r.said.WriteByte(' ')
	}
	if r.said.WriteString(text); r.said.Len() > table.MaxCell {
		return fmt.Errorf("line %d: its turn is over the limit of 1 MiB; split it", r.turn.number)
	}
	return nil
}

func (r *lineReader) flush() error {
	if !r.open {
		return nil
	}
	r.turn.text, r.turn.end, r.open = r.said.String(), cmp.Or(r.turn.end, r.ending), false
	r.said.Reset()
	return r.addAt(&r.turn)
}

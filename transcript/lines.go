package transcript

import (
	"bufio"
	"errors"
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
	boilerplate   = regexp.MustCompile("^(?:[^:]{1,100} (?:started|stopped) transcription|Transcribed by https?://otter\\.ai/?|```\\w*|[-=_*]{3,})$")
)

// eachLine calls visit with each trimmed line, empty ones too.
func eachLine(text *charset.Text, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(text.Reader())
	lines.Buffer(make([]byte, 16<<10), table.MaxCell+1024)
	number := 1
	for ; lines.Scan(); number++ {
		if err := visit(number, table.Trim(withoutColours(lines.Text()))); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of 1 MiB; split it", number)
	}
	return lines.Err()
}

func isBoilerplate(line string) bool {
	return len(line) < 130 && (strings.HasSuffix(line, " transcription") || strings.IndexByte("T`-=_*", line[0]) >= 0) && boilerplate.MatchString(line)
}

// A textLine is a line taken apart on the guess that it begins a turn.
type textLine struct {
	start, end stamp
	sureTime   bool // the time is in brackets or too exact to be something said
	name, text string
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
	l.name, l.text = cutName(l.afterTime)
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

// cutTime takes a time from the start of text, and returns the rest.
func (l *textLine) cutTime(text string, bare bool) string {
	var m []string
	switch head := text[:min(len(text), 80)]; {
	case text == "":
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

// A lineStyle is what a first pass over a text file finds.
type lineStyle struct {
	names, headings *census
	tabs            bool // a tab may stand for the colon after a name
	headed          bool // speakers are in headings, and a colon means nothing
	nameless        bool
	opensNamed      bool
	lines           int
	named, timed    int // lines
}

func (b *builder) surveyLines(text *charset.Text, tabs bool) (*lineStyle, error) {
	s := &lineStyle{names: b.newCensus(), headings: b.newCensus(), tabs: tabs}
	headings := 0
	err := eachLine(text, func(_ int, line string) error {
		if line == "" || isBoilerplate(line) {
			return nil
		}
		s.lines++
		if name, _, wide := parseHeading(line); s.headings.count(name, wide) >= possibleName {
			headings++
			return nil
		}
		l := parseLine(line, tabs)
		if l.start.kind != noStamp {
			s.timed++
		}
		if s.names.count(l.name, l.start.kind != noStamp) >= possibleName || s.names.recurs(l.name) {
			s.named++
			s.opensNamed = s.opensNamed || s.lines == 1
		}
		return nil
	})
	if s.headed = headings > 0 && (headings >= s.named || s.headings.marked > 1 && s.headings.marked*3 > s.named); s.headed {
		s.names, s.named = s.headings, headings
	}
	s.names.dense = s.named*10 >= s.lines*9
	return s, err
}

// isTranscript tells a conversation from prose that has a few colons.
func (s *lineStyle) isTranscript() bool {
	switch {
	case s.named > 0 && s.named*2 >= s.lines, s.named > 1 && s.names.marked >= s.named:
		return true
	case s.names.recurring() > 1:
		return s.names.total*25 >= s.lines
	}
	return s.opensNamed && s.named > 1 && s.named*5 >= s.lines
}

type lineReader struct {
	*builder
	*lineStyle
	turn    row
	said    strings.Builder
	open    bool  // turn has begun
	pending stamp // from a line that held only a time
	fresh   bool  // the line before ended a sentence or a paragraph
}

// readLines reads Otter's and Teams' headings, and "Name: text". A line that begins no turn continues one.
func (b *builder) readLines(text *charset.Text, style *lineStyle) error {
	b.setFormat("text")
	b.unit = "line"
	if style.headed {
		b.note("%s, a heading above each turn", text.Encoding)
	} else {
		b.note("%s, lines of speech", text.Encoding)
	}
	r := &lineReader{builder: b, lineStyle: style, fresh: true}
	err := eachLine(text, func(number int, line string) (err error) {
		switch {
		case line == "" || isBoilerplate(line):
			r.fresh = true
		case r.headed && !r.nameless:
			err = r.readHeaded(number, line)
		default:
			err = r.readNamed(number, line)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.flush()
}

func (r *lineReader) readHeaded(number int, line string) error {
	name, start, wide := parseHeading(line)
	awaitsText := r.open && r.said.Len() == 0
	if isName, _ := r.names.judge(name, true); isName && (wide || !awaitsText) {
		return r.begin(row{number: number, speaker: name, start: start})
	}
	if start := offset(line); start.kind != noStamp && r.fresh && r.open && !awaitsText {
		return r.begin(row{number: number, start: start}) // Otter, when it does not know who speaks
	}
	return r.say(number, line)
}

func (r *lineReader) readNamed(number int, line string) error {
	l := parseLine(line, r.tabs)
	timed := l.start.kind != noStamp
	if !timed {
		l.start = r.pending
	}
	isName, doubtful := r.names.judge(l.name, r.fresh || timed)
	turn := row{number: number, start: l.start, end: l.end}
	switch {
	case isName && !r.nameless:
		turn.speaker, turn.text = l.name, l.text
	case timed && l.afterTime == "" && (l.sureTime || r.said.Len() > 0 || !r.open):
		r.pending, r.fresh = l.start, true
		return nil
	case r.nameless || timed && r.open && l.sureTime:
		turn.text = l.afterTime
	default:
		if doubtful && r.open {
			r.flag(doubtfulName, number)
		}
		return r.say(number, line)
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

func (r *lineReader) say(number int, text string) error {
	r.pending, r.fresh = stamp{}, endsSentence(text)
	if !r.open {
		r.flag(preamble, number)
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
	r.turn.text = r.said.String()
	r.said.Reset()
	return r.addAt(&r.turn)
}

package transcript

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
)

var (
	timingLine    = regexp.MustCompile(`^-?(\d[\d:.,]*)\s*(?:-{1,3}|–|—)\s?>\s*(\S*)`)
	youTubeTiming = regexp.MustCompile(`^(\d+:\d\d:\d\d\.\d{3}),(\d+:\d\d:\d\d\.\d{3})$`)
	vttBlock      = regexp.MustCompile(`^(?:WEBVTT.*|NOTE(?:\s.*)?|STYLE|REGION)$`)
	voiceTag      = regexp.MustCompile(`<v(?:\.[^\s>]*)?\s+([^>]*)>`)
	// Only known tags are removed, so that an unescaped "p < 2 and q > 1" survives.
	cueMarkup = regexp.MustCompile(`(?i)</?(?:[biuv]|c|ruby|rt|em|strong)(?:\.[^\s>]*)?>|</?(?:font|lang|span)\b[^<>]*>|<\d+:[\d:.,]+>|\{\\[^}]*\}`)
	lineBreak = regexp.MustCompile(`(?i)<br\s*/?>`)
	entity    = regexp.MustCompile(`&#?\w+;`)
	webexID   = regexp.MustCompile(`^\d+ "(.+)" \(\d+\)$`)
	diarized  = regexp.MustCompile(`^[\[(]((?i:speaker)[ _]\w+)[\])]\s+(.*)`)
)

// timing returns a line's match of timingLine, or of its counterpart in YouTube's .sbv.
func timing(line string) []string {
	switch {
	case strings.Contains(line, ">"):
		return timingLine.FindStringSubmatch(line)
	case line != "" && isDigit(line[0]):
		return youTubeTiming.FindStringSubmatch(line)
	}
	return nil
}

// startsWithCues looks for a timing line near the top.
func startsWithCues(head string) bool {
	lines := 0
	for line := range strings.Lines(head) {
		line = table.Trim(line)
		if m := timing(line); m != nil && offset(m[1]).kind != noStamp && offset(m[2]).kind != noStamp {
			return !strings.Contains(line[len(m[0]):], ": ") && !strings.ContainsAny(line, "\t;")
		}
		if line != "" {
			if lines++; lines > 4 || strings.Count(line, ",") > 1 {
				break
			}
		}
	}
	return false
}

type cue struct {
	line       int
	id         string
	start, end stamp
	lines      []string // what follows the timing line, with empty lines
	numbers    []int    // of lines
}

// eachCue reads WebVTT and SRT alike. It goes by the timing lines, so missing or extra empty lines do no harm.
func eachCue(text *charset.Text, visit func(*cue) error) error {
	var c cue
	size, inComment := 0, false
	flush := func(atEnd bool) (nextID string, err error) {
		if nextID = c.cutNextID(atEnd); c.line > 0 {
			err = visit(&c)
		}
		return nextID, err
	}
	err := eachLine(text, func(number int, line string) error {
		if m := timing(line); m != nil && strings.Contains(m[1], ":") {
			id, err := flush(false)
			c, size, inComment = cue{number, id, offset(m[1]), offset(m[2]), c.lines[:0], c.numbers[:0]}, 0, false
			if err == nil && (c.start.kind == noStamp || c.end.kind == noStamp) {
				err = fmt.Errorf("line %d: %s is not a cue's times; write them like 00:01:05.000 --> 00:01:06.000", number, table.Quote(line))
			}
			return err
		}
		afterGap := len(c.lines) > 0 && c.lines[len(c.lines)-1] == ""
		inComment = line != "" && (inComment || (afterGap || c.line == 0) && vttBlock.MatchString(line))
		if !inComment && line != "```" && (line != "" || !afterGap) {
			c.lines, c.numbers, size = append(c.lines, line), append(c.numbers, number), size+len(line)
		}
		if size > table.MaxCell+1024 {
			return fmt.Errorf("line %d: its cue is over the limit of 1 MiB; split it", number)
		}
		return nil
	})
	if err == nil {
		_, err = flush(true)
	}
	return err
}

// cutNextID removes the next cue's identifier: the line that stands alone just above its times, or the next number.
func (c *cue) cutNextID(atEnd bool) string {
	last := len(c.lines) - 1
	touches := last >= 0 && c.lines[last] != ""
	if !touches {
		last--
	}
	if last < 0 {
		return ""
	}
	id := c.lines[last]
	alone := c.line == 0 || last > 0 && c.lines[last-1] == ""
	previous, err := strconv.Atoi(c.id)
	counts := (err == nil || c.line == 0) && id == strconv.Itoa(previous+1)
	if aboveTimes := touches && !atEnd; !(alone && aboveTimes || counts && (alone || aboveTimes)) {
		return ""
	}
	c.lines = c.lines[:last]
	return id
}

// lastLine is the number of the last line of the cue's text.
func (c *cue) lastLine() int {
	for i, line := range slices.Backward(c.lines) {
		if line != "" {
			return c.numbers[i]
		}
	}
	return c.line
}

// A piece is a cue's line, or the part of it in one voice tag.
type piece struct {
	voice      string // a name that the format vouches for
	name, text string // a guess that the piece is "Name: text"
	whole      string
}

// loneName is the piece as a name on a line of its own, which Google Meet puts in brackets.
func (p piece) loneName() string {
	if inner, opens := strings.CutPrefix(p.whole, "("); opens && strings.HasSuffix(inner, ")") {
		return strings.TrimSuffix(inner, ")")
	}
	return p.whole
}

func (c *cue) pieces(into []piece) []piece {
	if strings.HasSuffix(c.id, ")") {
		if m := webexID.FindStringSubmatch(c.id); m != nil {
			into = append(into, piece{voice: m[1]})
		}
	}
	for _, line := range c.lines {
		voice := ""
		for strings.Contains(line, "<v") {
			m := voiceTag.FindStringSubmatchIndex(line)
			if m == nil {
				break
			}
			into = appendPiece(into, voice, line[:m[0]])
			voice, line = unescape(line[m[2]:m[3]]), line[m[1]:]
		}
		into = appendPiece(into, voice, line)
	}
	return into
}

func appendPiece(pieces []piece, voice, text string) []piece {
	if strings.ContainsAny(text, "<{") {
		text = cueMarkup.ReplaceAllString(lineBreak.ReplaceAllString(text, " "), "")
	}
	p := piece{voice: voice, whole: table.Trim(unescape(text))}
	if voice == "" && p.whole == "" {
		return pieces
	}
	if voice == "" {
		p.name, p.text = cutName(strings.TrimLeft(p.whole, "->– "))
		if m := diarized.FindStringSubmatch(p.whole); m != nil {
			p.voice, p.whole, p.name = m[1], m[2], ""
		}
	}
	return append(pieces, p)
}

// unescape decodes only whole entities: html.UnescapeString alone would change "this&not that".
func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, html.UnescapeString)
}

// A cueStyle is what a first pass over the cues finds.
type cueStyle struct {
	names     *census
	cues      int // with text
	voiced    int
	nameLines int    // cues whose first line may be just a name
	latest    string // the text read last, in the second pass
}

func (b *builder) surveyCues(text *charset.Text) (*cueStyle, error) {
	s := &cueStyle{names: b.newCensus()}
	var pieces []piece
	firstLines := b.newCensus()
	err := eachCue(text, func(c *cue) error {
		if pieces = c.pieces(pieces[:0]); len(pieces) == 0 {
			return nil
		}
		if s.cues++; pieces[0].voice != "" {
			s.voiced++
		} else if name := pieces[0].loneName(); len(pieces) > 1 && b.file.Format == "docx" && gradeName(name) >= possibleName {
			s.nameLines++
		} else if len(pieces) > 1 {
			firstLines.count(name, false)
		}
		for _, p := range pieces {
			if p.voice != "" {
				s.names.count(p.voice, true)
			} else {
				s.names.count(p.name, false)
			}
		}
		return nil
	})
	// Outside Word, first lines are names only if they recur, which subtitles in capitals do not.
	if firstLines.likely*5 >= s.cues*4 && firstLines.likely*2 >= len(firstLines.byKey)*3 {
		s.nameLines = max(s.nameLines, firstLines.likely)
	}
	return s, err
}

// readCues reads captions. The speaker is in a voice tag, before a colon, or, in Teams' older files and Meet's, on
// the cue's first line.
func (b *builder) readCues(text *charset.Text, format string) error {
	b.setFormat(format)
	b.unit = "cue at line"
	b.note("%s, captions", text.Encoding)
	s, err := b.surveyCues(text)
	if err != nil {
		return err
	}
	if s.names.recurring() < 2 && s.names.total*4 < s.cues && len(b.opt.Speakers) == 0 {
		s.names = b.newCensus() // a stray colon in captions that have no speakers
	}
	s.names.dense = s.names.total*10 >= s.cues*9
	var pieces []piece
	return eachCue(text, func(c *cue) error {
		pieces = c.pieces(pieces[:0])
		if s.nameLines*5 >= s.cues*4 && len(pieces) > 1 {
			pieces[0] = piece{voice: pieces[0].loneName()}
		}
		return b.addCue(c, pieces, s)
	})
}

func (b *builder) addCue(c *cue, pieces []piece, s *cueStyle) error {
	r := row{number: c.line, last: c.lastLine(), start: c.start, end: c.end}
	var said []string
	for i, p := range pieces {
		speaker, text := p.voice, p.whole
		if speaker == "" && (r.speaker == "" || s.voiced == 0 && s.nameLines == 0) {
			fresh := endsSentence(s.latest) || i == 0 && s.names.dense
			if isName, doubtful := s.names.judge(p.name, fresh); isName && (i == 0 || fresh || s.names.recurs(p.name)) {
				speaker, text = p.name, p.text
			} else if doubtful || isName {
				b.flag(doubtfulName, c.line)
			}
		}
		if speaker != "" && len(said) > 0 {
			r.text, said = strings.Join(said, " "), said[:0]
			if err := b.addAt(&r); err != nil {
				return err
			}
		}
		if speaker != "" {
			r.speaker = speaker
		}
		text, _ = cutTimeMarks(text, stamp{})
		if s.latest = text; text != "" {
			said = append(said, text)
		}
	}
	r.text = strings.Join(said, " ")
	return b.addAt(&r)
}

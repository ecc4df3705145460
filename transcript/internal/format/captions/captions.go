// Package captions reads WebVTT, SRT and their kin.
package captions

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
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
	case line != "" && wording.IsDigit(line[0]):
		return youTubeTiming.FindStringSubmatch(line)
	}
	return nil
}

// IsSRT looks for a timing line near the top.
func IsSRT(head string) bool {
	lines := 0
	for line := range strings.Lines(head) {
		line = table.Trim(line)
		if m := timing(line); m != nil && clock.Offset(m[1]).Kind != clock.None && clock.Offset(m[2]).Kind != clock.None {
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
	start, end clock.Time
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
	err := input.EachLine(text, func(number int, line string) error {
		if m := timing(line); m != nil && strings.Contains(m[1], ":") {
			id, err := flush(false)
			c, size, inComment = cue{number, id, clock.Offset(m[1]), clock.Offset(m[2]), c.lines[:0], c.numbers[:0]}, 0, false
			if err == nil && (c.start.Kind == clock.None || c.end.Kind == clock.None) {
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
		p.name, p.text = prefix.Cut(strings.TrimLeft(p.whole, "->– "))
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
	names     *prefix.Census
	cues      int // with text
	voiced    int
	nameLines int    // cues whose first line may be just a name
	latest    string // the text read last, in the second pass
}

func surveyCues(in *input.Collector, text *charset.Text) (*cueStyle, error) {
	s := &cueStyle{names: prefix.NewCensus(in.Opt.Listed)}
	var pieces []piece
	firstLines := prefix.NewCensus(in.Opt.Listed)
	err := eachCue(text, func(c *cue) error {
		if pieces = c.pieces(pieces[:0]); len(pieces) == 0 {
			return nil
		}
		if s.cues++; pieces[0].voice != "" {
			s.voiced++
		} else if name := pieces[0].loneName(); len(pieces) > 1 && in.Format == "docx" && prefix.GradeOf(name) >= prefix.PossibleName {
			s.nameLines++
		} else if len(pieces) > 1 {
			firstLines.Count(name, false)
		}
		for _, p := range pieces {
			if p.voice != "" {
				s.names.Count(p.voice, true)
			} else {
				s.names.Count(p.name, false)
			}
		}
		return nil
	})
	// Outside Word, first lines are names only if they recur, which subtitles in capitals do not.
	if firstLines.Likely*5 >= s.cues*4 && firstLines.Likely*2 >= len(firstLines.ByKey)*3 {
		s.nameLines = max(s.nameLines, firstLines.Likely)
	}
	return s, err
}

// Read reads captions. The speaker is in a voice tag, before a colon, or, in Teams' older files and Meet's, on
// the cue's first line.
func Read(in *input.Collector, text *charset.Text) error {
	in.Unit = "cue at line"
	in.Note("%s, captions", text.Encoding)
	s, err := surveyCues(in, text)
	if err != nil {
		return err
	}
	if s.names.Recurring() < 2 && s.names.Total*4 < s.cues && len(in.Opt.Listed) == 0 {
		s.names = prefix.NewCensus(in.Opt.Listed) // a stray colon in captions that have no speakers
	}
	s.names.Dense = s.names.Total*10 >= s.cues*9
	var pieces []piece
	return eachCue(text, func(c *cue) error {
		pieces = c.pieces(pieces[:0])
		if s.nameLines*5 >= s.cues*4 && len(pieces) > 1 {
			pieces[0] = piece{voice: pieces[0].loneName()}
		}
		return addCue(in, c, pieces, s)
	})
}

func addCue(in *input.Collector, c *cue, pieces []piece, s *cueStyle) error {
	r := rows.Row{First: c.line, Last: c.lastLine(), Start: c.start, End: c.end}
	var said []string
	for i, p := range pieces {
		speaker, text := p.voice, p.whole
		if speaker == "" && (r.Speaker == "" || s.voiced == 0 && s.nameLines == 0) {
			fresh := prefix.EndsSentence(s.latest) || i == 0 && s.names.Dense
			if isName, doubtful := s.names.Judge(p.name, fresh); isName && (i == 0 || fresh || s.names.Recurs(p.name)) {
				speaker, text = p.name, p.text
			} else if doubtful || isName {
				in.Flag(concern.DoubtfulName, c.line)
			}
		}
		if speaker != "" && len(said) > 0 {
			r.Text, said = strings.Join(said, " "), said[:0]
			if err := in.Add(&r); err != nil {
				return err
			}
		}
		if speaker != "" {
			r.Speaker = speaker
		}
		text, _ = prefix.CutTimeMarks(text, clock.Time{})
		if s.latest = text; text != "" {
			said = append(said, text)
		}
	}
	r.Text = strings.Join(said, " ")
	return in.Add(&r)
}

// IsVTT recognises WebVTT by its first word.
func IsVTT(head string) bool { return strings.HasPrefix(head, "WEBVTT") }

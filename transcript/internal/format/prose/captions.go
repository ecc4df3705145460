package prose

import (
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	timingLine    = regexp.MustCompile(`^-?(\d[\d:.,]*)\s*(?:-{1,3}|–|—)\s?>\s*(\S*)`)
	youTubeTiming = regexp.MustCompile(`^(\d+:\d\d:\d\d\.\d{3}),(\d+:\d\d:\d\d\.\d{3})$`)
	cueSettings   = regexp.MustCompile(`^(?:\s+\w+:\S+)*$`)
	vttBlock      = regexp.MustCompile(`^(?:WEBVTT.*|NOTE(?:\s.*)?|STYLE|REGION)$`)
	voiceTag      = regexp.MustCompile(`<v(?:\.[^\s>]*)?\s+([^>]*)>`)
	// Only known tags are removed, so that an unescaped "p < 2 and q > 1" survives.
	cueMarkup = regexp.MustCompile(`(?i)</?(?:[biuv]|c|ruby|rt|em|strong)(?:\.[^\s>]*)?>|</?(?:font|lang|span)\b[^<>]*>|<\d+:[\d:.,]+>|\{\\[^}]*\}`)
	lineBreak = regexp.MustCompile(`(?i)<br\s*/?>`)
	entity    = regexp.MustCompile(`&#?\w+;`)
	webexID   = regexp.MustCompile(`^\d+ "(.+)" \(\d+\)$`)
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

// IsVTT recognises WebVTT by its first word.
func IsVTT(head string) bool { return strings.HasPrefix(head, "WEBVTT") }

// IsSRT looks for a timing line near the top.
func IsSRT(head string) bool {
	lines := 0
	for line := range strings.Lines(head) {
		line = table.Trim(line)
		if m := timing(line); m != nil && clock.Offset(m[1]).Kind != clock.None && clock.Offset(m[2]).Kind != clock.None {
			return cueSettings.MatchString(line[len(m[0]):]) && !strings.ContainsAny(line, "\t;")
		}
		if line != "" {
			if lines++; lines > 4 || strings.Count(line, ",") > 1 {
				break
			}
		}
	}
	return false
}

// ReadCaptions reads WebVTT and SRT alike, as lines of text under their times. It goes by the timing lines, so missing
// or extra empty lines do no harm.
func ReadCaptions(in *input.Collector, text *charset.Text) error {
	in.Unit = "cue at line"
	in.Note("%s, captions", text.Encoding)
	raws, err := input.Lines(text)
	if err != nil {
		return err
	}
	s := &Style{listed: in.Opt.Listed, lines: make([]line, 0, len(raws)*3/5)}
	var said []line // since the latest timing line
	id, afterGap, inComment := "", true, false
	for i, raw := range raws {
		number, text := i+1, table.Trim(raw)
		if m := timing(text); m != nil && strings.Contains(m[1], ":") {
			cue := line{number: number, cue: true, stamp: prefix.Stamp{Start: clock.Offset(m[1]), End: clock.Offset(m[2])}}
			if !cue.stamp.Timed() || cue.stamp.End.Kind == clock.None {
				return fmt.Errorf("line %d: %s is not a cue's times; write them like 00:01:05.000 --> 00:01:06.000", number, table.Quote(text))
			}
			id = s.endCue(said, id, !afterGap)
			s.lines, said, afterGap, inComment = append(s.lines, cue), said[:0], false, false
			if m := webexID.FindStringSubmatch(id); m != nil {
				s.addPiece(number, m[1], "")
			}
			continue
		}
		inComment = text != "" && (inComment || (afterGap || len(s.lines) == 0) && vttBlock.MatchString(text))
		if !inComment && text != "" && !isBoilerplate(text) {
			said = append(said, line{number: number, text: text, afterGap: afterGap})
		}
		afterGap = text == "" || inComment
	}
	s.endCue(said, id, false)
	s.learn(in.Format == "docx")
	if s.names.Recurring() < 2 && s.names.Total*4 < s.cues && len(in.Opt.Listed) == 0 {
		s.names = prefix.NewCensus(nil) // a stray colon in captions that have no speakers
	}
	s.names.Dense = s.names.Total*10 >= s.cues*9
	return s.read(in)
}

// endCue adds a cue's text, and returns the next cue's identifier: the line that stands alone just above its times, or the next number.
func (s *Style) endCue(said []line, id string, touchesTimes bool) (nextID string) {
	if last := len(said) - 1; last >= 0 {
		previous, err := strconv.Atoi(id)
		apart := len(s.lines) == 0 || said[last].afterGap
		if counts := (err == nil || len(s.lines) == 0) && said[last].text == strconv.Itoa(previous+1); apart && touchesTimes || counts && (apart || touchesTimes) {
			nextID, said = said[last].text, said[:last]
		}
	}
	if len(s.lines) == 0 || len(said) == 0 {
		return nextID
	}
	s.cues++
	for _, l := range said {
		voice := ""
		for strings.Contains(l.text, "<v") {
			m := voiceTag.FindStringSubmatchIndex(l.text)
			if m == nil {
				break
			}
			s.addPiece(l.number, voice, l.text[:m[0]])
			voice, l.text = unescape(l.text[m[2]:m[3]]), l.text[m[1]:]
		}
		s.addPiece(l.number, voice, l.text)
	}
	return nextID
}

// addPiece adds a cue's line, or the part of it in one voice tag.
func (s *Style) addPiece(number int, voice, text string) {
	if strings.ContainsAny(text, "<{") {
		text = cueMarkup.ReplaceAllString(lineBreak.ReplaceAllString(text, " "), "")
	}
	l := line{number: number, text: table.Trim(unescape(text)), vouched: voice != ""}
	switch l.rest = l.text; {
	case l.vouched: // noScribe gives the name again, and marks an overlap's start and end with //
		said := strings.TrimPrefix(strings.TrimPrefix(l.text, "//"), strings.TrimPrefix(voice, "//")+":")
		l.lead, s.voiced = prefix.Lead{Name: strings.TrimPrefix(voice, "//"), Text: table.Trim(strings.TrimSuffix(said, "//"))}, true
	case l.text == "":
		return
	default:
		l.lead.Name, l.lead.Text = prefix.Cut(strings.TrimLeft(l.text, "->– "))
		if other := prefix.Other(l.stamp, l.text, true); other.Name != "" {
			l.other = new(other)
		}
	}
	s.lines = append(s.lines, l)
}

// unescape decodes only whole entities: html.UnescapeString alone would change "this&not that".
func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, html.UnescapeString)
}

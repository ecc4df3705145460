// Package prose reads running text and captions, whose speakers begin their lines or stand above them. It learns from
// each file the pattern in which that file gives its speakers and times.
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

var (
	// Zoom's chat quotes the start of the message that is answered or reacted to.
	chatMark = regexp.MustCompile(`^(?:(?:Replying to|Antwort auf|Respondiendo a|Répondre à|En réponse à) ["“„«].{0,60}?(?:\.\.\.|…)?\s?["“”»]:?(?:\s+|$)|` +
		`(?:Reacted to|Removed an? .{1,30} reaction from) ["“].*["”](?: with \S+)?$|(?:Hat auf|A réagi à|Se ha reaccionado a) ["“„«].*\p{So}.{0,12}$)`)
	emoji = regexp.MustCompile(`^[\p{So}\p{Sk}\x{200d}\x{fe0f}]+$`)
	// noScribe puts what is said over someone else within their turn: "so it //S02: Yes.// cools".
	overlap = regexp.MustCompile(`(?:^|\s)//(\pL[\pL\d _.]{0,30}):(?:\s+|$)(.*?)(?://|$)`)
)

type reader struct {
	*input.Collector
	*Style
	turn    rows.Row
	said    strings.Builder
	open    bool       // turn has begun
	cue     *line      // the latest, in captions
	pending clock.Time // from a line that held only a time, or ended with one
	until   clock.Time // the end that came with it
	ending  clock.Time // the time that ended the last line of speech
	fresh   bool       // the line before ended a sentence or a paragraph
}

// Read makes rows of a text's lines. A line that begins no turn continues one.
func Read(in *input.Collector, text *charset.Text, style *Style) error {
	in.SetFormat("text")
	if in.Unit = "line"; style.Above() {
		in.Note("%s, a heading above each turn", text.Encoding)
	} else {
		in.Note("%s, lines of speech", text.Encoding)
	}
	return style.read(in)
}

func (s *Style) read(in *input.Collector) error {
	r := &reader{Collector: in, Style: s, fresh: true}
	for i := range s.lines {
		if err := r.readLine(&s.lines[i]); err != nil {
			return err
		}
	}
	return r.flush()
}

func (r *reader) awaitsText() bool { return r.open && r.said.Len() == 0 }

// judge says whether a line begins with a speaker, and if not, whether it is close enough to mention.
func (r *reader) judge(l *line) (isName, doubtful bool) {
	name, opensCue := l.lead.Name, r.cue != nil && r.awaitsText()
	if r.Style.Nameless || l.vouched || l.doubtful || r.isDrawnOut(l) || r.voiced && r.turn.Speaker != "" {
		return l.vouched && !r.Style.Nameless, l.doubtful
	}
	fresh := r.fresh || l.lead.Timed() || opensCue && r.names.Dense
	switch isName, doubtful = r.names.Judge(name, fresh); {
	case !isName:
		return false, doubtful && !r.Above()
	case r.awaitsText() && r.turn.Speaker != "" && r.turn.Start.Kind != clock.None && l.lead.Pattern == "" && !l.lead.Marked && prefix.GradeOf(name) < prefix.PossibleName:
		return false, false
	case r.pattern == prefix.Heading: // "Around 10:30" may well be what is said under one
		return l.lead.Marked || !r.awaitsText() || name == r.turn.Speaker, false
	case r.cue != nil && !opensCue && !fresh && !r.names.Recurs(name):
		return false, true
	case l.lead.Pattern != "" && !l.lead.Marked && !r.names.Recurs(name) && prefix.GradeOf(name) != prefix.LikelyName: // [laughs]
		isName = strings.ContainsAny(name, "0123456789?") || wording.NamesNobody(name) || r.names.Dense && !l.lead.InBrackets()
		return isName, !isName
	}
	return !l.title || l.lead.Text == "" || r.names.Recurs(name), false
}

func (r *reader) readLine(l *line) error {
	r.fresh = r.fresh || l.afterGap || l.title
	isName, doubtful := r.judge(l)
	turn := rows.Row{First: l.number, Last: l.number, Start: cmp.Or(l.stamp.Start, r.pending), End: cmp.Or(l.stamp.End, r.until)}
	if r.cue != nil && !l.cue {
		turn.First, turn.Start, turn.End = r.cue.number, r.cue.stamp.Start, r.cue.stamp.End
	}
	headed := r.pattern == prefix.Heading && !r.Style.Nameless
	switch {
	case l.closing:
		return r.flush()
	case l.cue:
		r.cue = l
		return r.begin(turn)
	case l.aside:
	case l.indent > 0 && l.lead.Tight && r.turn.Start.Kind != clock.None && emoji.MatchString(l.lead.Text): // a reaction, listed under its message
		return nil
	case isName:
		if turn.Speaker, turn.Text = l.lead.Name, l.lead.Text; r.cue == nil && l.lead.Timed() {
			turn.Start, turn.End = l.lead.Start, l.lead.End
		}
		return r.begin(turn)
	case headed:
		if l.isTime() && r.fresh && r.open && !r.awaitsText() {
			return r.begin(turn) // Otter, when it does not know who speaks
		}
	case r.pattern == alone && r.awaitsText() && r.turn.Start.Kind == clock.None && (l.stamp.Sure || l.isTime()):
		r.turn.Start, r.turn.End = l.stamp.Start, l.stamp.End
		return r.say(l.number, l.rest)
	case l.isTime() && (l.stamp.Sure || l.title || !r.awaitsText()):
		r.pending, r.until, r.fresh = l.stamp.Start, l.stamp.End, true
		return nil
	case !l.title && (r.Style.Nameless || r.open && l.stamp.Sure):
		if turn.Text = l.rest; r.Above() && !r.Style.Nameless {
			turn.Speaker = r.turn.Speaker
		}
		return r.begin(turn)
	}
	if !r.open || l.title || l.aside {
		r.Flag(concern.Preamble, l.number)
		return nil
	}
	if doubtful {
		r.Flag(concern.DoubtfulName, l.number)
	}
	return r.say(l.number, l.text)
}

// begin starts a row, unless one that has no text yet is the same row: a cue, or a heading that is given twice.
func (r *reader) begin(turn rows.Row) error {
	if r.awaitsText() && turn.Speaker != "" && (r.cue != nil || r.turn.Speaker == "" || r.turn.Speaker == turn.Speaker && r.turn.Start == turn.Start) {
		turn.First = r.turn.First
	} else if err := r.flush(); err != nil {
		return err
	}
	if r.turn, r.open = turn, true; r.cue != nil && turn.Text == "" {
		return nil
	}
	return r.say(max(turn.First, turn.Last), turn.Text)
}

func (r *reader) say(number int, text string) error {
	if strings.Contains(text, "//") {
		if m := overlap.FindStringSubmatchIndex(text); m != nil {
			return r.interrupt(number, text[:m[0]], text[m[2]:m[3]], text[m[4]:m[5]], table.Trim(text[m[1]:]))
		}
	}
	start := r.turn.Start
	if r.cue != nil {
		start = clock.Time{}
	} else if start.Kind != clock.None && r.awaitsText() && strings.ContainsAny(text, `"“„«`) {
		text = chatMark.ReplaceAllString(text, "")
	}
	text, r.ending = prefix.CutTimeMarks(text, start)
	if r.pending, r.until, r.fresh = r.ending, (clock.Time{}), prefix.EndsSentence(text) || r.ending.Kind != clock.None; text == "" {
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

// interrupt gives an overlap a row of its own, and what follows it back to whoever had the floor.
func (r *reader) interrupt(number int, before, name, over, after string) error {
	floor, turn := r.turn.Speaker, rows.Row{First: number, Speaker: name}
	s, rest := prefix.CutStamp(over)
	if turn.Text = over; s.Sure {
		turn.Start, turn.Text = s.Start, rest
	} else if r.cue != nil {
		turn.Start, turn.End = r.turn.Start, r.turn.End
	}
	if err := cmp.Or(r.say(number, before), r.begin(turn)); err != nil || after == "" {
		return err
	}
	return r.begin(rows.Row{First: number, Speaker: floor, Text: after})
}

func (r *reader) flush() error {
	if !r.open {
		return nil
	}
	r.turn.Text, r.turn.End, r.open = r.said.String(), cmp.Or(r.turn.End, r.ending), false
	r.said.Reset()
	return r.Add(&r.turn)
}

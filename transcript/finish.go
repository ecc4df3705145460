package transcript

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
)

// finish settles what needs the whole file: roles, labels, times, merged turns and names.
func (b *builder) finish() error {
	b.drafts = slices.DeleteFunc(b.drafts, func(d *draft) bool { return len(d.Turns) == 0 })
	switch {
	case len(b.drafts) == 0 && b.people.dropped > 0:
		return errors.New("Options.Speakers drops everyone who speaks in it; keep someone, or leave the file out")
	case len(b.drafts) == 0:
		return errors.New("it has no turns with any text; check that the export finished, or leave the file out")
	case !b.named && !b.opt.NoSpeakers:
		return errNoSpeakers
	case !b.named:
		b.findings = slices.DeleteFunc(b.findings, func(f *finding) bool { return f.concern == noFirstSpeaker })
	}
	for _, d := range b.drafts {
		d.foldCopies()
		b.cast(d)
		if err := cmp.Or(b.ctx.Err(), b.checkMarks(d)); err != nil {
			return err
		}
		b.flagFusedLessons(d)
	}
	b.takeAttributes()
	if b.opt.Anonymize {
		b.hide = b.newAnonymizer()
		b.name, b.file.hide = b.hide.title(b.name), b.hide
		b.dropExtras()
	}
	for _, d := range b.drafts {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		d.Name = cleanName(d.Name)
		if d.written = d.Name; b.hide != nil {
			b.hide.apply(d)
		}
		if err := b.finishDraft(d); err != nil {
			return err
		}
	}
	if b.people.dropped > 0 {
		b.note("rows dropped by Options.Speakers: %d", b.people.dropped)
	}
	b.findings.report(func(message string) { b.note("%s", message) })
	return nil
}

func (b *builder) finishDraft(d *draft) error {
	if b.opt.TimeFormat == "" || b.opt.TimeFormat == "auto" {
		b.mendTimes(d)
	}
	startClocks(d)
	b.flagBackwards(d)
	switch {
	case !b.named && len(d.Turns) > maxTurns:
		return errTooManyTurns
	case !b.named:
		d.Speakers = []string{onlySpeaker}
	case b.isExport() && slices.Equal(d.Speakers, []string{onlySpeaker}): // of a file that named nobody
	case !b.opt.KeepRows:
		d.MergeTurns()
	}
	if b.opt.Codebook != nil {
		b.opt.Codebook.Settle(&d.Conversation)
	}
	if cap(d.Turns) > len(d.Turns)*3/2 {
		d.Turns = slices.Clone(d.Turns)
	}
	b.flagNearNames(d)
	d.Silence = b.silence
	b.file.Conversations = append(b.file.Conversations, d.Conversation)
	return nil
}

// MergeTurns joins each speaker's consecutive turns in place, as reading does without Options.KeepRows. Call Codebook.Settle after it.
func (c *Conversation) MergeTurns() {
	n := 0
	for first, next := 0, 0; first < len(c.Turns); first, n = next, n+1 {
		for next < len(c.Turns) && c.Turns[next].Speaker == c.Turns[first].Speaker {
			next++
		}
		c.Turns[n] = joinTurns(c.Turns[first:next])
		if c.Vectors != nil {
			c.Vectors[n] = meanDirection(c.Vectors[first:next])
		}
		for _, column := range c.Extra {
			column.Cells[n] = joinCells(column.Cells[first:next])
		}
	}
	for i := range c.Extra {
		c.Extra[i].Cells = c.Extra[i].Cells[:n]
	}
	clear(c.Turns[n:])
	if c.Turns = c.Turns[:n]; c.Vectors != nil {
		c.Vectors = c.Vectors[:n]
	}
}

func joinTurns(parts []Turn) Turn {
	turn := parts[0]
	if len(parts) == 1 {
		return turn
	}
	texts := make([]string, 0, 8)
	turn.Rows = make([]int, 0, len(parts))
	for _, part := range parts {
		if turn.Rows = append(turn.Rows, part.Rows...); part.Text != "" {
			texts = append(texts, part.Text)
		}
		turn.Annotations = joinAnnotations(turn.Annotations, part.Annotations)
		turn.FirstRow, turn.LastRow = min(turn.FirstRow, part.FirstRow), max(turn.LastRow, part.LastRow)
		if math.IsNaN(turn.Start) {
			turn.Start = part.Start
		}
		if math.IsNaN(turn.End) || part.End > turn.End {
			turn.End = part.End
		}
	}
	turn.Text = strings.Join(texts, " ")
	return turn
}

// meanDirection is the mean of several vectors scaled to unit length. A lone vector stays as it is.
func meanDirection(vectors [][]float32) []float32 {
	if len(vectors) == 1 {
		return vectors[0]
	}
	sum, squares := make([]float64, len(vectors[0])), 0.0
	for i := range sum {
		for _, v := range vectors {
			sum[i] += float64(v[i])
		}
		squares += sum[i] * sum[i]
	}
	mean := make([]float32, len(sum))
	for i := range mean {
		if squares > 0 {
			mean[i] = float32(sum[i] / math.Sqrt(squares))
		}
	}
	return mean
}

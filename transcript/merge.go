package transcript

import (
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/step"
)

// conversationOf makes turns of a draft's rows: one for each run of a speaker's, or with apart, for each row.
func conversationOf(d step.Draft, apart bool) Conversation {
	indices := make([]int, len(d.Rows))
	c := Conversation{Name: d.Name, Sheet: d.Sheet, Speakers: d.Speakers, Members: d.Members, Attributes: d.Attributes, Vectors: d.Vectors, Extra: d.Extra, ManyBlanks: d.ManyBlanks}
	return merged(c, step.Runs(d.Speaker, apart), func(i int) Turn {
		r := &d.Rows[i]
		indices[i] = r.Index
		start, end := d.TimesOf(i)
		return Turn{
			Speaker: d.Speaker[i], Text: r.Text, Start: start, End: end,
			Rows: indices[i : i+1 : i+1], Annotations: r.Annotations, FirstRow: r.First, LastRow: max(r.First, r.Last),
		}
	})
}

// MergeTurns joins each speaker's consecutive turns, as reading does without Options.KeepRows. Call Codebook.Settle after it.
func (c *Conversation) MergeTurns() {
	speakers := make([]int, len(c.Turns))
	for t, turn := range c.Turns {
		speakers[t] = turn.Speaker
	}
	*c = merged(*c, step.Runs(speakers, false), func(t int) Turn { return c.Turns[t] })
}

// merged returns c with one turn, vector and cell for each run of pieces.
func merged(c Conversation, runs []step.Run, piece func(int) Turn) Conversation {
	c.Turns = make([]Turn, len(runs))
	var pieces []Turn
	for t, run := range runs {
		if run.To == run.From+1 {
			c.Turns[t] = piece(run.From)
			continue
		}
		pieces = pieces[:0]
		for i := run.From; i < run.To; i++ {
			pieces = append(pieces, piece(i))
		}
		c.Turns[t] = joinTurns(pieces)
	}
	c.Vectors, c.Extra = step.MergeVectors(c.Vectors, runs), step.MergeColumns(c.Extra, runs)
	return c
}

func joinTurns(parts []Turn) Turn {
	turn := parts[0]
	texts := make([]string, 0, 8)
	turn.Rows = make([]int, 0, len(parts))
	for _, part := range parts {
		if turn.Rows = append(turn.Rows, part.Rows...); part.Text != "" {
			texts = append(texts, part.Text)
		}
		turn.Annotations = coding.JoinAnnotations(turn.Annotations, part.Annotations)
		turn.FirstRow, turn.LastRow = min(turn.FirstRow, part.FirstRow), max(turn.LastRow, part.LastRow)
		if math.IsNaN(turn.Start) {
			turn.Start = part.Start
		}
		if math.IsNaN(turn.End) || part.End > turn.End {
			turn.End = part.End
		}
	}
	turn.Text = strings.Join(texts, " ")
	for i, a := range turn.Annotations {
		covers := func(b Annotation) bool { return b.Dimension == a.Dimension && !b.Partial }
		if partial := slices.ContainsFunc(parts, func(part Turn) bool { return !slices.ContainsFunc(part.Annotations, covers) }); partial != a.Partial {
			turn.Annotations = slices.Clone(turn.Annotations)
			turn.Annotations[i].Partial = partial
		}
	}
	return turn
}

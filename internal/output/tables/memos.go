package tables

import (
	"strconv"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/transcript"
)

// MemosLayout is that of memos.csv.
var MemosLayout = csvout.Layout{
	Columns: []csvout.Column{
		ConversationColumn, turnColumn, speakerColumn, textColumn,
		{"coder", "who wrote the memo"},
		{"dimension", "the dimension that they were coding"},
		{"codes", "the codes that they gave the turn"},
		{"memo", "what they wrote"},
	},
}

// A Memo is what a coder wrote beside a label. Turn, Dimension and the bits of Codes count from 0.
type Memo struct {
	Turn, Dimension int
	Codes           uint64
	Coder, Text     string
}

// MemoRows leaves out memos that are empty, or whose turn or dimension is gone.
func MemoRows(c *transcript.Conversation, memos []Memo, book *transcript.Codebook, write func(...string)) {
	dimensions := book.Dimensions
	for _, m := range memos {
		if m.Text == "" || m.Turn >= len(c.Turns) || m.Dimension >= len(dimensions) {
			continue
		}
		turn, d := c.Turns[m.Turn], dimensions[m.Dimension]
		write(csvout.Text(c.Name), strconv.Itoa(m.Turn+1), csvout.Text(c.Speakers[turn.Speaker]), csvout.Text(turn.Text),
			csvout.Text(m.Coder), csvout.Text(d.Name), csvout.Text(codeNames(d, m.Codes)), csvout.Text(m.Text))
	}
}

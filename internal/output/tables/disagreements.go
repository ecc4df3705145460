package tables

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/transcript"
)

// DisagreementsLayout is that of disagreements.csv.
var DisagreementsLayout = csvout.Layout{
	Columns: []csvout.Column{
		ConversationColumn, turnColumn, {"first_row", "its row in the file"}, speakerColumn, textColumn,
		{"dimension", "the dimension on which the coders differ"},
	},
	More:     "a column for each coder, with their codes. Once any turn is settled in the app, `settled` and `reason` follow",
	Telltale: "conversation turn first_row speaker text dimension",
}

// DisagreementsHeader ends with a column for each rater's codes.
func DisagreementsHeader(raters []string) []string {
	header := DisagreementsLayout.Header()
	for _, rater := range raters {
		header = append(header, csvout.Text(rater))
	}
	return header
}

// A Spot is a turn, from 0, in one dimension.
type Spot struct {
	Conversation    string
	Turn, Dimension int
}

// A Decision is what a team settled on, and why.
type Decision struct {
	Codes  uint64
	Reason string
}

// WriteDisagreements writes a row for each turn and dimension on which raters differ.
func WriteDisagreements(w io.Writer, a *metrics.Agreement, book *transcript.Codebook, decisions map[Spot]Decision) error {
	rows, dimensions := [][]string{DisagreementsHeader(a.Raters)}, book.Dimensions
	if len(decisions) > 0 {
		rows[0] = append(rows[0], "settled", "reason")
	}
	for _, d := range a.Disagreements {
		c, turn := d.Conversation, d.Conversation.Turns[d.Turn]
		row := []string{
			csvout.Text(c.Name), strconv.Itoa(d.Turn + 1), strconv.Itoa(turn.FirstRow),
			csvout.Text(c.Speakers[turn.Speaker]), csvout.Text(turn.Text), csvout.Text(dimensions[d.Dimension].Name),
		}
		for _, codes := range d.Codes {
			row = append(row, csvout.Text(codeNames(dimensions[d.Dimension], codes)))
		}
		if decision := decisions[Spot{c.Name, d.Turn, d.Dimension}]; len(decisions) > 0 {
			row = append(row, csvout.Text(codeNames(dimensions[d.Dimension], decision.Codes)), csvout.Text(decision.Reason))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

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
	More:     "a column for each coder, with their codes",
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

// WriteDisagreements writes a row for each turn and dimension on which raters differ.
func WriteDisagreements(w io.Writer, a *metrics.Agreement, book *transcript.Codebook) error {
	rows, dimensions := [][]string{DisagreementsHeader(a.Raters)}, book.Dimensions
	for _, d := range a.Disagreements {
		c, turn := d.Conversation, d.Conversation.Turns[d.Turn]
		row := []string{
			csvout.Text(c.Name), strconv.Itoa(d.Turn + 1), strconv.Itoa(turn.FirstRow),
			csvout.Text(c.Speakers[turn.Speaker]), csvout.Text(turn.Text), csvout.Text(dimensions[d.Dimension].Name),
		}
		for _, codes := range d.Codes {
			row = append(row, csvout.Text(codeNames(dimensions[d.Dimension], codes)))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

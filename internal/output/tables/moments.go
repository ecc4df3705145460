package tables

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
)

// MomentsLayout is that of moments.csv.
var MomentsLayout = csvout.Layout{
	Columns: slices.Concat([]csvout.Column{ConversationColumn, {"rank", "the moment's place in its conversation, from 1 for the best"}}, stretchColumns, []csvout.Column{
		{"score", "the mean `signal` of its turns"},
		{"corpus_rank", "its place among all the moments. Those of a conversation shorter than the window come last, since a mean of few turns is high by chance"},
		{"speaker", "who speaks its strongest turn"},
		{"quotation", "that turn's text, cut at 400 characters"},
	}),
	Telltale: "conversation rank first_turn last_turn score",
}

// Moments starts moments.csv, with up to top windows for each conversation. Its rows wait for Flush, which ranks them all.
func Moments(w io.Writer, window, top int) *Table {
	const corpusRank, quoteRunes = 7, 400
	type row struct {
		ranking.Merit
		cells []string
	}
	var rows []*row
	table := New(w, MomentsLayout.Header(), func(r *pipeline.Result, _ func(...string)) {
		c := &r.Conversation
		name := strings.Clone(csvout.Text(c.Name))
		for rank, m := range r.Moments(window, top) {
			strongest := c.Turns[m.First+floats.MaxIdx(r.Signal[m.First:m.Last+1])]
			rows = append(rows, &row{ranking.OfMoment(m.First, m.Last, m.Score, window), []string{
				name, strconv.Itoa(rank + 1), strconv.Itoa(m.First + 1), strconv.Itoa(m.Last + 1),
				csvout.Seconds(c.Turns[m.First].Start), csvout.Seconds(EndOf(c, m.Last)), csvout.Number(m.Score),
				"", strings.Clone(csvout.Text(c.Speakers[strongest.Speaker])), csvout.Text(words.Shorten(strongest.Text, quoteRunes)),
			}})
		}
	})
	table.last = func() {
		for rank, r := range slices.SortedStableFunc(slices.Values(rows), func(a, b *row) int { return a.Compare(b.Merit) }) {
			r.cells[corpusRank] = strconv.Itoa(rank + 1)
		}
		for _, r := range rows {
			table.write(r.cells...)
		}
		rows = nil
	}
	return table
}

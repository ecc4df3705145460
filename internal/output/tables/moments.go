package tables

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
)

// Moments starts moments.csv, with up to top windows for each conversation. Its rows wait for Flush, which ranks them all.
func Moments(w io.Writer, window, top int) *Table {
	const corpusRank, quoteRunes = 7, 400
	type row struct {
		shownMoment
		cells []string
	}
	var rows []*row
	header := []string{"conversation", "rank", "first_turn", "last_turn", "start", "end", "score", "corpus_rank", "speaker", "quotation"}
	table := New(w, header, func(r *pipeline.Result, _ func(...string)) {
		c := &r.Conversation
		name := strings.Clone(csvout.Text(c.Name))
		for rank, m := range r.Moments(window, top) {
			strongest := c.Turns[m.First+floats.MaxIdx(r.Signal[m.First:m.Last+1])]
			rows = append(rows, &row{shownMoment{whole: m.Last-m.First+1 == window, score: m.Score}, []string{
				name, strconv.Itoa(rank + 1), strconv.Itoa(m.First + 1), strconv.Itoa(m.Last + 1),
				csvout.Seconds(c.Turns[m.First].Start), csvout.Seconds(EndOf(c, m.Last)), csvout.Number(m.Score),
				"", strings.Clone(csvout.Text(c.Speakers[strongest.Speaker])), csvout.Text(words.Shorten(strongest.Text, quoteRunes)),
			}})
		}
	})
	table.last = func() {
		for rank, r := range slices.SortedStableFunc(slices.Values(rows), func(a, b *row) int { return a.compare(b.shownMoment) }) {
			r.cells[corpusRank] = strconv.Itoa(rank + 1)
		}
		for _, r := range rows {
			table.write(r.cells...)
		}
		rows = nil
	}
	return table
}

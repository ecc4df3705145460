package step

import (
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// A Run is the rows that make one turn: from one, up to but not with another.
type Run struct{ From, To int }

// Runs cuts rows, given by their speakers, where the speaker changes, or with apart, after each.
func Runs(speakers []int, apart bool) []Run {
	all := make([]Run, 0, len(speakers))
	for i, speaker := range speakers {
		if i == 0 || apart || speaker != speakers[i-1] {
			all = append(all, Run{From: i})
		}
		all[len(all)-1].To = i + 1
	}
	return all
}

// MergeVectors gives each run the mean direction of its vectors.
func MergeVectors(vectors [][]float32, runs []Run) [][]float32 {
	return joinRuns(vectors, runs, meanDirection)
}

// MergeColumns gives each run a list of its cells' values.
func MergeColumns(columns []rows.Column, runs []Run) []rows.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		columns[i].Cells = joinRuns(column.Cells, runs, joinCells)
	}
	return columns
}

func joinRuns[T any](items []T, runs []Run, join func([]T) T) []T {
	if items == nil {
		return nil
	}
	joined := make([]T, len(runs))
	for i, run := range runs {
		joined[i] = join(items[run.From:run.To])
	}
	return joined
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

// joinCells lists the different values of a merged turn's rows.
func joinCells(cells []string) string {
	if len(cells) == 1 {
		return cells[0]
	}
	var values []string
	for _, cell := range cells {
		if cell != "" && !slices.Contains(values[max(len(values)-64, 0):], cell) {
			values = append(values, cell)
		}
	}
	return strings.Join(values, "; ")
}

package judge

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/judge/logistic"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// A trace has a question's answers, and a few log-odds, for each turn. It is all that the regressions of a few weights need.
type trace struct {
	parallel.Site
	strips []*strip // one for each part
	rows   int      // the turns that have an answer, on all ranks
	rate   float64  // of yes
}

// A strip is the turns of some conversations, end to end.
type strip struct {
	first   int   // the number of its first conversation
	starts  []int // of each, and then the end
	answers []float32
	columns [][]float32
	kept    *spill.Kept
}

// unanswered is the answer of a turn that has no label for the question.
const unanswered = -1

func (s *strip) keep(file *spill.File) (err error) {
	arrays := []spill.Array{spill.Of(&s.answers)}
	for j := range s.columns {
		arrays = append(arrays, spill.Of(&s.columns[j]))
	}
	s.kept, err = file.Keep(arrays...)
	return err
}

func (t *trace) withStrip(i int, use func(*strip)) error {
	return t.strips[i].kept.With(func() error {
		use(t.strips[i])
		return nil
	})
}

// total adds up, over the strips of all ranks, what visit adds to sums.
func (t *trace) total(size int, visit func(s *strip, sums []float64)) ([]float64, error) {
	return t.Total(len(t.strips), size, func(i int, sums []float64) error { return t.withStrip(i, func(s *strip) { visit(s, sums) }) })
}

// A rowWriter is told that a turn of a strip has the log-odds offset + features . weights. It passes over one that has no answer.
type rowWriter func(turn int, features []float64, offset float64)

// refine moves a few weights from their prior means to their most probable values.
func (t *trace) refine(ctx context.Context, weights, spreads []float64, write func(s *strip, row rowWriter)) error {
	task := logistic.Task{Site: t.Site, Width: len(weights), Problems: 1, Rows: t.rows, Blocks: len(t.strips)}
	task.Block = func(i int) (*logistic.Block, error) {
		var dense, offsets, targets []float32
		err := t.withStrip(i, func(s *strip) {
			dense, offsets, targets = make([]float32, 0, len(s.answers)*len(weights)), make([]float32, 0, len(s.answers)), make([]float32, 0, len(s.answers))
			write(s, func(turn int, features []float64, offset float64) {
				if s.answers[turn] == unanswered {
					return
				}
				offsets, targets = append(offsets, float32(offset+floats.Dot(weights, features))), append(targets, s.answers[turn])
				for j, x := range features {
					dense = append(dense, float32(spreads[j]*x))
				}
			})
		})
		return &logistic.Block{Dense: dense, Offsets: [][]float32{offsets}, Targets: [][]float32{targets}}, err
	}
	moves, err := logistic.Solve(ctx, task)
	for j := 0; err == nil && j < len(weights); j++ {
		weights[j] += spreads[j] * float64(moves[0][j])
	}
	return err
}

// columnMeans are over the answered turns. A column that the trace lacks has the mean 0.
func (t *trace) columnMeans(columns int) ([]float64, error) {
	means, err := t.total(columns, func(s *strip, sums []float64) {
		for j, column := range s.columns {
			for turn, answer := range s.answers {
				if answer != unanswered {
					sums[j] += float64(column[turn])
				}
			}
		}
	})
	floats.Scale(1/float64(max(t.rows, 1)), means)
	return means, err
}

// Package logistic fits many logistic regressions on the same rows at once.
//
// One optimiser, L-BFGS, steps them all together. Each of its steps asks for all their gradients in one pass over the rows,
// which is made in plain Go, by vector kernels, or by an XLA graph over rows that stay on the device.
// The rows come in blocks, which may wait on disk or lie with other ranks: the weights have the same bits.
package logistic

import (
	"context"
	"math"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// A Task is some problems on the same rows. Every weight has the prior N(0, 1), so scaling a column by s gives its feature the prior N(0, s²).
type Task struct {
	parallel.Site
	// Device is nil for the host.
	Device *device.Device
	// A row has Width dense features, and some of SparseWidth more. The search is quickest if the commonest of those come first.
	Width, SparseWidth int
	Problems           int
	// Thorough goes on until rounding stops it, so that backends can be compared closely.
	Thorough bool
	// Rows is about how many all the ranks have.
	Rows int
	// Block makes one of this rank's Blocks. It is called once for each, and for several at a time.
	Blocks int
	Block  func(i int) (*Block, error)
}

func (t *Task) features() int { return t.Width + t.SparseWidth }

// A Block is some rows.
type Block struct {
	Dense []float32
	// Row i's sparse features end at Ends[i]. That is nil if there are none.
	Ends    []int32
	Columns []uint16
	Values  []float32
	// In problem k, row i has the log-odds Offsets[k][i] + features . weights. Its answer is
	// Targets[k][i], from 0 to 1, or negative if the row is left out.
	Offsets, Targets [][]float32
}

func (b *Block) rows() int { return len(b.Targets[0]) }

func (b *Block) sparse(i int) (columns []uint16, values []float32) {
	if b.Ends == nil {
		return nil, nil
	}
	var start int32
	if i > 0 {
		start = b.Ends[i-1]
	}
	return b.Columns[start:b.Ends[i]], b.Values[start:b.Ends[i]]
}

// acrossLanes lays some problems out as [row][lane]. What is left out, or padding, becomes a certain no, which leaves no residual.
func (b *Block) acrossLanes(first, lanes, rows int) (offsets, targets []float32) {
	offsets, targets = make([]float32, rows*lanes), make([]float32, rows*lanes)
	for i := range rows {
		for lane := range lanes {
			if k := first + lane; k < len(b.Targets) && i < len(b.Targets[k]) && b.Targets[k][i] >= 0 {
				offsets[i*lanes+lane], targets[i*lanes+lane] = b.Offsets[k][i], b.Targets[k][i]
			} else {
				offsets[i*lanes+lane] = -1e30
			}
		}
	}
	return offsets, targets
}

// Solve returns each problem's most probable weights, the dense ones first. Every rank must call it.
func Solve(ctx context.Context, t Task) ([][]float32, error) {
	return solve(ctx, &t, fastestMethod(&t))
}

func solve(ctx context.Context, t *Task, m method) ([][]float32, error) {
	if t.Rows == 0 || t.Problems == 0 {
		return zeros(t.Problems, t.features()), nil
	}
	p, known, err := newPass(t, m)
	if err != nil {
		return nil, err
	}
	defer p.close()
	searches := make([]*search, t.Problems)
	parallel.Each(t.Problems, func(k int) { searches[k] = newSearch(known, k) })
	weights, gradients := make([][]float32, t.Problems), zeros(t.Problems, t.features())
	for {
		var open []int
		for k, s := range searches {
			if weights[k] = s.trial; s.trial != nil {
				open = append(open, k)
			}
		}
		if open == nil {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := p.gradients(gradients, weights); err != nil {
			return nil, err
		}
		if err := parallel.Try(len(open), func(i int) error { return searches[open[i]].advance(gradients[open[i]]) }); err != nil {
			return nil, err
		}
	}
	for k, s := range searches {
		weights[k] = s.weights
	}
	return weights, nil
}

func zeros(rows, columns int) [][]float32 {
	all := make([][]float32, rows)
	for i := range all {
		all[i] = vector(columns)
	}
	return all
}

// vector starts on a 16-byte boundary, since gonum's float32 dot product sums in an order that depends on that.
func vector(n int) []float32 { return make([]float32, n, (n+3)&^3) }

// Sigmoid turns log-odds into a probability.
func Sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

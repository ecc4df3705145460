// Package logistic fits many logistic regressions on the same rows at once.
//
// One optimiser, L-BFGS, steps them all together. Each of its steps asks for all their gradients in one pass over the rows,
// which is made in plain Go, by vector kernels, or by an XLA graph over rows that stay on the device.
package logistic

import (
	"context"
	"errors"
	"math"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// A Design holds rows of features. Every weight has the prior N(0, 1), so scaling a column by s gives its feature the prior N(0, s²).
type Design struct {
	// Dense has Width numbers for each row.
	Dense []float32
	Width int
	// Sparse is nil, or has each row's features among SparseWidth more.
	Sparse      []Sparse
	SparseWidth int
}

// Sparse features are listed by their columns.
type Sparse struct {
	Columns []uint16
	Values  []float32
}

// NewDesign returns rows of zeros.
func NewDesign(rows, width int) *Design {
	return &Design{Dense: make([]float32, rows*width), Width: width}
}

// Row returns a row's dense features.
func (d *Design) Row(i int) []float32 { return d.Dense[i*d.Width:][:d.Width] }

func (d *Design) rows() int     { return len(d.Dense) / d.Width }
func (d *Design) features() int { return d.Width + d.SparseWidth }

func (d *Design) sparse(i int) Sparse {
	if d.Sparse == nil {
		return Sparse{}
	}
	return d.Sparse[i]
}

// Dot is a row's features times weights, of which the dense ones come first.
func (d *Design) Dot(weights []float32, i int) (sum float64) {
	for j, v := range d.Row(i) {
		sum += float64(v) * float64(weights[j])
	}
	s := d.sparse(i)
	for k, column := range s.Columns {
		sum += float64(s.Values[k]) * float64(weights[d.Width+int(column)])
	}
	return sum
}

// A Problem is one regression: row i has the log-odds Offset[i] + Dot, and the answer Target[i], from 0 to 1.
type Problem struct {
	Target, Offset []float64
	HeldOut        Span
}

// Span is the rows From to To-1.
type Span struct{ From, To int }

// Has reports whether row i is in the span.
func (s Span) Has(i int) bool { return s.From <= i && i < s.To }

// row returns its offset and target. One that is held out becomes a certain no, which leaves no residual.
func (p Problem) row(i int) (offset, target float64) {
	if p.HeldOut.Has(i) {
		return -1e30, 0
	}
	return p.Offset[i], p.Target[i]
}

// A pass goes over the rows once, and sets each problem's gradient of the log loss at its weights.
// It may pass over a problem whose weights are nil.
type pass interface {
	gradients(gradients, weights [][]float32) error
	close()
}

func newPass(on *device.Device, d *Design, problems []Problem) (pass, error) {
	switch set := kernels.Best(); {
	case on != nil && on.Name() != device.CPU && (set == nil || !graphs.Of(on).Optional):
		return newGraphPass(on, d, problems)
	case set != nil:
		return newKernelPass(set, d, problems), nil
	}
	return plainPass{d, problems}, nil
}

// Solve returns each problem's most probable weights. A nil device is the host.
func Solve(ctx context.Context, on *device.Device, d *Design, problems []Problem) ([][]float32, error) {
	if d.rows() == 0 || len(problems) == 0 {
		return zeros(len(problems), d.features()), nil
	}
	p, err := newPass(on, d, problems)
	if err != nil {
		return nil, err
	}
	defer p.close()
	return solve(ctx, p, d, problems)
}

func solve(ctx context.Context, p pass, d *Design, problems []Problem) ([][]float32, error) {
	searches, m := make([]*search, len(problems)), d.moments()
	parallel.Each(len(problems), func(k int) { searches[k] = newSearch(m, problems[k]) })
	weights, gradients := make([][]float32, len(problems)), zeros(len(problems), d.features())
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
		if err := errors.Join(ctx.Err(), p.gradients(gradients, weights)); err != nil {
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

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

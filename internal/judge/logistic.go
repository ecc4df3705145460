package judge

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// design is a logistic regression in which every weight has the prior N(0, 1); scaling a column
// by s gives its feature the prior N(0, s²). Row i has the log-odds
//
//	offset[i] + dense[i] . w[:width] + the sum of e.value w[width + e.column] over e in sparse[i]
type design struct {
	target, offset []float64
	// dense has rows of width numbers. Width is a multiple of 4: gonum's float32 dot product sums
	// in an order that depends on alignment.
	dense []float32
	width int
	// sparse lists, for each row, columns below sparseWidth. It may be nil.
	sparse      [][]entry
	sparseWidth int
}

type entry struct {
	column uint16
	value  float32
}

func newDesign(rows, columns int) *design {
	width := (columns + 3) &^ 3
	return &design{target: make([]float64, rows), offset: make([]float64, rows), dense: make([]float32, rows*width), width: width}
}

func (d *design) row(i int) []float32 { return d.dense[i*d.width:][:d.width] }

// weights holds a weight for each column, the dense ones rounded for the dot product.
type weights struct {
	dense  []float32
	sparse []float64
}

func (d *design) logOdds(w weights, i int) float64 {
	z := d.offset[i] + float64(blas32.Implementation().Sdot(d.width, d.row(i), 1, w.dense, 1))
	if d.sparse == nil {
		return z
	}
	for _, e := range d.sparse[i] {
		z += float64(e.value) * w.sparse[e.column]
	}
	return z
}

// span is the rows from..to-1.
type span struct{ from, to int }

func (s span) has(i int) bool { return s.from <= i && i < s.to }

// solve returns the most probable weights given all rows but those held out.
func (d *design) solve(ctx context.Context, heldOut span) (weights, error) {
	o := newObjective(d, heldOut)
	problem := optimize.Problem{
		Func: func(x []float64) float64 { o.evaluate(x); return o.loss },
		Grad: func(gradient, x []float64) { o.evaluate(x); copy(gradient, o.gradient) },
		Status: func() (optimize.Status, error) {
			return optimize.NotTerminated, ctx.Err()
		},
	}
	settings := &optimize.Settings{
		GradientThreshold: 1e-4,
		MajorIterations:   300,
		Converger:         &optimize.FunctionConverge{Relative: 1e-6, Iterations: 3},
	}
	// The loss is convex, so a line search can fail only where rounding hides all further gain.
	result, err := optimize.Minimize(problem, make([]float64, len(o.scale)), settings, &optimize.LBFGS{})
	if ctx.Err() != nil {
		return weights{}, ctx.Err()
	}
	if result == nil || math.IsNaN(result.F) || math.IsInf(result.F, 0) {
		return weights{}, fmt.Errorf("the evidence regression could not be fitted (%v); scale the vectors to about unit length", err)
	}
	o.evaluate(result.X)
	return o.weights, nil
}

// refine moves a few weights from their prior means to their most probable values. Row i has the log-odds offset + features . weights.
func refine(ctx context.Context, weights, spreads, target []float64, row func(i int) (features []float64, offset float64)) error {
	d := newDesign(len(target), len(weights))
	d.target = target
	for i := range target {
		features, offset := row(i)
		d.offset[i] = offset + floats.Dot(weights, features)
		for j, x := range features {
			d.row(i)[j] = float32(spreads[j] * x)
		}
	}
	w, err := d.solve(ctx, span{})
	for j := 0; err == nil && j < len(weights); j++ {
		weights[j] += spreads[j] * float64(w.dense[j])
	}
	return err
}

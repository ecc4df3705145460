package xla

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// adam is a whole ascent in one loop. Its gradient is the counts less those that the logits would give, less
// the decay. Its one input is rows of four: the state, three tables with rows for each class, and a schedule.
// What the host can work out is in there, since each further result would be one more kernel to compile.
func adam(rows, classes int) graphs.Program {
	return graphs.Program{Name: "adam", Variant: fmt.Sprint(rows, "_", classes), Build: func(in []*node) []*node {
		tablesRow, scheduleRow := 3*rows, 3*rows*(1+classes)
		steps := (in[0].Shape().Dim(0) - scheduleRow) * 4 / settings
		start := graph.Reshape(graph.Slice(in[0], graph.AxisRange(0, tablesRow)), 3, rows, 4)
		return graphs.Loop(constant(start, steps), in, []*node{start}, func(i *node, fixed, state []*node) []*node {
			tables := graph.Reshape(graph.Slice(fixed[0], graph.AxisRange(tablesRow, scheduleRow)), 3, classes, rows, 4)
			schedule := graph.Reshape(graph.Slice(fixed[0], graph.AxisRangeToEnd(scheduleRow)), steps, settings)
			return []*node{adamStep(state[0], at(tables, 0), at(tables, 1), at(tables, 2), graphs.At(schedule, i))}
		})
	}}
}

// adamStep updates a state, which is the logits, the gradient's mean and its mean square. Totals are the counts' row sums.
func adamStep(state, bias, counts, totals, schedule *node) *node {
	logits, mean, square := at(state, 0), at(state, 1), at(state, 2)
	setting := func(column int) *node { return at(schedule, column) }

	weights := graph.Exp(add(graph.ExpandAxes(logits, 0), bias))
	rowSums := graph.ExpandAxes(sumLeading(graph.TransposeAllAxes(weights, 2, 0, 1)), 2)
	gradient := sub(graph.ReduceSum(sub(counts, div(mul(weights, totals), rowSums)), 0), mul(setting(decay), logits))
	mean = spread(add(gradient, mul(setting(beta1), sub(mean, gradient))), state)
	square = spread(add(graph.Square(gradient), mul(setting(beta2), sub(square, graph.Square(gradient)))), state)
	step := div(mul(setting(fairRate), mean), add(graph.Sqrt(mul(square, setting(fairSquare))), setting(epsilon)))
	part := indexAlong(state, 0)
	return graph.Where(is(part, 0), add(state, step), graph.Where(is(part, 1), mean, square))
}

// The columns of a schedule, which has a row for each step.
const (
	decay = iota
	beta1
	beta2
	epsilon
	fairRate   // the rate, times the mean's bias correction
	fairSquare // the square's bias correction

	settings = 8 // two rows of four
	// Schedules are padded to a multiple of this with steps at a rate of 0, so that one loop of a known length serves.
	scheduleSteps = 50
)

func (e *xlaEngine) Ascend(_ context.Context, a *engine.Ascent) ([][4]float64, error) {
	counts := flatten(a.Counts...)
	input := slices.Concat(flatten(a.Logits), make([]float64, 2*4*len(a.Logits)), flatten(a.Bias...), counts)
	for row := range slices.Chunk(counts, 4) {
		total := floats.Sum(row)
		input = append(input, total, total, total, total)
	}
	for step := 1; step <= a.Steps || step == 1 || step%scheduleSteps != 1; step++ {
		row := [settings]float64{epsilon: 1}
		if n := float64(step); step <= a.Steps {
			row = [settings]float64{a.Decay, a.Beta1, a.Beta2, a.Epsilon, a.Rate / (1 - math.Pow(a.Beta1, n)), 1 / (1 - math.Pow(a.Beta2, n))}
		}
		input = append(input, row[:]...)
	}
	logits := make([][4]float64, len(a.Logits))
	return logits, e.whileOpen(func() error {
		return e.runner.Within(0, func(r *graphs.Runner) {
			out := graphs.View[float64](r, r.Run(adam(len(a.Logits), len(a.Counts)), graphs.Put(r, input, len(input)/4, 4))[0])
			for row := range logits {
				logits[row] = [4]float64(out[4*row:])
			}
		})
	})
}

func flatten(tables ...[][4]float64) (flat []float64) {
	for _, rows := range tables {
		for _, row := range rows {
			flat = append(flat, row[:]...)
		}
	}
	return flat
}

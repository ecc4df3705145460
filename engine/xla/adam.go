package xla

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// adam is a whole ascent in one loop. Its gradient is the counts less those that the logits would give, less
// the decay. Its one input is rows of four: the logits, each class's bias, each class's counts, and a schedule.
// Each scalar that it computed would be one more kernel to compile, so it reads them all from the schedule.
func adam(rows, classes int) graphs.Program {
	return graphs.Program{Name: "adam", Variant: fmt.Sprint(rows, "_", classes), Build: func(in []*node) []*node {
		scheduleRow := rows * (1 + 2*classes)
		steps := (in[0].Shape().Dim(0) - scheduleRow) * 4 / settings
		logits := graph.Slice(in[0], graph.AxisRange(0, rows))
		zeros := graph.ZerosLike(logits)
		return graphs.Loop(constant(logits, steps), in, []*node{logits, zeros, zeros}, func(i *node, fixed, state []*node) []*node {
			tables := graph.Reshape(graph.Slice(fixed[0], graph.AxisRange(rows, scheduleRow)), 2, classes, rows, 4)
			schedule := graph.Reshape(graph.Slice(fixed[0], graph.AxisRangeToEnd(scheduleRow)), steps, settings)
			return adamStep(state[0], state[1], state[2], at(tables, 0), at(tables, 1), graphs.At(schedule, i))
		})[:1]
	}}
}

func adamStep(logits, mean, square, bias, counts, schedule *node) []*node {
	setting := func(column int) *node { return at(schedule, column) }
	rowSum := func(x *node) *node { return graph.ExpandAxes(sumLeading(graph.TransposeAllAxes(x, 2, 0, 1)), 2) }

	weights := graph.Exp(add(graph.ExpandAxes(logits, 0), bias))
	expected := div(mul(weights, rowSum(counts)), rowSum(weights))
	gradient := sub(graph.ReduceSum(sub(counts, expected), 0), mul(setting(decay), logits))
	mean = add(gradient, mul(setting(beta1), sub(mean, gradient)))
	square = add(graph.Square(gradient), mul(setting(beta2), sub(square, graph.Square(gradient))))
	step := div(mul(setting(fairRate), mean), add(graph.Sqrt(mul(square, setting(fairSquare))), setting(epsilon)))
	return []*node{add(logits, step), mean, square}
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
	input := slices.Concat(flatten(a.Logits), flatten(a.Bias...), flatten(a.Counts...))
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

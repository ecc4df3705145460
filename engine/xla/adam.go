package xla

import (
	"context"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/engine"
)

// adam is a whole ascent in one loop. Its gradient is the counts less those that
// the logits would give, less the decay. Each scalar that it computed would be
// one more kernel to compile, so it reads them all from a row of its schedule.
var adam = kernel{"adam", func(in []*node) []*node {
	steps, logits, zeros := in[0], in[1], in[2]
	return repeat(steps, []*node{logits, zeros, zeros}, in[3:], func(i *node, state, fixed []*node) []*node {
		logits, bias, counts, schedule := state[0], fixed[0], fixed[1], fixed[2]
		setting := func(column int) *node {
			return graph.BroadcastToDims(graph.DynamicSlice(schedule, []*node{i, constant(i, column)}, []int{1, 1}), logits.Shape().Dimensions...)
		}
		rowSum := func(x *node) *node { return graph.ExpandAxes(sumLeading(graph.TransposeAllAxes(x, 2, 0, 1)), 2) }

		weights := graph.Exp(add(graph.ExpandAxes(logits, 0), bias))
		expected := div(mul(weights, rowSum(counts)), rowSum(weights))
		gradient := sub(graph.ReduceSum(sub(counts, expected), 0), mul(setting(decay), logits))
		mean := add(gradient, mul(setting(beta1), sub(state[1], gradient)))
		square := add(graph.Square(gradient), mul(setting(beta2), sub(state[2], graph.Square(gradient))))
		step := div(mul(setting(fairRate), mean), add(graph.Sqrt(mul(square, setting(fairSquare))), setting(epsilon)))
		return []*node{add(logits, step), mean, square}
	})[:1]
}}

// The columns of a schedule, which has a row for each step.
const (
	decay = iota
	beta1
	beta2
	epsilon
	fairRate   // the rate, times the mean's bias correction
	fairSquare // the square's bias correction
	settings

	scheduleRows = 64 // schedules are padded to a multiple of this, so as to share a shape
)

func (e *xlaEngine) Ascend(_ context.Context, a *engine.Ascent) ([][4]float64, error) {
	var schedule []float64
	steps := (a.Steps/scheduleRows + 1) * scheduleRows
	for step := 1.0; step <= float64(steps); step++ {
		schedule = append(schedule, a.Decay, a.Beta1, a.Beta2, a.Epsilon, a.Rate/(1-math.Pow(a.Beta1, step)), 1/(1-math.Pow(a.Beta2, step)))
	}
	logits := make([][4]float64, len(a.Logits))
	return logits, e.within(0, func(s *scope) {
		classes, rows := len(a.Counts), len(a.Logits)
		out := s.get(s.run(adam,
			put(s, []int32{int32(a.Steps)}),
			put(s, flatten(a.Logits), rows, 4),
			put(s, make([]float64, rows*4), rows, 4),
			put(s, flatten(a.Bias...), classes, rows, 4),
			put(s, flatten(a.Counts...), classes, rows, 4),
			put(s, schedule, steps, settings),
		)[0])
		for r := range logits {
			logits[r] = [4]float64(out[4*r:])
		}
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

package xla

import (
	"context"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/engine"
)

// adam is a whole ascent in one loop. Its gradient is the counts less those
// that the logits would give, less the decay.
var adam = kernel{"adam", func(in []*node) []*node {
	logits, steps := in[0], in[1]
	zeros := graph.ZerosLike(logits)
	return repeat(steps, []*node{logits, zeros, zeros}, in[2:], func(i *node, state, fixed []*node) []*node {
		logits, bias, counts := state[0], fixed[0], fixed[1]
		rate, beta1, beta2, epsilon, decay := at(fixed[2], 0), at(fixed[2], 1), at(fixed[2], 2), at(fixed[2], 3), at(fixed[2], 4)

		weights := graph.Exp(add(graph.ExpandAxes(logits, 0), bias))
		scale := div(graph.ReduceSum(counts, 2), graph.ReduceSum(weights, 2))
		gradient := sub(graph.ReduceSum(sub(counts, mul(graph.ExpandAxes(scale, 2), weights)), 0), mul(decay, logits))

		step := graph.OnePlus(graph.ConvertDType(i, dtypes.Float64))
		average := func(beta, old, value *node) (next, unbiased *node) {
			next = add(mul(beta, old), mul(graph.OneMinus(beta), value))
			return next, div(next, graph.OneMinus(graph.Pow(beta, step)))
		}
		mean, fairMean := average(beta1, state[1], gradient)
		square, fairSquare := average(beta2, state[2], mul(gradient, gradient))
		return []*node{add(logits, div(mul(rate, fairMean), add(graph.Sqrt(fairSquare), epsilon))), mean, square}
	})[:1]
}}

func (e *xlaEngine) Ascend(_ context.Context, a *engine.Ascent) ([][4]float64, error) {
	logits := make([][4]float64, len(a.Logits))
	return logits, e.within(0, func(s *scope) {
		classes, rows := len(a.Counts), len(a.Logits)
		out := s.get(s.run(adam,
			put(s, flatten(a.Logits), rows, 4),
			put(s, []int32{int32(a.Steps)}),
			put(s, flatten(a.Bias...), classes, rows, 4),
			put(s, flatten(a.Counts...), classes, rows, 4),
			put(s, []float64{a.Rate, a.Beta1, a.Beta2, a.Epsilon, a.Decay}, 5),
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

package net

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// GRU is one recurrent layer, a maximum over the tokens and a linear head. With a = xW + b and
// c = hU + d each cut in three, a step is
//
//	r = σ(a₁ + c₁)   z = σ(a₂ + c₂)   n = tanh(a₃ + r c₃)   h' = n + z (h - n)
//
// Its weights are one group: W, U, b, d, the head and the head's bias.
type GRU struct{ Inputs, Units int }

// Shapes implements Body.
func (m GRU) Shapes() [][][]int {
	gates := 3 * m.Units
	return [][][]int{{{m.Inputs, gates}, {m.Units, gates}, {gates}, {gates}, {m.Units}, {1}}}
}

// Width implements Body.
func (m GRU) Width() int { return m.Inputs }

// Longest implements Body.
func (GRU) Longest() int { return 2048 }

// Start returns random weights that predict about mean.
func (m GRU) Start(mean float32, random *rand.Rand) Weights {
	var group []Array
	bound := 1 / math.Sqrt(float64(m.Units))
	for _, dims := range m.Shapes()[0][:4] {
		array := NewArray(dims...)
		for i := range array.Data {
			array.Data[i] = float32(bound * (2*random.Float64() - 1))
		}
		group = append(group, array)
	}
	return Weights{append(group, newHead(m.Units, mean, random)...)}
}

func (GRU) grid() grid { return grid{shortestRow: 16, timeMajor: true, passTokens: 4096} }

func (GRU) forward(run *graphs.Runner, weights [][]*tensor, x *tensor, b *batch, record bool) (*tensor, backward) {
	inputs := slices.Concat(weights[0], []*tensor{x, b.position, b.steps})
	outputs := run.Run(graphs.Program{Name: "scorer_gru", Build: func(in []*node) []*node { return gruForward(run, in) }}, append(inputs, b.last)...)
	predictions, tape := outputs[0], outputs[1:]
	if !record {
		run.Free(tape...)
		return predictions, nil
	}
	return predictions, func(dPredictions *tensor, learn func(int, []*tensor)) *tensor {
		defer run.Free(tape...)
		gradients := run.Run(backwardProgram("gru", func(in []*node) []*node { return gruBackward(run, in) }, learn != nil),
			slices.Concat(inputs, []*tensor{b.owner, dPredictions}, tape)...)
		if learn != nil {
			learn(0, gradients[1:])
		}
		return gradients[0]
	}
}

// backwardProgram wraps a function that returns the input's gradient and then the weights'.
// Saliency needs only the first, which is half the work.
func backwardProgram(name string, build func([]*node) []*node, weights bool) graphs.Program {
	if weights {
		return graphs.Program{Name: "scorer_backward", Variant: name, Build: build}
	}
	return graphs.Program{Name: "scorer_saliency", Variant: name, Build: func(in []*node) []*node { return build(in)[:1] }}
}

// gates returns r, z, n and c₃ for matrices a and c.
func gates(a, c *node) (r, z, n, c3 *node) {
	units := a.Shape().Dim(1) / 3
	third := func(x *node, i int) *node {
		return graph.Slice(x, graph.AxisRange(), graph.AxisRange(i*units, (i+1)*units))
	}
	r = graph.Logistic(graph.Add(third(a, 0), third(c, 0)))
	z = graph.Logistic(graph.Add(third(a, 1), third(c, 1)))
	c3 = third(c, 2)
	return r, z, graph.Tanh(graph.Add(third(a, 2), graph.Mul(r, c3))), c3
}

// carried is 0 where an answer starts, and so the state is reset, and 1 elsewhere: [time, rows, 1].
func carried(position *node) *node {
	return graph.InsertAxes(graph.MinScalar(graph.ConvertDType(position, dtypes.Float32), 1), -1)
}

// loopSteps stops a CPU at the end of the fullest row. A GPU goes on through the padding, which
// changes nothing, since a loop of unknown length would wait for the host at each step.
func loopSteps(run *graphs.Runner, position, fullestRow *node) *node {
	if run.GPUGeometry {
		return graph.Const(position.Graph(), int32(position.Shape().Dim(0)))
	}
	return fullestRow
}

func zeros(g *graph.Graph, dims ...int) *node {
	return graph.Zeros(g, shapes.Make(dtypes.Float32, dims...))
}

// gruForward returns the predictions, then for the backward pass: a, hU, the state before each
// step, the pooled state and the position at which each of its units peaked.
func gruForward(run *graphs.Runner, in []*node) []*node {
	w, u, b, d, head, headBias := in[0], in[1], in[2], in[3], in[4], in[5]
	x, position, steps, last := in[6], in[7], loopSteps(run, in[7], in[8]), in[9]
	g, units := x.Graph(), u.Shape().Dim(0)
	length, rows := position.Shape().Dim(0), position.Shape().Dim(1)

	a := graph.Reshape(graph.Add(contract(x, 1, w, 0), graph.InsertAxes(b, 0)), length, rows, 3*units)
	place := graph.InsertAxes(graph.ConvertDType(position, dtypes.Float32), -1)
	now, ever := zeros(g, rows, units), zeros(g, length, rows, units)
	state := graphs.Loop(steps,
		[]*node{a, u, graph.InsertAxes(d, 0), carried(position), place},
		[]*node{now, now, now, zeros(g, length, rows, 3*units), ever, ever, ever},
		func(t *node, fixed, state []*node) []*node {
			a, u, d, carry, place := fixed[0], fixed[1], fixed[2], graphs.At(fixed[3], t), graphs.At(fixed[4], t)
			before, peak, peakPlace := graph.Mul(state[0], carry), state[1], state[2]
			hu := contract(before, 1, u, 0)
			_, z, n, _ := gates(graphs.At(a, t), graph.Add(hu, d))
			h := graph.Add(n, graph.Mul(z, graph.Sub(before, n)))

			starts := graph.BroadcastToDims(graph.Equal(carry, graph.Const(g, float32(0))), rows, units)
			rises := graph.LogicalOr(starts, graph.GreaterThan(h, peak))
			peak = graph.Where(rises, h, peak)
			peakPlace = graph.Where(rises, graph.BroadcastToDims(place, rows, units), peakPlace)
			return []*node{h, peak, peakPlace,
				graphs.SetAt(state[3], t, hu), graphs.SetAt(state[4], t, before),
				graphs.SetAt(state[5], t, peak), graphs.SetAt(state[6], t, peakPlace)}
		})
	pooled, peakPlace := graph.Gather(matrix(state[5]), last), graph.Gather(matrix(state[6]), last)
	return []*node{applyHead(pooled, head, headBias), a, state[3], state[4], pooled, peakPlace}
}

// gruBackward returns the gradients for x and for the weights. Only the recurrence
//
//	dh = (dh' J) Uᵀ + dh' z,   J = ∂h'/∂c
//
// is inside the loop; J and the weights' gradients are computed for all steps at once.
func gruBackward(run *graphs.Runner, in []*node) []*node {
	w, u, d, head := in[0], in[1], in[3], in[4]
	x, position, steps, owner, dPredictions := in[6], in[7], loopSteps(run, in[7], in[8]), in[9], in[10]
	a, hu, before, pooled, peakPlace := matrix(in[11]), matrix(in[12]), matrix(in[13]), in[14], in[15]
	g, units := x.Graph(), u.Shape().Dim(0)
	length, rows := position.Shape().Dim(0), position.Shape().Dim(1)

	dPooled, dHead, dHeadBias := headGradients(dPredictions, pooled, head)
	owner = graph.Reshape(owner, -1, 1)
	real := graph.ConvertDType(graph.GreaterOrEqual(owner, graph.ZerosLike(owner)), dtypes.Float32)
	owner = graph.MaxScalar(owner, 0)
	place := graph.ConvertDType(graph.Reshape(position, -1, 1), dtypes.Float32)
	peaks := graph.ConvertDType(graph.Equal(graph.Gather(peakPlace, owner), place), dtypes.Float32)
	fromPooling := graph.Mul(graph.Mul(peaks, real), graph.Gather(dPooled, owner))

	r, z, n, c3 := gates(a, graph.Add(hu, graph.InsertAxes(d, 0)))
	viaN := graph.Mul(graph.OneMinus(z), graph.OneMinus(graph.Square(n)))
	viaZ := graph.Mul(graph.Sub(before, n), graph.Mul(z, graph.OneMinus(z)))
	viaR := graph.Mul(graph.Mul(viaN, c3), graph.Mul(r, graph.OneMinus(r)))
	byC := graph.Concatenate([]*node{viaR, viaZ, graph.Mul(viaN, r)}, 1)
	byA := graph.Concatenate([]*node{viaR, viaZ, viaN}, 1)
	chain := func(dh, by *node) *node {
		return graph.Reshape(graph.Mul(graph.InsertAxes(dh, 1), graph.Reshape(by, -1, 3, units)), -1, 3*units)
	}

	inTime := func(x *node) *node { return graph.Reshape(x, length, rows, -1) }
	state := graphs.Loop(steps,
		[]*node{graph.AddScalar(steps, -1), inTime(fromPooling), inTime(byC), inTime(z), carried(position), u},
		[]*node{zeros(g, rows, units), zeros(g, length, rows, units)},
		func(i *node, fixed, state []*node) []*node {
			t := graph.Sub(fixed[0], i)
			fromPooling, byC := graphs.At(fixed[1], t), graphs.At(fixed[2], t)
			z, carry, u := graphs.At(fixed[3], t), graphs.At(fixed[4], t), fixed[5]
			dh := graph.Add(state[0], fromPooling)
			dBefore := graph.Add(contract(chain(dh, byC), 1, u, 1), graph.Mul(dh, z))
			return []*node{graph.Mul(dBefore, carry), graphs.SetAt(state[1], t, dh)}
		})
	da, dc := chain(matrix(state[1]), byA), chain(matrix(state[1]), byC)
	return []*node{contract(da, 1, w, 1), contract(x, 0, da, 0), contract(before, 0, dc, 0),
		graph.ReduceSum(da, 0), graph.ReduceSum(dc, 0), dHead, dHeadBias}
}

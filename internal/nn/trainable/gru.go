package trainable

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// GRU is one recurrent layer and a maximum over the tokens. With a = xW + b and
// c = hU + d each cut in three, a step is
//
//	r = σ(a₁ + c₁)   z = σ(a₂ + c₂)   n = tanh(a₃ + r c₃)   h' = n + z (h - n)
//
// Its weights are one group: W, U, b and d. It has no dropout.
type GRU struct{ Inputs, Units int }

func (m GRU) shapes() [][][]int {
	gates := 3 * m.Units
	return [][][]int{{{m.Inputs, gates}, {m.Units, gates}, {gates}, {gates}}}
}

// Width implements Body.
func (m GRU) Width() int { return m.Inputs }

// Longest implements Body.
func (GRU) Longest() int { return 2048 }

// Random returns weights to start from.
func (m GRU) Random(random *rand.Rand) Weights {
	var group []Array
	bound := 1 / math.Sqrt(float64(m.Units))
	for _, dims := range m.shapes()[0] {
		array := NewArray(dims...)
		for i := range array.Data {
			array.Data[i] = float32(bound * (2*random.Float64() - 1))
		}
		group = append(group, array)
	}
	return Weights{group}
}

func (GRU) grid() grid { return grid{shortestRow: 16, timeMajor: true, passTokens: 4096} }

func (m GRU) features() int { return m.Units }

func (GRU) forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, stage.Backward) {
	run, arguments := p.Run, slices.Concat(weights[0], []*tensor{x, p.position, p.steps})
	results := run.Run(graphs.Program{Name: "trainable_gru", Build: func(in []*node) []*node { return gruForward(run, in) }}, append(arguments, p.last)...)
	pooled, tape := results[0], results[1:]
	if !p.Record {
		run.Free(tape...)
		return pooled, nil
	}
	return pooled, func(d *tensor) *tensor {
		defer run.Free(append(tape, d)...)
		return p.Back("gru", 0, slices.Concat(arguments, []*tensor{p.owner, d}, tape), func(in []*node) []*node { return gruBackward(run, in) })
	}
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

// gruForward returns the pooled state, then for the backward pass: a, hU, the state before each
// step, and the position at which each unit peaked.
func gruForward(run *graphs.Runner, in inputs) []*node {
	w, u, b, d, x, position := in.next(), in.next(), in.next(), in.next(), in.next(), in.next()
	steps, last := loopSteps(run, position, in.next()), in.next()
	g, units := x.Graph(), u.Shape().Dim(0)
	length, rows := position.Shape().Dim(0), position.Shape().Dim(1)

	a := graph.Reshape(graph.Add(contract(x, 1, w, 0), graph.InsertAxes(b, 0)), length, rows, 3*units)
	place := graph.InsertAxes(graph.ConvertDType(position, dtypes.Float32), -1)
	now, ever := zeros(g, rows, units), zeros(g, length, rows, units)
	final := inputs(graphs.Loop(steps,
		[]*node{a, u, graph.InsertAxes(d, 0), carried(position), place},
		[]*node{now, now, now, zeros(g, length, rows, 3*units), ever, ever, ever},
		func(t *node, constants, variables []*node) []*node {
			fixed, state := inputs(constants), inputs(variables)
			a, u, d, carry, place := fixed.next(), fixed.next(), fixed.next(), graphs.At(fixed.next(), t), graphs.At(fixed.next(), t)
			before, peak, peakPlace := graph.Mul(state.next(), carry), state.next(), state.next()
			hu := contract(before, 1, u, 0)
			_, z, n, _ := gates(graphs.At(a, t), graph.Add(hu, d))
			h := graph.Add(n, graph.Mul(z, graph.Sub(before, n)))

			starts := graph.BroadcastToDims(graph.Equal(carry, graph.Const(g, float32(0))), rows, units)
			rises := graph.LogicalOr(starts, graph.GreaterThan(h, peak))
			peak = graph.Where(rises, h, peak)
			peakPlace = graph.Where(rises, graph.BroadcastToDims(place, rows, units), peakPlace)
			keep := func(value *node) *node { return graphs.SetAt(state.next(), t, value) }
			return []*node{h, peak, peakPlace, keep(hu), keep(before), keep(peak), keep(peakPlace)}
		})[3:])
	hu, before, peaks, peakPlaces := final.next(), final.next(), final.next(), final.next()
	return []*node{graph.Gather(matrix(peaks), last), a, hu, before, graph.Gather(matrix(peakPlaces), last)}
}

// gruBackward returns the gradients for x and for the weights. They are derived by hand, since GoMLX
// passes no gradient through a loop. Only the recurrence
//
//	dh = (dh' J) Uᵀ + dh' z,   J = ∂h'/∂c
//
// is inside the loop; J and the weights' gradients are computed for all steps at once.
func gruBackward(run *graphs.Runner, in inputs) []*node {
	w, u, _, d, x, position := in.next(), in.next(), in.next(), in.next(), in.next(), in.next()
	steps, owner, dPooled := loopSteps(run, position, in.next()), in.next(), in.next()
	a, hu, before, peakPlace := matrix(in.next()), matrix(in.next()), matrix(in.next()), in.next()
	g, units := x.Graph(), u.Shape().Dim(0)
	length, rows := position.Shape().Dim(0), position.Shape().Dim(1)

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
	dh := graphs.Loop(steps,
		[]*node{graph.AddScalar(steps, -1), inTime(fromPooling), inTime(byC), inTime(z), carried(position), u},
		[]*node{zeros(g, rows, units), zeros(g, length, rows, units)},
		func(i *node, constants, state []*node) []*node {
			fixed, fromNext, all := inputs(constants), state[0], state[1]
			t := graph.Sub(fixed.next(), i)
			now := func() *node { return graphs.At(fixed.next(), t) }
			fromPooling, byC, z, carry, u := now(), now(), now(), now(), fixed.next()
			dh := graph.Add(fromNext, fromPooling)
			dBefore := graph.Add(contract(chain(dh, byC), 1, u, 1), graph.Mul(dh, z))
			return []*node{graph.Mul(dBefore, carry), graphs.SetAt(all, t, dh)}
		})[1]
	da, dc := chain(matrix(dh), byA), chain(matrix(dh), byC)
	return []*node{contract(da, 1, w, 1), contract(x, 0, da, 0), contract(before, 0, dc, 0),
		graph.ReduceSum(da, 0), graph.ReduceSum(dc, 0)}
}

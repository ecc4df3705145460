package xla

import (
	"context"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// evaluate returns a form's value at each row of a tile. The form's rows are Square, Linear and the constant.
var evaluate = graphs.Program{Name: "evaluate", Build: func(in []*node) []*node {
	z, form := in[0], in[1]
	width := z.Shape().Dim(1)
	square, linear, constant := graph.Slice(form, graph.AxisRange(0, width)), at(form, width), at(form, width+1, 0)
	terms := mul(add(contract(z, 1, square, 0), graph.ExpandAxes(linear, 0)), z)
	return []*node{add(wide(contract(terms, 1, graph.OnesLike(linear), 0)), wide(constant))}
}}

// weighRows returns a tile's sum of w z z', with that of w z as one more row. w is the chosen row of the weights.
var weighRows = graphs.Program{Name: "weigh_rows", Build: func(in []*node) []*node {
	z, weights := in[0], graphs.At(in[1], in[2])
	weighted := mul(z, graph.ExpandAxes(weights, 1))
	return []*node{graph.Concatenate([]*node{sumOverTurns(weighted, z, 0), sumOverTurns(graph.ExpandAxes(weights, 1), z, 0)}, 0)}
}}

// sumOverTurns multiplies two matrices over their turns, which are on the given axis, in their precision.
// It takes many turns in strips, which it adds in float64: float32 would lose digits in a long sum, and a GPU would give it few cores.
func sumOverTurns(a, b *node, axis int) *node {
	const strip = 4096
	turns := a.Shape().Dim(axis)
	if turns < 8*strip || turns%strip != 0 {
		return contract(a, axis, b, axis)
	}
	inStrips := func(x *node) *node {
		return graph.Reshape(x, slices.Replace(slices.Clone(x.Shape().Dimensions), axis, axis+1, turns/strip, strip)...)
	}
	strips := graph.DotGeneral(inStrips(a), []int{axis + 1}, []int{axis}, inStrips(b), []int{axis + 1}, []int{axis})
	return graph.ConvertDType(graph.ReduceSum(wide(strips), 0), a.DType())
}

func (b *batch) Observe(ctx context.Context, f engine.Form) error {
	return b.each(ctx, func(w *worker) func(*block) {
		form := w.putForm(f)
		return func(k *block) { w.observe(k, form) }
	})
}

func (w *worker) putForm(f engine.Form) *array {
	width := w.frame.Width()
	return w.putFactor(slices.Concat(f.Square, f.Linear, []float64{f.Constant}), width+2, width)
}

func (w *worker) observe(k *block, form *array) {
	w.Free(k.evidence...)
	k.evidence = nil
	for _, z := range w.features(k) {
		k.evidence = append(k.evidence, w.Keep(w.Run(evaluate, z, form)[0]))
	}
}

func (b *batch) Moments(ctx context.Context, weights []float64) (*engine.Moments, error) {
	return b.moments(ctx, floats.Sum(weights), func(w *worker, k *block, m *engine.Moments) {
		if own := b.ofBlock(k, weights, 0, k.used); floats.Max(own) > 0 {
			uploaded := w.putFactor(own, 2*b.blockTurns/b.tileTurns, b.tileTurns)
			w.addMoments(m, k, uploaded, 0)
			w.Free(uploaded)
		}
	})
}

func (b *batch) SpeakerMoments(ctx context.Context, state int) (*engine.Moments, error) {
	if state != engine.T0 && state != engine.T1 || !b.updated {
		return nil, errors.New("the speakers' moments are those of T0 or T1 after an update")
	}
	weight := b.reasoning
	if state == engine.T0 {
		weight = float64(b.first[len(b.conversations)]-len(b.conversations)) - weight
	}
	return b.moments(ctx, weight, func(w *worker, k *block, m *engine.Moments) {
		w.addMoments(m, k, k.weights, (state-engine.T0)*b.blockTurns/b.tileTurns)
	})
}

// moments adds the blocks' sums in a fixed order.
func (b *batch) moments(ctx context.Context, weight float64, add func(*worker, *block, *engine.Moments)) (*engine.Moments, error) {
	parts := make([]*engine.Moments, len(b.workers))
	err := b.each(ctx, func(w *worker) func(*block) {
		parts[w.index] = engine.NewMoments(b.frame.Width())
		return func(k *block) { add(w, k, parts[w.index]) }
	})
	if err != nil {
		return nil, err
	}
	total := engine.NewMoments(b.frame.Width())
	for _, m := range parts {
		total.Add(m)
	}
	total.Weight = weight
	return total, nil
}

// addMoments weighs a block's tiles by the rows of weights from the given one.
func (w *worker) addMoments(m *engine.Moments, k *block, weights *array, row int) {
	for i, z := range w.features(k) {
		out := w.Run(weighRows, z, weights, w.number(row+i))[0]
		if w.double {
			accumulate(m, graphs.View[float64](w.Runner, out))
		} else {
			accumulate(m, graphs.View[float32](w.Runner, out))
		}
		w.Free(out)
	}
}

func accumulate[F float32 | float64](m *engine.Moments, rows []F) {
	for i, v := range rows[:len(m.Square)] {
		m.Square[i] += float64(v)
	}
	for i, v := range rows[len(m.Square):] {
		m.Sum[i] += float64(v)
	}
}

package xla

import (
	"math/bits"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// messages is forward-backward over a two-state chain of steps x lanes turns,
// given each turn's weights as [from, to, step, lane]. It returns, as the odds of
// state 1, the forward message before each turn and the backward message after it.
//
// A turn whose two rows are equal forgets all that came before, and so starts a
// new chain. The very first turn must be one. That lets the block be read as a
// ring, whose product from any lane round to itself has rank one: it is the
// backward message times the forward message at that lane's start.
//
// The loops take 2 steps + log2(lanes) iterations, however long a chain is.
func messages(weights *node) (forward, backward *node) {
	g := weights.Graph()
	steps, lanes := weights.Shape().Dimensions[2], weights.Shape().Dimensions[3]
	count := func(n int) *node { return graph.Const(g, int32(n)) }
	stepAt := func(weights, i *node) *node { return window(weights, 2, i, 1) }

	identity := graph.BroadcastToDims(graph.Reshape(graph.Const(g, []float64{1, 0, 0, 1}), 2, 2, 1, 1), 2, 2, 1, lanes)
	perLane := repeat(count(steps), []*node{identity}, []*node{weights}, func(i *node, state, fixed []*node) []*node {
		return []*node{chain(state[0], stepAt(fixed[0], i), total(state[0]))}
	})[0]

	ring := repeat(count(bits.Len(uint(lanes))-1), []*node{perLane, count(1)}, nil, func(_ *node, state, _ []*node) []*node {
		span, length := state[0], state[1]
		next := rotate(span, length)
		return []*node{chain(span, next, mul(total(span), total(next))), add(length, length)}
	})[0]
	following := rotate(ring, count(1))
	first := div(add(at(ring, 0, 1), at(ring, 1, 1)), add(at(ring, 0, 0), at(ring, 1, 0)))
	last := div(sumLeading(at(following, 1)), sumLeading(at(following, 0)))

	state := []*node{first, last, graph.BroadcastToDims(first, steps, lanes), graph.BroadcastToDims(last, steps, lanes)}
	state = repeat(count(steps), state, []*node{weights}, func(i *node, state, fixed []*node) []*node {
		mirror := sub(count(steps-1), i)
		ahead, behind := stepAt(fixed[0], i), stepAt(fixed[0], mirror)
		return []*node{
			div(weigh(at(ahead, 0, 1), at(ahead, 1, 1), state[0]), weigh(at(ahead, 0, 0), at(ahead, 1, 0), state[0])),
			div(weigh(at(behind, 1, 0), at(behind, 1, 1), state[1]), weigh(at(behind, 0, 0), at(behind, 0, 1), state[1])),
			graph.DynamicUpdateSlice(state[2], state[0], corner(state[2], 0, i)),
			graph.DynamicUpdateSlice(state[3], state[1], corner(state[3], 0, mirror)),
		}
	})
	return state[2], state[3]
}

// weigh returns the product of (w0, w1) with (1, odds).
func weigh(w0, w1, odds *node) *node { return add(w0, mul(w1, odds)) }

func total(squares *node) *node { return sumLeading(sumLeading(squares)) }

// chain returns the 2 x 2 products a b / scale, over the two leading axes.
func chain(a, b, scale *node) *node {
	through := func(k int) *node {
		return mul(graph.Slice(a, graph.AxisRange(), graph.AxisElem(k)), graph.Slice(b, graph.AxisElem(k)))
	}
	return div(add(through(0), through(1)), graph.ExpandLeftToRank(scale, a.Rank()))
}

// rotate gives each lane the value of the lane n places on, round the ring.
func rotate(x, n *node) *node {
	axis := x.Rank() - 1
	return window(graph.Concatenate([]*node{x, x}, axis), axis, n, x.Shape().Dimensions[axis])
}

// smooth returns a chain's pair posteriors, shaped like its weights, and the
// factor that each turn adds to the total weight of its paths.
func smooth(weights *node) (pairs, growth *node) {
	forward, backward := messages(weights)
	dimensions := weights.Shape().Dimensions
	expand := func(odds *node, axis int) *node {
		return graph.Where(is(indexAlong(weights, axis), 1), spread(odds, dimensions...), graph.OnesLike(weights))
	}
	to0, to1 := weigh(at(weights, 0, 0), at(weights, 1, 0), forward), weigh(at(weights, 0, 1), at(weights, 1, 1), forward)
	paths := mul(mul(expand(forward, 0), weights), expand(backward, 1))
	return div(paths, spread(weigh(to0, to1, backward), dimensions...)), div(add(to0, to1), graph.OnePlus(forward))
}

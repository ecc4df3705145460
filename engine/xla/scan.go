package xla

import (
	"math/bits"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// The scan joins turns in fours, three times over, and is left with lanes of 64 turns.
const (
	radix    = 4
	levels   = 3
	laneSize = radix * radix * radix
)

// turnAxes returns the given dimensions followed by those of a block of n turns.
func turnAxes(n int, leading ...int) []int {
	return slices.Concat(leading, slices.Repeat([]int{radix}, levels), []int{n / laneSize})
}

// place returns where a turn stands in a block of n. Its last digits in base 4
// come first, so that each level of the scan reads whole quarters of its array.
func place(turn, n int) (index int) {
	for range levels {
		n /= radix
		index, turn = index+turn%radix*n, turn/radix
	}
	return index + turn
}

// placed takes a number for each turn from their own order to their places, and inOrder takes them back.
func placed(x *node) *node {
	return graph.TransposeAllAxes(graph.Reshape(x, -1, radix, radix, radix), 3, 2, 1, 0)
}

func inOrder(x *node) *node { return graph.Reshape(graph.TransposeAllAxes(x, 3, 2, 1, 0), -1) }

// messages is forward-backward over a two-state chain whose turns' weights are
// [from, to, turn]. It returns [2, turn]: as the odds of state 1, the forward
// message before each turn and the backward message after it.
//
// A turn whose two rows are equal forgets all that came before, and so starts a
// new chain. The very first turn must be one. No loop runs over the turns, so
// the kernels launched grow only with the logarithm of their number.
func messages(weights *node, double doubling) *node {
	if weights.Rank() == 3 {
		return ringMessages(weights, double)
	}
	var q [radix]*node
	for i := range q {
		q[i] = graph.Squeeze(graph.SliceAxis(weights, 2, graph.AxisElem(i)), 2)
	}
	scale := mul(mul(total(q[0]), total(q[1])), mul(total(q[2]), total(q[3])))
	outer := messages(rescale(product(product(q[0], q[1]), product(q[2], q[3])), scale), double)

	// Both directions walk in from their end of the four turns, and stop at their own.
	// A division at each step would keep XLA from fusing the walk into one kernel.
	one := graph.BroadcastToDims(graph.ExpandAxes(outer, 1), weights.Shape().Dimensions[1:]...)
	zero := graph.OnesLike(one)
	forward, turn := is(indexAlong(one, 0), 0), indexAlong(one, 1)
	distance := graph.Where(forward, turn, sub(constant(turn, radix-1), turn))
	for i := range radix - 1 {
		w := func(from, to int) *node {
			return graph.Where(forward, spread(at(q[i], from, to), one), spread(at(q[radix-1-i], to, from), one))
		}
		walks := graph.GreaterThan(distance, constant(turn, i))
		zero, one = graph.Where(walks, add(mul(zero, w(0, 0)), mul(one, w(1, 0))), zero),
			graph.Where(walks, add(mul(zero, w(0, 1)), mul(one, w(1, 1))), one)
	}
	return div(one, zero)
}

// ringMessages reads the lanes as a ring, and finds by doubling a product from each
// lane that goes at least once round. That passes the first turn, so it has rank
// one: the backward message where it starts times the forward message where it ends.
func ringMessages(lanes *node, double doubling) *node {
	n := lanes.Shape().Dim(2)
	doublings := bits.Len(uint(n - 1))
	ring := double(lanes, doublings)
	before, after := rotate(ring, constant(ring, 2*n-1<<doublings)), rotate(ring, constant(ring, 1))
	both := func(state int) *node {
		like := at(ring, 0)
		forward, backward := add(at(before, 0, state), at(before, 1, state)), sumLeading(at(after, state))
		return graph.Where(is(indexAlong(like, 0), 0), spread(forward, like), spread(backward, like))
	}
	return div(both(1), both(0))
}

// A doubling replaces each lane with the product of 2^times lanes from it.
type doubling func(lanes *node, times int) *node

// looped compiles one step, and unrolled is for use inside a loop.
func looped(lanes *node, times int) *node {
	return graphs.Loop(constant(lanes, times), nil, []*node{lanes}, func(i *node, _, state []*node) []*node {
		return []*node{doubleSpan(state[0], graph.BitwiseShiftLeft(constant(i, 1), i))}
	})[0]
}

func unrolled(lanes *node, times int) *node {
	for i := range times {
		lanes = doubleSpan(lanes, constant(lanes, 1<<i))
	}
	return lanes
}

func doubleSpan(span, length *node) *node {
	next := rotate(span, length)
	return rescale(product(span, next), mul(total(span), total(next)))
}

// rotate gives each lane the value of the lane n places on, round the ring.
func rotate(x, n *node) *node {
	zero := constant(n, 0)
	return graph.DynamicSlice(graph.Concatenate([]*node{x, x}, 2), []*node{zero, zero, n}, x.Shape().Dimensions)
}

// weigh returns the product of (w0, w1) with (1, odds).
func weigh(w0, w1, odds *node) *node { return add(w0, mul(w1, odds)) }

func total(squares *node) *node { return sumLeading(sumLeading(squares)) }

func rescale(squares, scale *node) *node { return div(squares, spread(scale, squares)) }

// product multiplies 2 x 2 matrices, which stand on the two leading axes.
func product(a, b *node) *node {
	through := func(k int) *node {
		return mul(graph.SliceAxis(a, 1, graph.AxisElem(k)), graph.SliceAxis(b, 0, graph.AxisElem(k)))
	}
	return add(through(0), through(1))
}

// smooth returns a chain's pair posteriors, shaped like its weights, and the
// factor that each turn adds to the total weight of its paths.
func smooth(weights *node, double doubling) (pairs, growth *node) {
	odds := messages(weights, double)
	forward, backward := at(odds, 0), at(odds, 1)
	along := func(axis int, odds *node) *node {
		return graph.Where(is(indexAlong(weights, axis), 1), spread(odds, weights), graph.OnesLike(weights))
	}
	to0, to1 := weigh(at(weights, 0, 0), at(weights, 1, 0), forward), weigh(at(weights, 0, 1), at(weights, 1, 1), forward)
	paths := mul(mul(along(0, forward), weights), along(1, backward))
	return rescale(paths, weigh(to0, to1, backward)), div(add(to0, to1), graph.OnePlus(forward))
}

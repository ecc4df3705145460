package xla

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

type node = graph.Node

// Short names keep the formulas readable.
var (
	add = graph.Add
	sub = graph.Sub
	mul = graph.Mul
	div = graph.Div
)

// at returns x[i][j]..., without those leading axes.
func at(x *node, indices ...int) *node {
	ranges := make([]graph.SliceAxisSpec, len(indices))
	for axis, i := range indices {
		ranges[axis] = graph.AxisElem(i)
	}
	return graph.Reshape(graph.Slice(x, ranges...), x.Shape().Dimensions[len(indices):]...)
}

// corner returns the indices of x[0]...[0][i][0]..., with i on the given axis.
func corner(x *node, axis int, i *node) []*node {
	starts := slices.Repeat([]*node{graph.Const(i.Graph(), int32(0))}, x.Rank())
	starts[axis] = i
	return starts
}

// window returns n entries of x along an axis, from a computed start.
func window(x *node, axis int, start *node, n int) *node {
	sizes := slices.Clone(x.Shape().Dimensions)
	sizes[axis] = n
	return graph.DynamicSlice(x, corner(x, axis, start), sizes)
}

// spread repeats x over new leading axes until it has the given dimensions.
func spread(x *node, dimensions ...int) *node {
	return graph.BroadcastToDims(graph.ExpandLeftToRank(x, len(dimensions)), dimensions...)
}

// sumLeading adds up x's first axis, which is short. Unlike a reduction, plain
// additions fuse with their neighbours and may stand inside a loop.
func sumLeading(x *node) *node {
	sum := at(x, 0)
	for i := 1; i < x.Shape().Dimensions[0]; i++ {
		sum = add(sum, at(x, i))
	}
	return sum
}

// contract multiplies two matrices over the given axis of each.
func contract(a *node, axisA int, b *node, axisB int) *node {
	return graph.DotGeneral(a, []int{axisA}, nil, b, []int{axisB}, nil)
}

// repeat runs state = body(i, state, fixed) for i from 0 to n-1 in one loop on the
// device. The body may use no node but those that it is given.
func repeat(n *node, state, fixed []*node, body func(i *node, state, fixed []*node) []*node) []*node {
	g := n.Graph()
	all := slices.Concat([]*node{graph.Const(g, int32(0)), n}, state, fixed)
	signature := make([]shapes.Shape, len(all))
	for i, x := range all {
		signature[i] = x.Shape()
	}
	end := 2 + len(state)
	more := graph.NewClosure(g, func(g *graph.Graph) []*node {
		in := parameters(g, "state", signature)
		return []*node{graph.LessThan(in[0], in[1])}
	})
	step := graph.NewClosure(g, func(g *graph.Graph) []*node {
		in := parameters(g, "state", signature)
		next := add(in[0], graph.Const(g, int32(1)))
		return slices.Concat([]*node{next, in[1]}, body(in[0], in[2:end], in[end:]), in[end:])
	})
	return graph.While(more, step, all...)[2:end]
}

// indexAlong returns, in x's dimensions, each entry's index on the given axis.
func indexAlong(x *node, axis int) *node {
	return graph.Iota(x.Graph(), shapes.Make(dtypes.Int32, x.Shape().Dimensions...), axis)
}

func is(x *node, value int) *node { return graph.Equal(x, graph.Const(x.Graph(), int32(value))) }

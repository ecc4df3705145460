package xla

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

type (
	node  = graph.Node
	array = graphs.Array
)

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

// constant returns an integer in the graph that x belongs to.
func constant(x *node, value int) *node { return graph.Const(x.Graph(), int32(value)) }

// spread repeats x over new leading axes until it has like's dimensions.
func spread(x, like *node) *node {
	return graph.BroadcastToDims(graph.ExpandLeftToRank(x, like.Rank()), like.Shape().Dimensions...)
}

// sumLeading adds up x's first axis, which is short. Unlike a reduction, plain
// additions fuse with their neighbours.
func sumLeading(x *node) *node {
	sum := at(x, 0)
	for i := 1; i < x.Shape().Dimensions[0]; i++ {
		sum = add(sum, at(x, i))
	}
	return sum
}

func wide(x *node) *node { return graph.ConvertDType(x, dtypes.Float64) }

// contract multiplies two matrices over the given axis of each.
func contract(a *node, axisA int, b *node, axisB int) *node {
	return graph.DotGeneral(a, []int{axisA}, nil, b, []int{axisB}, nil)
}

// indexAlong returns, in x's dimensions, each entry's index on the given axis.
func indexAlong(x *node, axis int) *node {
	return graph.Iota(x.Graph(), shapes.Make(dtypes.Int32, x.Shape().Dimensions...), axis)
}

func is(x *node, value int) *node { return graph.Equal(x, constant(x, value)) }

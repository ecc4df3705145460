package trainable

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// inputs hands out a program's inputs in order.
type inputs []*node

func (in *inputs) next() *node { return in.take(1)[0] }

func (in *inputs) take(n int) (first []*node) {
	first, *in = (*in)[:n], (*in)[n:]
	return first
}

// contract multiplies two matrices, summing over the given axis of each.
func contract(a *node, aAxis int, b *node, bAxis int) *node {
	return graph.DotGeneral(a, []int{aAxis}, nil, b, []int{bAxis}, nil)
}

// gather takes rows [n, 1] of a table. On a GPU its gradient is a product, since a scatter there
// adds repeated rows in no fixed order.
func gather(run *graphs.Runner, table, rows *node) *node {
	if !run.GPUGeometry {
		return graph.Gather(table, rows)
	}
	var upstream *node
	table = graph.IdentityWithCustomGradient(table, func(table, _ *node) *node {
		return contract(graph.OneHot(graph.Reshape(rows, -1), table.Shape().Dim(0), upstream.DType()), 0, upstream, 0)
	})
	return graph.IdentityWithCustomGradient(graph.Gather(table, rows), func(_, d *node) *node {
		upstream = d
		return d
	})
}

// matrix flattens all axes but the last.
func matrix(x *node) *node { return graph.Reshape(x, -1, x.Shape().Dim(-1)) }

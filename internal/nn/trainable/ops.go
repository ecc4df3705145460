package trainable

import "github.com/gomlx/gomlx/pkg/core/graph"

// inputs hands out a program's inputs in order.
type inputs []*node

func (in *inputs) next() (first *node) {
	first, *in = (*in)[0], (*in)[1:]
	return first
}

// contract multiplies two matrices, summing over the given axis of each.
func contract(a *node, aAxis int, b *node, bAxis int) *node {
	return graph.DotGeneral(a, []int{aAxis}, nil, b, []int{bAxis}, nil)
}

// matrix flattens all axes but the last.
func matrix(x *node) *node { return graph.Reshape(x, -1, x.Shape().Dim(-1)) }

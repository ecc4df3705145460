// Package net holds the two networks that score answers, their training and their saliency.
//
// A network maps a sequence of word vectors to one number. Its backward pass is derived by hand:
// GoMLX passes no gradient through a loop, and differentiates a matrix product as a broadcast and a sum.
// Everything is float32 on every backend. Failures are panics, to be caught by graphs.Guard.
package net

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

type (
	node   = graph.Node
	tensor = graphs.Array
)

// Array is a row-major array on the host.
type Array struct {
	Dims []int
	Data []float32
}

// NewArray returns an array of zeros.
func NewArray(dims ...int) Array {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return Array{dims, make([]float32, size)}
}

// Row returns a row of a matrix, without copying.
func (a Array) Row(i int) []float32 { return a.Data[i*a.Dims[1]:][:a.Dims[1]] }

// Weights are a body's arrays, in groups whose gradients become known together.
type Weights [][]Array

// Body is a network without its table of word vectors: GRU or Transformer.
type Body interface {
	// Shapes gives the dimensions of each array of the body's Weights.
	Shapes() [][][]int
	// Width is the length of a word vector.
	Width() int
	// Longest is the most tokens that an answer may have.
	Longest() int

	grid() grid
	// forward returns the batch's predictions [slots], given a word vector for each cell.
	// With record it also returns the backward pass, which must then be called, once.
	forward(run *graphs.Runner, weights [][]*tensor, x *tensor, b *batch, record bool) (*tensor, backward)
}

// backward turns a gradient for the predictions into one for the word vectors. Unless it is nil,
// learn takes over each group's gradients, once the pass has no more use for that group's weights.
type backward func(dPredictions *tensor, learn func(group int, gradients []*tensor)) (dx *tensor)

// newHead returns a linear head that starts close to the mean target.
func newHead(width int, mean float32, random *rand.Rand) []Array {
	head := NewArray(width)
	for i := range head.Data {
		head.Data[i] = float32(0.02 * random.NormFloat64())
	}
	return []Array{head, {Dims: []int{1}, Data: []float32{mean}}}
}

func applyHead(features, head, bias *node) *node {
	return graph.Add(graph.ReduceSum(graph.Mul(features, graph.InsertAxes(head, 0)), 1), bias)
}

// headGradients returns the gradients of applyHead for its three arguments.
func headGradients(dPredictions, features, head *node) (dFeatures, dHead, dBias *node) {
	d := graph.InsertAxes(dPredictions, -1)
	return graph.Mul(d, graph.InsertAxes(head, 0)), graph.ReduceSum(graph.Mul(d, features), 0), graph.ReduceSum(d, 0)
}

// contract multiplies two matrices, summing over the given axis of each.
func contract(a *node, aAxis int, b *node, bAxis int) *node {
	return graph.DotGeneral(a, []int{aAxis}, nil, b, []int{bAxis}, nil)
}

// gatherBackward returns the table's gradient, given that of the rows [n, 1] that were taken from it.
// On a GPU it is a product, since a scatter there adds repeated rows in no fixed order.
func gatherBackward(run *graphs.Runner, table, rows, d *node) *node {
	if !run.GPUGeometry {
		return graph.ScatterSum(graph.ZerosLike(table), rows, d, false, false)
	}
	return contract(graph.OneHot(graph.Reshape(rows, -1), table.Shape().Dim(0), d.DType()), 0, d, 0)
}

// matrix flattens all axes but the last.
func matrix(x *node) *node { return graph.Reshape(x, -1, x.Shape().Dim(-1)) }

func upload(run *graphs.Runner, weights Weights) [][]*tensor {
	groups := make([][]*tensor, len(weights))
	for i, group := range weights {
		for _, array := range group {
			groups[i] = append(groups[i], graphs.Put(run, array.Data, array.Dims...))
		}
	}
	return groups
}

func free(run *graphs.Runner, groups [][]*tensor) {
	for _, group := range groups {
		run.Free(group...)
	}
}

// Package trainable trains a network that maps a sequence of word vectors to a few numbers, applies it,
// and shares its outputs out among the words. Any body takes any head.
//
// Everything is float32 on every backend. Failures are panics, to be caught by graphs.Guard.
package trainable

import (
	"math/rand/v2"
	"slices"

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

// Weights are arrays in groups, whose gradients become known together.
type Weights [][]Array

// A Body turns a text's word vectors into one vector of features: GRU, Transformer or Marked.
type Body interface {
	// Width is the length of a word vector.
	Width() int
	// Longest is the most tokens that a text may have.
	Longest() int

	shapes() [][][]int
	features() int
	grid() grid
	// forward returns the batch's features [slots, features], given a word vector for each cell.
	forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, backward)
}

// A Network lacks only its table of word vectors. Its weights are the body's groups, then the head's one.
type Network struct {
	Body
	Head Head
}

// Shapes gives the dimensions of each array of the network's Weights.
func (n Network) Shapes() [][][]int {
	return append(n.shapes(), [][]int{{n.features(), n.Head.Outputs()}, {n.Head.Outputs()}})
}

// Start shares a body's weights, and adds a head whose outputs all start near level.
func (n Network) Start(body Weights, level float32, random *rand.Rand) Weights {
	head, bias := NewArray(n.features(), n.Head.Outputs()), slices.Repeat([]float32{level}, n.Head.Outputs())
	for i := range head.Data {
		head.Data[i] = float32(0.02 * random.NormFloat64())
	}
	return append(slices.Clone(body), []Array{head, {[]int{len(bias)}, bias}})
}

// A pass takes one batch through a network.
type pass struct {
	run *graphs.Runner
	*batch
	record  bool       // the backward pass will be called, once
	dropout *rand.Rand // draws the masks; nil for none
	// learn takes over a group's gradients, once the pass has no more use for its weights. If it is nil
	// they are not computed, which halves the work.
	learn func(group int, gradients []*tensor)
}

// backward turns the gradient of an output into that of the input, and frees the first. It is nil unless the pass records.
type backward func(d *tensor) *tensor

// apply returns the outputs [slots, outputs].
func (n Network) apply(p *pass, weights [][]*tensor, x *tensor) (*tensor, backward) {
	features, throughBody := n.forward(p, weights, x)
	last := len(weights) - 1
	outputs, throughHead := p.call(linearHead, last, weights[last], features)
	if !p.record {
		p.run.Free(features)
		return outputs, nil
	}
	return outputs, func(d *tensor) *tensor {
		d = throughHead(d)
		p.run.Free(features)
		return throughBody(d)
	}
}

func upload(run *graphs.Runner, weights Weights) [][]*tensor {
	groups := make([][]*tensor, len(weights))
	for i, group := range weights {
		for _, array := range group {
			groups[i] = append(groups[i], graphs.Put(run, array.Data, array.Dims...))
		}
	}
	return groups
}

func download(run *graphs.Runner, groups [][]*tensor) Weights {
	weights := make(Weights, len(groups))
	for i, group := range groups {
		for _, array := range group {
			weights[i] = append(weights[i], Array{array.Dims(), graphs.Get[float32](run, array)})
		}
	}
	return weights
}

func free(run *graphs.Runner, groups [][]*tensor) {
	for _, group := range groups {
		run.Free(group...)
	}
}

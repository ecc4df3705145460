// Package trainable trains a network that maps a sequence of word vectors to a few numbers, applies it,
// and shares its outputs out among the words. Any body takes any head.
//
// Everything is float32 on every backend, unless a Tuner is asked otherwise. Failures are panics, to be caught by graphs.Guard.
package trainable

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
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
func NewArray(dims ...int) Array { return Array{dims, make([]float32, sizeOf(dims))} }

func sizeOf(dims []int) int {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return size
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
	forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, stage.Backward)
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

// A pass is a stage.Pass with its batch.
type pass struct {
	stage.Pass
	*batch
}

// tapeCells is the largest batch whose stages keep their products for the backward pass (0.3 MB a cell in bert-base).
// A pass that only predicts keeps them too, so as to share the others' programs.
var tapeCells = 2048

func newPass(b *batch, p stage.Pass) *pass {
	p.Taped = b.size() <= tapeCells
	return &pass{p, b}
}

// apply returns the outputs [slots, outputs].
func (n Network) apply(p *pass, weights [][]*tensor, x *tensor) (*tensor, stage.Backward) {
	features, back := n.forward(p, weights, x)
	last := len(weights) - 1
	return p.Then(features, back, stage.Step{Stage: linearHead, Weights: weights[last], Group: last})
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

// Package stage is the one runtime of networks on a GoMLX backend: it takes a batch forwards through a chain of
// small graphs, and back again to explain or to train.
//
// Failures are panics, to be caught by graphs.Guard.
package stage

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A Stage is a function that GoMLX differentiates in its weights and in X. It is compiled once for
// all the weights that it is called on, so a deep model compiles as fast as a shallow one.
type Stage struct {
	Name  string // within one runner, it must determine Graph
	Drops bool   // Graph calls Dropout
	Graph func(*Operands) *graph.Node
}

// A Step is a Stage with what to run it on.
type Step struct {
	Stage
	Weights []*graphs.Array
	Group   int             // names the weights to Pass.Learn
	Given   []*graphs.Array // facts about the batch, which get no gradient
}

// Operands are a stage's inputs. Their methods are the operations that differ from pass to pass.
type Operands struct {
	Weights []*graph.Node
	X       *graph.Node
	Given   []*graph.Node

	onGPU, halved bool
	random        *graph.Node   // the generator's state; nil for no dropout
	known         []*graph.Node // the products that the forward pass kept
	made          []*graph.Node
}

// Inline builds stages into a graph of the caller's, with no dropout. That compiles more slowly than a Pass, and runs in one call.
type Inline struct {
	OnGPU bool
	// Halved rounds the operands of each [Operands.Product] to bfloat16, on the way back too. The sums are float32.
	Halved bool
}

// Apply returns the stage's result.
func (i Inline) Apply(s Stage, weights []*graph.Node, x *graph.Node, given ...*graph.Node) *graph.Node {
	return s.Graph(&Operands{Weights: weights, X: x, Given: given, onGPU: i.OnGPU, halved: i.Halved})
}

// Product is [Product] for a layer's large matrices. A taped pass keeps its value for the way back.
func (o *Operands) Product(a, b *graph.Node) *graph.Node {
	var value *graph.Node
	if len(o.known) > 0 {
		value = o.known[len(o.made)]
	}
	result := product(a, b, false, o.halved, value)
	o.made = append(o.made, result)
	return result
}

// Dropout draws its masks from a generator's state, so the backward pass draws the same ones.
func (o *Operands) Dropout(x *graph.Node, rate float64) *graph.Node {
	if o.random == nil || rate == 0 {
		return x
	}
	var uniform *graph.Node
	o.random, uniform = graph.RandomUniform(o.random, x.Shape())
	kept := graph.ConvertDType(graph.GreaterOrEqual(uniform, graph.Scalar(x.Graph(), x.DType(), rate)), x.DType())
	return graph.Mul(x, graph.StopGradient(graph.DivScalar(kept, 1-rate)))
}

// Gather takes rows [n, 1] of a table. On a GPU its gradient is a product, since a scatter there
// adds repeated rows in no fixed order.
func (o *Operands) Gather(table, rows *graph.Node) *graph.Node {
	if !o.onGPU {
		return graph.Gather(table, rows)
	}
	var upstream *graph.Node
	table = graph.IdentityWithCustomGradient(table, func(table, _ *graph.Node) *graph.Node {
		chosen := graph.OneHot(graph.Reshape(rows, -1), table.Shape().Dim(0), upstream.DType())
		return graph.DotGeneral(chosen, []int{0}, nil, upstream, []int{0}, nil)
	})
	return graph.IdentityWithCustomGradient(graph.Gather(table, rows), func(_, d *graph.Node) *graph.Node {
		upstream = d
		return d
	})
}

package trainable

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// A stage is a function that GoMLX differentiates in its weights and in x. It is compiled once for
// all the groups that it is called on, so a deep model compiles as fast as a shallow one.
type stage struct {
	name  string
	drops bool // it calls Dropout
	graph func(operands) *node
}

type operands struct {
	weights []*node
	x       *node
	given   inputs // what else the caller passed
	bert.Hooks
}

// tapeCells is the largest batch whose stages keep their products for the backward pass
// (0.3 MB a cell in bert-base). A larger one computes them again, a stage at a time.
var tapeCells = 2048

// call runs a stage on one group of weights. The caller keeps x until the backward pass has used it.
func (p *pass) call(s stage, group int, weights []*tensor, x *tensor, given ...*tensor) (*tensor, backward) {
	var seed *tensor
	arguments := slices.Concat(weights, []*tensor{x}, given)
	if s.drops && p.dropout != nil {
		seed = graphs.Put(p.run, []uint64{p.dropout.Uint64(), p.dropout.Uint64(), p.dropout.Uint64()}, graph.RNGStateShape.Dimensions...)
		arguments = append(arguments, seed)
	}
	read := func(in *inputs) operands {
		o := operands{weights: in.take(len(weights)), x: in.next(), given: in.take(len(given))}
		if o.Dropout = bert.KeepAll; seed != nil {
			o.Dropout = dropout(in.next())
		}
		return o
	}
	forward := graphs.Program{Name: "trainable_forward", Variant: s.name, Build: func(nodes []*node) []*node {
		in, results := inputs(nodes), []*node{nil}
		o := read(&in)
		o.Product = func(x, w *node) *node {
			results = append(results, transformer.Product(x, w))
			return results[len(results)-1]
		}
		output := s.graph(o)
		results[0] = output
		return results
	}}
	results := p.run.Run(forward, arguments...)
	output, tape := results[0], results[1:]
	if !p.record {
		p.run.Free(append(tape, seed)...)
		return output, nil
	}
	forgotten := len(tape) > 0 && p.size() > tapeCells
	if forgotten {
		p.run.Free(tape...)
	}
	return output, func(d *tensor) *tensor {
		if forgotten {
			again := p.run.Run(forward, arguments...)
			p.run.Free(again[0])
			tape = again[1:]
		}
		defer p.run.Free(append(tape, seed, d)...)
		return p.back(s.name, group, slices.Concat(arguments, []*tensor{d}, tape), func(in inputs) []*node {
			o, d := read(&in), in.next()
			o.Product = func(x, w *node) *node { return transformer.KnownProduct(x, w, in.next()) }
			return graph.Gradient(graph.ReduceAllSum(graph.Mul(s.graph(o), d)), append([]*node{o.x}, o.weights...)...)
		})
	}
}

// back runs a graph that returns the gradient of x and then those of a group's weights, and returns the first.
func (p *pass) back(name string, group int, arguments []*tensor, build func(inputs) []*node) *tensor {
	if p.learn == nil {
		return p.run.Run(graphs.Program{Name: "trainable_saliency", Variant: name, Build: func(in []*node) []*node { return build(in)[:1] }}, arguments...)[0]
	}
	gradients := p.run.Run(graphs.Program{Name: "trainable_backward", Variant: name, Build: func(in []*node) []*node { return build(in) }}, arguments...)
	if len(gradients) > 1 {
		p.learn(group, gradients[1:])
	}
	return gradients[0]
}

// dropout draws its masks from a generator's state, so the backward pass draws the same ones.
func dropout(state *node) func(*node, float64) *node {
	return func(x *node, rate float64) *node {
		if rate == 0 {
			return x
		}
		var uniform *node
		state, uniform = graph.RandomUniform(state, x.Shape())
		kept := graph.ConvertDType(graph.GreaterOrEqual(uniform, graph.Scalar(x.Graph(), x.DType(), rate)), x.DType())
		return graph.Mul(x, graph.StopGradient(graph.DivScalar(kept, 1-rate)))
	}
}

package stage

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A Pass takes one batch through a network. With only Run it embeds, with Record it explains, and with Learn it trains.
type Pass struct {
	Run *graphs.Runner
	// Context, if it is set, stops the pass between stages.
	Context context.Context
	// Record says that the Backward will be called, once.
	Record bool
	// Taped makes each stage keep its products, which the way back otherwise computes again. It trades memory for time.
	Taped bool
	// Dropout draws the masks; nil for none.
	Dropout *rand.Rand
	// Learn takes over a group's gradients, once the pass has no more use for its weights. If it is nil
	// they are not computed, which halves the work.
	Learn func(group int, gradients []*graphs.Array)
}

// Backward turns the gradient of an output into that of the input, and frees the first. It is nil unless the pass records.
type Backward func(d *graphs.Array) *graphs.Array

// Through runs the steps in order. The caller frees the result and x, the latter not before the Backward has run.
func (p *Pass) Through(x *graphs.Array, steps ...Step) (*graphs.Array, Backward) {
	y, throughFirst := p.step(steps[0], x)
	if len(steps) == 1 {
		return y, throughFirst
	}
	return p.Then(y, throughFirst, steps[1:]...)
}

// Then goes on from an earlier result, which it frees, and joins the two ways back.
func (p *Pass) Then(x *graphs.Array, back Backward, steps ...Step) (*graphs.Array, Backward) {
	for _, s := range steps {
		input, earlier := x, back
		output, own := p.step(s, input)
		if x = output; !p.Record {
			p.Run.Free(input)
			continue
		}
		back = func(d *graphs.Array) *graphs.Array {
			d = own(d)
			p.Run.Free(input)
			return earlier(d)
		}
	}
	return x, back
}

func (p *Pass) step(s Step, x *graphs.Array) (*graphs.Array, Backward) {
	p.stopIfDone()
	var seed *graphs.Array
	arguments := slices.Concat(s.Weights, []*graphs.Array{x}, s.Given)
	if s.Drops && p.Dropout != nil {
		seed = graphs.Put(p.Run, []uint64{p.Dropout.Uint64(), p.Dropout.Uint64(), p.Dropout.Uint64()}, graph.RNGStateShape.Dimensions...)
		arguments = append(arguments, seed)
	}
	operands := func(in []*graph.Node) *Operands {
		n := len(s.Weights)
		o := &Operands{Weights: in[:n], X: in[n], Given: in[n+1:][:len(s.Given)], onGPU: p.Run.GPUGeometry}
		if seed != nil {
			o.random = in[len(arguments)-1]
		}
		return o
	}
	variant := s.Name
	if p.Taped {
		variant += "_taped"
	}
	results := p.Run.Run(graphs.Program{Name: "stage_forward", Variant: variant, Build: func(in []*graph.Node) []*graph.Node {
		o := operands(in)
		outputs := []*graph.Node{s.Graph(o)}
		if p.Taped {
			outputs = append(outputs, o.made...)
		}
		return outputs
	}}, arguments...)
	output, tape := results[0], results[1:]
	if !p.Record {
		p.Run.Free(append(tape, seed)...)
		return output, nil
	}
	return output, func(d *graphs.Array) *graphs.Array {
		defer p.Run.Free(append(tape, seed, d)...)
		return p.Back(s.Name, s.Group, slices.Concat(arguments, []*graphs.Array{d}, tape), func(in []*graph.Node) []*graph.Node {
			o, d := operands(in), in[len(arguments)]
			o.known = in[len(arguments)+1:]
			wanted := []*graph.Node{o.X}
			if p.Learn != nil {
				wanted = append(wanted, o.Weights...)
			}
			return graph.Gradient(graph.ReduceAllSum(graph.Mul(s.Graph(o), d)), wanted...)
		})
	}
}

// Back runs a graph that returns the gradient of x and then those of a group's weights, and returns the first.
// It is for a function whose gradients are derived by hand.
func (p *Pass) Back(name string, group int, arguments []*graphs.Array, build func([]*graph.Node) []*graph.Node) *graphs.Array {
	p.stopIfDone()
	if p.Learn == nil {
		ofX := func(in []*graph.Node) []*graph.Node { return build(in)[:1] }
		return p.Run.Run(graphs.Program{Name: "stage_saliency", Variant: name, Build: ofX}, arguments...)[0]
	}
	gradients := p.Run.Run(graphs.Program{Name: "stage_backward", Variant: name, Build: build}, arguments...)
	if len(gradients) > 1 {
		p.Learn(group, gradients[1:])
	}
	return gradients[0]
}

func (p *Pass) stopIfDone() {
	if p.Context != nil && p.Context.Err() != nil {
		panic(p.Context.Err())
	}
}

// Share is a token's gradient times its input.
func Share(gradient, input []float32) (share float64) {
	for i, v := range input {
		share += float64(gradient[i]) * float64(v)
	}
	return share
}

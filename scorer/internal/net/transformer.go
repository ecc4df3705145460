package net

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// Transformer is BERT with a linear head on [CLS]. Its groups of weights are the embeddings
// (positions, the first token type, the norm's gain and shift), each layer, and the head.
//
// One layer is compiled and then called for each, so compiling costs no more for a deep model.
type Transformer struct{ Config bert.Config }

// tapeCells is the largest batch whose layers keep their intermediate values for the backward
// pass (0.6 MB a cell in bert-base). A larger one computes them again, a layer at a time.
var tapeCells = 2048

// Shapes implements Body.
func (m Transformer) Shapes() [][][]int {
	h, inner := m.Config.Hidden, m.Config.Intermediate
	layer := slices.Repeat([][]int{{h}}, bert.LayerWeights)
	for _, square := range []int{bert.Query, bert.Key, bert.Value, bert.AttentionOut} {
		layer[square] = []int{h, h}
	}
	layer[bert.Up], layer[bert.UpBias], layer[bert.Down] = []int{h, inner}, []int{inner}, []int{inner, h}
	return slices.Concat(
		[][][]int{{{m.Config.Positions, h}, {h}, {h}, {h}}},
		slices.Repeat([][][]int{layer}, m.Config.Layers),
		[][][]int{{{h}, {1}}})
}

// Width implements Body.
func (m Transformer) Width() int { return m.Config.Hidden }

// Longest implements Body.
func (m Transformer) Longest() int { return m.Config.Positions }

// Start returns the pretrained groups, shared and not copied, with a head that predicts about mean.
func (m Transformer) Start(pretrained Weights, mean float32, random *rand.Rand) Weights {
	return append(slices.Clone(pretrained), newHead(m.Config.Hidden, mean, random))
}

func (Transformer) grid() grid { return grid{shortestRow: 32, passTokens: 1024} }

func (m Transformer) forward(run *graphs.Runner, weights [][]*tensor, x *tensor, b *batch, record bool) (*tensor, backward) {
	with := func(group int, more ...*tensor) []*tensor { return slices.Concat(weights[group], more) }
	layer := func(group int, input *tensor) (*tensor, []*tensor) {
		outputs := run.Run(graphs.Program{Name: "scorer_layer", Build: m.layerForward}, with(group, input, b.owner)...)
		return outputs[0], outputs[1:]
	}
	layers, head := m.Config.Layers, m.Config.Layers+1
	// hidden[i] is the output of group i.
	hidden := run.Run(graphs.Program{Name: "scorer_embed", Build: m.embedForward}, with(0, x, b.position)...)
	tapes := make([][]*tensor, 1+layers)
	for i := 1; i <= layers; i++ {
		output, tape := layer(i, hidden[i-1])
		hidden = append(hidden, output)
		if record && b.size() <= tapeCells {
			tapes[i] = tape
		} else {
			run.Free(tape...)
		}
	}
	predictions := run.Run(graphs.Program{Name: "scorer_head", Build: headForward}, with(head, hidden[layers], b.first)...)[0]
	if !record {
		run.Free(hidden...)
		return predictions, nil
	}

	return predictions, func(dPredictions *tensor, learn func(int, []*tensor)) *tensor {
		back := func(name string, build func([]*node) []*node, group int, inputs ...*tensor) *tensor {
			gradients := run.Run(backwardProgram(name, build, learn != nil), with(group, inputs...)...)
			if learn != nil {
				learn(group, gradients[1:])
			}
			return gradients[0]
		}
		d := back("head", func(in []*node) []*node { return headBackward(run, in) }, head, hidden[layers], b.first, dPredictions)
		for i := layers; i >= 1; i-- {
			if tapes[i] == nil {
				run.Free(hidden[i])
				hidden[i], tapes[i] = layer(i, hidden[i-1])
			}
			next := back("layer", m.layerBackward, i, append([]*tensor{hidden[i-1], b.owner, d}, tapes[i]...)...)
			run.Free(append(tapes[i], hidden[i], d)...)
			d = next
		}
		defer run.Free(hidden[0], d)
		return back("embed", func(in []*node) []*node { return m.embedBackward(run, in) }, 0, x, b.position, d)
	}
}

// embedSum adds position and type vectors to the word vectors, for inputs as in embedForward.
func embedSum(in []*node) *node {
	positions, tokenType, x, position := in[0], in[1], in[4], graph.Reshape(in[5], -1, 1)
	return graph.Add(graph.Add(x, graph.InsertAxes(tokenType, 0)), graph.Gather(positions, position))
}

func (m Transformer) embedForward(in []*node) []*node {
	return []*node{bert.Norm(m.Config, embedSum(in), in[2], in[3])}
}

func (m Transformer) embedBackward(run *graphs.Runner, in []*node) []*node {
	dx, dGain, dShift := m.normBackward(embedSum(in), in[2], in[6])
	dPositions := gatherBackward(run, in[0], graph.Reshape(in[5], -1, 1), dx)
	return []*node{dx, dPositions, graph.ReduceSum(dx, 0), dGain, dShift}
}

func headForward(in []*node) []*node {
	head, bias, hidden, first := in[0], in[1], in[2], in[3]
	return []*node{applyHead(graph.Gather(hidden, first), head, bias)}
}

func headBackward(run *graphs.Runner, in []*node) []*node {
	head, hidden, first, dPredictions := in[0], in[2], in[3], in[4]
	dFirst, dHead, dBias := headGradients(dPredictions, graph.Gather(hidden, first), head)
	return []*node{gatherBackward(run, hidden, first, dFirst), dHead, dBias}
}

// ReadBERT reads a checkpoint's word vectors, and all its other weights as Start takes them.
func ReadBERT(model *bert.Model) (body Transformer, words []float32, pretrained Weights, err error) {
	first := []weights.Stored{model.Words, model.Positions, model.Types, model.Gain, model.Shift}
	for _, stored := range append([][]weights.Stored{first}, model.Layers...) {
		tensors, err := weights.ReadAll(stored)
		if err != nil {
			return body, nil, nil, err
		}
		var group []Array
		for _, t := range tensors {
			group = append(group, Array(t))
		}
		pretrained = append(pretrained, group)
	}
	words, pretrained[0] = pretrained[0][0].Data, pretrained[0][1:]
	pretrained[0][1] = Array{[]int{model.Config.Hidden}, pretrained[0][1].Row(0)}
	return Transformer{model.Config}, words, pretrained, nil
}

package trainable

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// Transformer is BERT, whose features are its last layer's [CLS]. Its groups of weights are the embeddings
// (positions, the first token type, the norm's gain and shift) and each layer. Dropout has the rates of its Config.
type Transformer struct{ Config bert.Config }

func (m Transformer) shapes() [][][]int {
	h, inner := m.Config.Hidden, m.Config.Intermediate
	layer := slices.Repeat([][]int{{h}}, bert.LayerWeights)
	for _, square := range []int{bert.Query, bert.Key, bert.Value, bert.AttentionOut} {
		layer[square] = []int{h, h}
	}
	layer[bert.Up], layer[bert.UpBias], layer[bert.Down] = []int{h, inner}, []int{inner}, []int{inner, h}
	return slices.Concat(
		[][][]int{{{m.Config.Positions, h}, {h}, {h}, {h}}},
		slices.Repeat([][][]int{layer}, m.Config.Layers))
}

// Width implements Body.
func (m Transformer) Width() int { return m.Config.Hidden }

// Longest implements Body.
func (m Transformer) Longest() int { return m.Config.Positions }

func (m Transformer) features() int { return m.Config.Hidden }

func (Transformer) grid() grid { return grid{shortestRow: 32, passTokens: 1024} }

func (m Transformer) forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, backward) {
	first := stage{"pool", true, func(in operands) *node {
		return in.Dropout(gather(p.run, in.x, in.given.next()), m.Config.HiddenDropout)
	}}
	return m.pooled(p, weights, x, first, p.first)
}

// pooled runs the embeddings, the layers, and then pool with what it is to be given.
func (m Transformer) pooled(p *pass, weights [][]*tensor, x *tensor, pool stage, given *tensor) (*tensor, backward) {
	c := m.Config
	embed := stage{"embed", true, func(in operands) *node {
		positions, tokenType, gain, shift := in.weights[0], in.weights[1], in.weights[2], in.weights[3]
		position := gather(p.run, positions, graph.Reshape(in.given.next(), -1, 1))
		return in.Dropout(bert.Embed(c, in.x, position, tokenType, gain, shift), c.HiddenDropout)
	}}
	layer := stage{"layer", true, func(in operands) *node {
		cells := transformer.Layout{Text: in.given.next()}
		x := graph.Reshape(in.x, cells.Text.Shape().Dim(0), cells.Text.Shape().Dim(1), -1)
		return matrix(bert.Layer(c, in.weights, x, cells.Bias(0), in.Hooks))
	}}

	hidden, back := make([]*tensor, 1+c.Layers), make([]backward, 1+c.Layers) // by group
	hidden[0], back[0] = p.call(embed, 0, weights[0], x, p.position)
	for i := 1; i <= c.Layers; i++ {
		hidden[i], back[i] = p.call(layer, i, weights[i], hidden[i-1], p.owner)
	}
	features, unpool := p.call(pool, -1, nil, hidden[c.Layers], given)
	if !p.record {
		p.run.Free(hidden...)
		return features, nil
	}
	return features, func(d *tensor) *tensor {
		d = unpool(d)
		for i := c.Layers; i >= 0; i-- {
			p.run.Free(hidden[i])
			d = back[i](d)
		}
		return d
	}
}

// ReadBERT reads a checkpoint's word vectors, and all its other weights as Network.Start takes them.
func ReadBERT(model *bert.Model) (body Transformer, words []float32, pretrained Weights, err error) {
	table, err := model.Words.Read()
	if err == nil {
		pretrained, err = ReadLayers(model)
	}
	return Transformer{model.Config}, table.Data, pretrained, err
}

// ReadLayers is ReadBERT without the word vectors.
func ReadLayers(model *bert.Model) (pretrained Weights, err error) {
	first := []weights.Stored{model.Positions, model.Types, model.Gain, model.Shift}
	for _, stored := range append([][]weights.Stored{first}, model.Layers...) {
		tensors, err := weights.ReadAll(stored)
		if err != nil {
			return nil, err
		}
		var group []Array
		for _, t := range tensors {
			group = append(group, Array(t))
		}
		pretrained = append(pretrained, group)
	}
	pretrained[0][1] = Array{[]int{model.Config.Hidden}, pretrained[0][1].Row(0)}
	return pretrained, nil
}

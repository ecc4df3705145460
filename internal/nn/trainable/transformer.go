package trainable

import (
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// Transformer is BERT, whose features are its last layer's [CLS]. Its groups of weights and its rates of dropout are its Config's.
type Transformer struct{ Config bert.Config }

func (m Transformer) shapes() [][][]int { return m.Config.Shapes() }

// Width implements Body.
func (m Transformer) Width() int { return m.Config.Hidden }

// Longest implements Body.
func (m Transformer) Longest() int { return m.Config.Positions }

func (m Transformer) features() int { return m.Config.Hidden }

func (Transformer) grid() grid { return grid{shortestRow: 32, passTokens: 1024} }

func (m Transformer) forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, stage.Backward) {
	first := stage.Stage{Name: "first", Drops: true, Graph: func(in *stage.Operands) *node {
		return in.Dropout(in.Gather(in.X, in.Given[0]), m.Config.HiddenDropout)
	}}
	return p.Through(x, append(m.steps(p.batch, weights), stage.Step{Stage: first, Given: []*tensor{p.first}})...)
}

// steps take a batch's word vectors to the last layer's.
func (m Transformer) steps(b *batch, weights [][]*tensor) (steps []stage.Step) {
	for group, s := range m.Config.Stages() {
		steps = append(steps, stage.Step{Stage: s, Weights: weights[group], Group: group, Given: []*tensor{b.owner, b.position}})
	}
	return steps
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
	for _, stored := range model.Groups {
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
	return pretrained, nil
}

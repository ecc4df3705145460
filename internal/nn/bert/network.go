package bert

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// Network returns the steps from words to the last layer's tokens, ready for pooling.
func (m *Model) Network() transformer.Network {
	c := m.Config
	embeddings := &transformer.Block{Name: "bert_embeddings", Graph: func(w []*graph.Node, x *graph.Node, l transformer.Layout) *graph.Node {
		positions, types, gain, shift := w[0], w[1], w[2], w[3]
		return Embed(c, x, graph.Gather(positions, graph.InsertAxes(l.Position, -1)), graph.Slice(types, graph.AxisElem(0)), gain, shift)
	}}
	layer := &transformer.Block{Name: "bert_layer", Graph: func(w []*graph.Node, x *graph.Node, l transformer.Layout) *graph.Node {
		return Layer(c, w, x, l.Bias(0), Hooks{Product: transformer.Product, Dropout: KeepAll})
	}}
	steps := []transformer.Step{{Block: embeddings, Weights: []weights.Stored{m.Positions, m.Types, m.Gain, m.Shift}}}
	for _, w := range m.Layers {
		steps = append(steps, transformer.Step{Block: layer, Weights: w})
	}
	return transformer.Network{Words: m.Words, Hidden: c.Hidden, Steps: steps, Width: c.Hidden}
}

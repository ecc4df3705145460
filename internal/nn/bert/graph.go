package bert

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/nn"

	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// Stages is the graph that embeds, explains and trains: a stage for each group of weights, each given a
// [transformer.Layout]. It takes a word's vector for each of the layout's cells to the last layer's, in the same shape.
func (c Config) Stages() []stage.Stage {
	layer := stage.Stage{Name: "bert_layer", Drops: true, Graph: c.layer}
	return append([]stage.Stage{{Name: "bert_embeddings", Drops: true, Graph: c.embed}}, slices.Repeat([]stage.Stage{layer}, c.Layers)...)
}

// Network returns the stages on the checkpoint's weights, ready for pooling.
func (m *Model) Network() transformer.Network {
	n := transformer.Network{Words: m.Words, Hidden: m.Config.Hidden, Width: m.Config.Hidden}
	for group, s := range m.Config.Stages() {
		n.Steps = append(n.Steps, transformer.Step{Stage: s, Weights: m.Groups[group]})
	}
	return n
}

// embed adds to each word's vector that of its position and the one vector of its token type.
func (c Config) embed(in *stage.Operands) *graph.Node {
	w, x := in.Weights, in.X
	positions := in.Gather(w[Positions], graph.Reshape(transformer.LayoutOf(in).Position, -1, 1))
	x = graph.Add(graph.Add(x, graph.ExpandLeftToRank(w[TokenType], x.Rank())), graph.ReshapeWithShape(positions, x.Shape()))
	return in.Dropout(c.norm(x, w[EmbeddingGain], w[EmbeddingShift]), c.HiddenDropout)
}

func (c Config) layer(in *stage.Operands) *graph.Node {
	w, layout := in.Weights, transformer.LayoutOf(in)
	rows, length, size := layout.Text.Shape().Dim(0), layout.Text.Shape().Dim(1), c.Hidden/c.Heads
	linear := func(x *graph.Node, matrix int) *graph.Node {
		return graph.Add(in.Product(x, w[matrix]), graph.InsertAxes(w[matrix+1], 0))
	}
	heads := func(x *graph.Node) *graph.Node {
		return graph.Transpose(graph.Reshape(x, rows, length, c.Heads, size), 1, 2)
	}
	x := graph.Reshape(in.X, rows*length, c.Hidden)

	bias := layout.Bias(0)
	if len(w) > Distances {
		bias = graph.Add(bias, distanceBias(in, length))
	}
	query := graph.MulScalar(linear(x, Query), 1/math.Sqrt(float64(size)))
	mixed := transformer.Attend(heads(query), heads(linear(x, Key)), heads(linear(x, Value)), bias,
		func(attention *graph.Node) *graph.Node { return in.Dropout(attention, c.AttentionDropout) })
	mixed = graph.Reshape(graph.Transpose(mixed, 1, 2), rows*length, c.Hidden)
	x = graph.Add(x, in.Dropout(linear(mixed, AttentionOut), c.HiddenDropout))
	x = c.norm(x, w[AttentionGain], w[AttentionShift])

	x = graph.Add(x, in.Dropout(linear(activations.Gelu(linear(x, Up)), Down), c.HiddenDropout))
	return graph.ReshapeWithShape(c.norm(x, w[OutputGain], w[OutputShift]), in.X.Shape())
}

func (c Config) norm(x, gain, shift *graph.Node) *graph.Node {
	return nn.LayerNorm(x, []int{x.Rank() - 1}, c.Epsilon, gain, shift, nil)
}

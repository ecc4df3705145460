package bert

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/nn"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// Hooks are where training and inference differ.
type Hooks struct {
	// Product multiplies tokens [n, in] by a matrix [in, out].
	Product func(x, w *graph.Node) *graph.Node
	// Dropout is applied to the attention weights and to each sublayer's output.
	Dropout func(x *graph.Node, rate float64) *graph.Node
}

// KeepAll is the Dropout of inference.
func KeepAll(x *graph.Node, _ float64) *graph.Node { return x }

// Embed adds to each word's vector that of its position and the one vector of its token type.
func Embed(c Config, words, positions, tokenType, gain, shift *graph.Node) *graph.Node {
	return norm(c, graph.Add(graph.Add(words, graph.ExpandLeftToRank(tokenType, words.Rank())), positions), gain, shift)
}

// Layer is one encoder layer, differentiable in w and in x, which is [rows, length, Hidden].
// The bias is added to the attention scores: [rows, 1, length or 1, length], with 0
// where a token may be seen and a large negative number where it may not.
func Layer(c Config, w []*graph.Node, x, bias *graph.Node, hooks Hooks) *graph.Node {
	rows, length, size := x.Shape().Dim(0), x.Shape().Dim(1), c.Hidden/c.Heads
	linear := func(x *graph.Node, matrix int) *graph.Node {
		return graph.Add(hooks.Product(x, w[matrix]), graph.InsertAxes(w[matrix+1], 0))
	}
	heads := func(x *graph.Node) *graph.Node {
		return graph.Transpose(graph.Reshape(x, rows, length, c.Heads, size), 1, 2)
	}
	x = graph.Reshape(x, rows*length, c.Hidden)

	query := graph.MulScalar(linear(x, Query), 1/math.Sqrt(float64(size)))
	mixed := transformer.Attend(heads(query), heads(linear(x, Key)), heads(linear(x, Value)), bias,
		func(attention *graph.Node) *graph.Node { return hooks.Dropout(attention, c.AttentionDropout) })
	mixed = graph.Reshape(graph.Transpose(mixed, 1, 2), rows*length, c.Hidden)
	x = graph.Add(x, hooks.Dropout(linear(mixed, AttentionOut), c.HiddenDropout))
	x = norm(c, x, w[AttentionGain], w[AttentionShift])

	x = graph.Add(x, hooks.Dropout(linear(activations.Gelu(linear(x, Up)), Down), c.HiddenDropout))
	return graph.Reshape(norm(c, x, w[OutputGain], w[OutputShift]), rows, length, c.Hidden)
}

func norm(c Config, x, gain, shift *graph.Node) *graph.Node {
	return nn.LayerNorm(x, []int{x.Rank() - 1}, c.Epsilon, gain, shift, nil)
}

package bert

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// Hooks let training change a layer. The zero value is for inference.
type Hooks struct {
	// Product replaces the package's Product.
	Product func(x, w *graph.Node) *graph.Node
	// Dropout is applied to the attention weights and to each sublayer's output.
	Dropout func(x *graph.Node, rate float64) *graph.Node
}

// Product multiplies tokens [n, in] by a matrix [in, out].
func Product(x, w *graph.Node) *graph.Node { return transformer.Product(x, w) }

// Layer is one encoder layer, differentiable in w and in x, which is [rows, length, Hidden].
// The bias is added to the attention scores: [rows, 1, length or 1, length], with 0
// where a token may be seen and a large negative number where it may not.
func Layer(c Config, w []*graph.Node, x, bias *graph.Node, hooks Hooks) *graph.Node {
	if hooks.Product == nil {
		hooks.Product = Product
	}
	if hooks.Dropout == nil {
		hooks.Dropout = func(x *graph.Node, _ float64) *graph.Node { return x }
	}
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
	x = Norm(c, x, w[AttentionGain], w[AttentionShift])

	x = graph.Add(x, hooks.Dropout(linear(gelu(linear(x, Up)), Down), c.HiddenDropout))
	return graph.Reshape(Norm(c, x, w[OutputGain], w[OutputShift]), rows, length, c.Hidden)
}

// Norm is layer normalisation over the last axis.
func Norm(c Config, x, gain, shift *graph.Node) *graph.Node {
	centred := graph.Sub(x, graph.ReduceAndKeep(x, graph.ReduceMean, -1))
	variance := graph.ReduceAndKeep(graph.Square(centred), graph.ReduceMean, -1)
	scaled := graph.Mul(centred, graph.Reciprocal(graph.Sqrt(graph.AddScalar(variance, c.Epsilon))))
	return graph.Add(graph.Mul(scaled, graph.ExpandLeftToRank(gain, x.Rank())), graph.ExpandLeftToRank(shift, x.Rank()))
}

func gelu(x *graph.Node) *graph.Node {
	return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))))
}

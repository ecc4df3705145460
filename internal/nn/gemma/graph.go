package gemma

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// The order of a layer's weights.
const (
	beforeAttention = iota
	query
	queryNorm
	key
	keyNorm
	value
	attentionOut
	afterAttention
	beforeMLP
	gate
	up
	down
	afterMLP
)

func (c config) scaleStage() stage.Stage {
	return stage.Stage{Name: "gemma_scale", Graph: func(in *stage.Operands) *graph.Node {
		return graph.MulScalar(in.X, math.Sqrt(float64(c.Hidden)))
	}}
}

func (c config) normStage() stage.Stage {
	return stage.Stage{Name: "gemma_norm", Graph: func(in *stage.Operands) *graph.Node {
		return c.norm(in.X, in.Weights[0])
	}}
}

// layerStage is a layer in which a token sees those nearer than reach, or all if reach is 0.
func (c config) layerStage(kind string, theta float64, reach int) stage.Stage {
	return stage.Stage{Name: "gemma_" + kind, Graph: func(in *stage.Operands) *graph.Node {
		w, x, l := in.Weights, in.X, transformer.LayoutOf(in)
		attended := c.attend(w, c.norm(x, w[beforeAttention]), l, theta, reach)
		x = graph.Add(x, c.norm(attended, w[afterAttention]))
		y := c.norm(x, w[beforeMLP])
		y = transformer.Linear(graph.Mul(gelu(transformer.Linear(y, w[gate])), transformer.Linear(y, w[up])), w[down])
		return graph.Add(x, c.norm(y, w[afterMLP]))
	}}
}

func (c config) attend(w []*graph.Node, x *graph.Node, l transformer.Layout, theta float64, reach int) *graph.Node {
	rows, length := x.Shape().Dim(0), x.Shape().Dim(1)
	heads := func(matrix int) *graph.Node { // [rows, heads, length, HeadSize]
		return graph.Transpose(graph.Reshape(transformer.Linear(x, w[matrix]), rows, length, -1, c.HeadSize), 1, 2)
	}
	rotate := c.rotation(l.Position, theta)
	q := graph.MulScalar(rotate(c.norm(heads(query), w[queryNorm])), 1/math.Sqrt(c.QueryScalar))
	k := rotate(c.norm(heads(key), w[keyNorm]))
	mixed := graph.Transpose(transformer.Attend(q, k, heads(value), l.Bias(reach), nil), 1, 2)
	return transformer.Linear(graph.Reshape(mixed, rows, length, -1), w[attentionOut])
}

// rotation returns rotary position encoding, which pairs entry i with entry i + HeadSize/2.
func (c config) rotation(position *graph.Node, theta float64) func(*graph.Node) *graph.Node {
	half := c.HeadSize / 2
	frequencies := make([]float32, half)
	for i := range frequencies {
		frequencies[i] = float32(math.Pow(theta, -float64(i)/float64(half)))
	}
	angles := graph.Mul(graph.InsertAxes(graph.ConvertDType(position, dtypes.Float32), 1, -1),
		graph.Reshape(graph.Const(position.Graph(), frequencies), 1, 1, 1, half))
	cos, sin := graph.Cos(angles), graph.Sin(angles)
	return func(x *graph.Node) *graph.Node {
		a, b := graph.SliceAxis(x, 3, graph.AxisRange(0, half)), graph.SliceAxis(x, 3, graph.AxisRange(half))
		return graph.Concatenate([]*graph.Node{
			graph.Sub(graph.Mul(a, cos), graph.Mul(b, sin)),
			graph.Add(graph.Mul(b, cos), graph.Mul(a, sin)),
		}, 3)
	}
}

// norm is RMS normalisation over the last axis. Gemma stores its gain less one.
func (c config) norm(x, gain *graph.Node) *graph.Node {
	size := graph.Sqrt(graph.AddScalar(graph.ReduceAndKeep(graph.Square(x), graph.ReduceMean, -1), c.Epsilon))
	return graph.Mul(graph.Mul(x, graph.Reciprocal(size)), graph.ExpandLeftToRank(graph.OnePlus(gain), x.Rank()))
}

// gelu is the tanh form, which is the one that Gemma was trained with.
func gelu(x *graph.Node) *graph.Node {
	inner := graph.Mul(graph.MulScalar(x, math.Sqrt(2/math.Pi)), graph.OnePlus(graph.MulScalar(graph.Square(x), 0.044715)))
	return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Tanh(inner)))
}

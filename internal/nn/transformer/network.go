// Package transformer has what sentence encoders share, and embeds and explains texts with one on a GoMLX backend.
//
// Texts are packed side by side into rows of a few fixed lengths, so little is spent on padding and few shapes are compiled.
package transformer

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// A Token is an id with its place in the text, in bytes. The tokens that open and close a text have none.
type Token struct {
	ID         int32
	Start, End int
}

// A Network takes token ids to one vector for each text.
type Network struct {
	Words  weights.Stored // [vocabulary, Hidden]
	Hidden int
	// Steps take the words' embeddings, [rows, length, Hidden], to [rows, texts in a row, Width].
	Steps []Step
	Width int
}

// A Step is a stage, which is given a Layout, with the weights to run it on.
type Step struct {
	Stage   stage.Stage
	Weights []weights.Stored
}

// A Layout says, for each token of [rows, length], what it belongs to.
type Layout struct {
	Text     *graph.Node // which of its row's texts, or -1 for padding
	Position *graph.Node // within that text
}

// LayoutOf reads what a stage is given: the texts, then the positions.
func LayoutOf(in *stage.Operands) Layout { return Layout{in.Given[0], in.Given[1]} }

const unseen = -1e30

// Bias returns the addend for attention scores, [rows, 1, length, length], that lets a
// token see only its own text and, if reach is positive, only tokens nearer than that.
func (l Layout) Bias(reach int) *graph.Node {
	g := l.Text.Graph()
	apart := func(v *graph.Node) *graph.Node {
		return graph.Abs(graph.Sub(graph.InsertAxes(v, 1, 2), graph.InsertAxes(v, 1, 1)))
	}
	seen := graph.Equal(apart(l.Text), graph.Scalar(g, dtypes.Int32, 0))
	if reach > 0 {
		seen = graph.LogicalAnd(seen, graph.LessThan(apart(l.Position), graph.Scalar(g, dtypes.Int32, reach)))
	}
	return graph.MulScalar(graph.ConvertDType(graph.LogicalNot(seen), dtypes.Float32), unseen)
}

// members returns [rows, texts in a row, length]: 1 where the token is the text's, and 0 elsewhere.
func (l Layout) members() *graph.Node {
	rows, length := l.Text.Shape().Dim(0), l.Text.Shape().Dim(1)
	slot := graph.Iota(l.Text.Graph(), shapes.Make(dtypes.Int32, rows, textsInRow(length), length), 1)
	return graph.ConvertDType(graph.Equal(slot, graph.InsertAxes(l.Text, 1)), dtypes.Float32)
}

// Pooling returns the stage for "mean", "mean_sqrt_len", "cls" or "max", and otherwise nil.
func Pooling(mode string) *stage.Stage {
	count := func(members *graph.Node) *graph.Node {
		return graph.MaxScalar(graph.ReduceAndKeep(members, graph.ReduceSum, 2), 1)
	}
	var share func(members *graph.Node, l Layout) *graph.Node
	switch mode {
	case "mean":
		share = func(m *graph.Node, _ Layout) *graph.Node { return graph.Div(m, count(m)) }
	case "mean_sqrt_len":
		share = func(m *graph.Node, _ Layout) *graph.Node { return graph.Div(m, graph.Sqrt(count(m))) }
	case "cls":
		share = func(m *graph.Node, l Layout) *graph.Node {
			first := graph.Equal(l.Position, graph.ScalarZero(m.Graph(), dtypes.Int32))
			return graph.Mul(m, graph.InsertAxes(graph.ConvertDType(first, dtypes.Float32), 1))
		}
	case "max":
		return &stage.Stage{Name: "max_pool", Graph: maxPool}
	default:
		return nil
	}
	return &stage.Stage{Name: mode + "_pool", Graph: func(in *stage.Operands) *graph.Node {
		l := LayoutOf(in)
		return stage.Product(share(l.members(), l), in.X)
	}}
}

func maxPool(in *stage.Operands) *graph.Node {
	others := graph.MulScalar(graph.OneMinus(LayoutOf(in).members()), -1e9)
	return graph.ReduceMax(graph.Add(graph.InsertAxes(in.X, 1), graph.InsertAxes(others, -1)), 2)
}

// Dense returns a stage for pooled vectors. Its weights are a matrix and perhaps a bias.
func Dense(tanh bool) stage.Stage {
	return stage.Stage{Name: fmt.Sprint("dense_", tanh), Graph: func(in *stage.Operands) *graph.Node {
		w := in.Weights
		y := Linear(in.X, w[0])
		if len(w) > 1 {
			y = graph.Add(y, graph.InsertAxes(w[1], 0, 0))
		}
		if tanh {
			y = graph.Tanh(y)
		}
		return y
	}}
}

// Normalize returns the stage that scales pooled vectors to unit length.
func Normalize() stage.Stage {
	return stage.Stage{Name: "normalize", Graph: func(in *stage.Operands) *graph.Node {
		return graph.Div(in.X, graph.Sqrt(graph.AddScalar(graph.ReduceAndKeep(graph.Square(in.X), graph.ReduceSum, -1), 1e-24)))
	}}
}

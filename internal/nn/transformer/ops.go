package transformer

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// Linear multiplies x, [rows, n, in], by w, [in, out], as one product.
func Linear(x, w *graph.Node) *graph.Node {
	rows, n := x.Shape().Dim(0), x.Shape().Dim(1)
	return graph.Reshape(stage.Product(graph.Reshape(x, rows*n, -1), w), rows, n, -1)
}

// Attend returns softmax(query key' + bias) value. The keys and values are [rows, heads,
// length, size]; the queries may have several heads for each of theirs. Dropout may be nil.
func Attend(query, key, value, bias *graph.Node, dropout func(*graph.Node) *graph.Node) *graph.Node {
	rows, heads, length, size := query.Shape().Dim(0), query.Shape().Dim(1), query.Shape().Dim(2), query.Shape().Dim(3)
	// Query heads that share a key head are stacked, so keys and values are never repeated.
	stack := func(x *graph.Node) *graph.Node {
		return graph.Reshape(x, rows, key.Shape().Dim(1), -1, x.Shape().Dim(3))
	}
	scores := graph.Add(graph.Reshape(stage.ProductTransposed(stack(query), key), rows, heads, length, length), bias)
	attention := graph.Exp(graph.Sub(scores, graph.StopGradient(graph.ReduceAndKeep(scores, graph.ReduceMax, 3))))
	scale := graph.Reciprocal(graph.ReduceAndKeep(attention, graph.ReduceSum, 3))
	if dropout != nil {
		attention = dropout(attention)
	}
	// Scaling the result is less work than scaling the weights.
	return graph.Mul(graph.Reshape(stage.Product(stack(attention), value), rows, heads, length, size), scale)
}

package transformer

import "github.com/gomlx/gomlx/pkg/core/graph"

// Product multiplies the matrices in the last two axes of a and b; the axes before those are a batch.
func Product(a, b *graph.Node) *graph.Node { return product(a, b, false, nil) }

// KnownProduct has the gradients of Product(a, b), and the value that an earlier pass found.
func KnownProduct(a, b, value *graph.Node) *graph.Node { return product(a, b, false, value) }

// product is Product, with b transposed if asked. GoMLX differentiates a product by
// broadcasting and summing, which for one layer fills gigabytes, so the gradients
// are replaced by the products that they are. The ones it builds are never run.
func product(a, b *graph.Node, transposed bool, value *graph.Node) *graph.Node {
	rows, columns := a.Rank()-2, a.Rank()-1
	batch := make([]int, rows)
	for i := range batch {
		batch[i] = i
	}
	dot := func(x *graph.Node, xAxis int, y *graph.Node, yAxis int) *graph.Node {
		return graph.DotGeneral(x, []int{xAxis}, batch, y, []int{yAxis}, batch)
	}
	inner, outer := rows, columns // b's axes
	if transposed {
		inner, outer = columns, rows
	}
	var upstream *graph.Node
	left := graph.IdentityWithCustomGradient(a, func(_, _ *graph.Node) *graph.Node { return dot(upstream, columns, b, outer) })
	right := graph.IdentityWithCustomGradient(b, func(_, _ *graph.Node) *graph.Node {
		if transposed {
			return dot(upstream, rows, a, rows)
		}
		return dot(a, rows, upstream, rows)
	})
	if value == nil {
		value = dot(left, columns, right, inner)
	} else { // a gradient reaches only what the value is made from, so add nothing times an element of each
		corner := func(x *graph.Node) *graph.Node {
			return graph.Reshape(graph.Slice(graph.Reshape(x, -1), graph.AxisElem(0)))
		}
		value = graph.Add(value, graph.MulScalar(graph.Add(corner(left), corner(right)), 0))
	}
	return graph.IdentityWithCustomGradient(value, func(_, v *graph.Node) *graph.Node {
		upstream = v
		return v
	})
}

// Linear multiplies x, [rows, n, in], by w, [in, out], as one product.
func Linear(x, w *graph.Node) *graph.Node {
	rows, n := x.Shape().Dim(0), x.Shape().Dim(1)
	return graph.Reshape(Product(graph.Reshape(x, rows*n, -1), w), rows, n, -1)
}

// Attend returns softmax(query key' + bias) value. The keys and values are [rows, heads,
// length, size]; the queries may have several heads for each of theirs. Dropout may be nil.
func Attend(query, key, value, bias *graph.Node, dropout func(*graph.Node) *graph.Node) *graph.Node {
	rows, heads, length, size := query.Shape().Dim(0), query.Shape().Dim(1), query.Shape().Dim(2), query.Shape().Dim(3)
	// Query heads that share a key head are stacked, so keys and values are never repeated.
	stack := func(x *graph.Node) *graph.Node {
		return graph.Reshape(x, rows, key.Shape().Dim(1), -1, x.Shape().Dim(3))
	}
	scores := graph.Add(graph.Reshape(product(stack(query), key, true, nil), rows, heads, length, length), bias)
	attention := graph.Exp(graph.Sub(scores, graph.StopGradient(graph.ReduceAndKeep(scores, graph.ReduceMax, 3))))
	scale := graph.Reciprocal(graph.ReduceAndKeep(attention, graph.ReduceSum, 3))
	if dropout != nil {
		attention = dropout(attention)
	}
	// Scaling the result is less work than scaling the weights.
	return graph.Mul(graph.Reshape(Product(stack(attention), value), rows, heads, length, size), scale)
}

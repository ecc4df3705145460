package stage

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Product multiplies the matrices in the last two axes of a and b; the axes before those are a batch.
func Product(a, b *graph.Node) *graph.Node { return product(a, b, false, false, nil) }

// ProductTransposed is Product(a, b').
func ProductTransposed(a, b *graph.Node) *graph.Node { return product(a, b, true, false, nil) }

// product is Product, with b transposed if asked. GoMLX differentiates a product by
// broadcasting and summing, which for one layer fills gigabytes, so the gradients
// are replaced by the products that they are. The ones it builds are never run.
// Value, unless it is nil, is the result as an earlier pass found it.
func product(a, b *graph.Node, transposed, halved bool, value *graph.Node) *graph.Node {
	rows, columns := a.Rank()-2, a.Rank()-1
	batch := make([]int, rows)
	for i := range batch {
		batch[i] = i
	}
	dot := func(x *graph.Node, xAxis int, y *graph.Node, yAxis int) *graph.Node {
		if halved {
			x, y = graph.ConvertDType(x, dtypes.BFloat16), graph.ConvertDType(y, dtypes.BFloat16)
			return graph.Dot(x, y).WithOutputDType(dtypes.Float32).General([]int{xAxis}, batch, []int{yAxis}, batch)
		}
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

package bert

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// MPNet sorts distances into buckets: half for keys up to the query, and half for later ones.
const buckets, farthest = 32, 91

// bucketStarts are the least distances of the buckets after the first. From 8 on, they grow by the root of 2.
var bucketStarts = [buckets/2 - 1]int{1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, farthest}

// bucketsByDistance has the bucket of a key that is -farthest to farthest tokens after its query.
func bucketsByDistance() (all []int32) {
	for distance := -farthest; distance <= farthest; distance++ {
		var bucket int32
		if distance > 0 {
			bucket = buckets / 2
		}
		for _, start := range bucketStarts {
			if max(distance, -distance) >= start {
				bucket++
			}
		}
		all = append(all, bucket)
	}
	return all
}

// distanceBias returns the addend for attention scores, [1, heads, length, length]. A text's tokens are
// neighbours in their row, so it is the same for every row.
func distanceBias(in *stage.Operands, length int) *graph.Node {
	table, g, pairs := in.Weights[Distances], in.X.Graph(), shapes.Make(dtypes.Int32, length, length)
	distance := graph.ClipScalar(graph.Sub(graph.Iota(g, pairs, 1), graph.Iota(g, pairs, 0)), -farthest, farthest)
	bucket := graph.Gather(graph.Const(g, bucketsByDistance()), graph.Reshape(graph.AddScalar(distance, farthest), -1, 1))
	chosen := graph.StopGradient(graph.OneHot(bucket, buckets, table.DType()))
	return graph.Reshape(stage.ProductTransposed(table, chosen), 1, -1, length, length)
}

// biasByDistance spreads a table, [buckets, heads], out as the kernels take it.
func biasByDistance(table []float32, heads int) [][]float32 {
	bias := make([][]float32, heads)
	for _, bucket := range bucketsByDistance() {
		for head := range bias {
			bias[head] = append(bias[head], table[int(bucket)*heads+head])
		}
	}
	return bias
}

package graphs

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func CanAliasOutputs(d Device) bool {
	return aliasOutput(graph.Parameter(graph.NewGraph(Of(d).client, "alias"), "x", shapes.Make(dtypes.Float32, 2)), 0)
}

package graphs

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Loop runs body for t = 0 .. steps-1 and returns the last state. The body may use no node but
// those that it is given, and returns the next state. GoMLX cannot nest loops.
//
// Under GPUGeometry steps must be a constant, or the GPU waits for the host after each one.
func Loop(steps *graph.Node, fixed, state []*graph.Node,
	body func(t *graph.Node, fixed, state []*graph.Node) []*graph.Node) []*graph.Node {
	g := steps.Graph()
	all := slices.Concat([]*graph.Node{graph.Const(g, int32(0)), steps}, fixed, state)
	firstState := 2 + len(fixed)
	closure := func(role string, build func(p []*graph.Node) []*graph.Node) *graph.Function {
		defer hideScalars(g)()
		return graph.NewClosure(g, func(*graph.Graph) []*graph.Node {
			parameters := make([]*graph.Node, len(all))
			for i, node := range all {
				// The counter's number tells apart the parameters of a graph's loops.
				parameters[i] = graph.Parameter(g, fmt.Sprint(role, all[0].Id(), "_", i), node.Shape())
			}
			return build(parameters)
		})
	}
	condition := closure("condition", func(p []*graph.Node) []*graph.Node { return []*graph.Node{graph.LessThan(p[0], p[1])} })
	step := closure("body", func(p []*graph.Node) []*graph.Node {
		next := body(p[0], p[2:firstState:firstState], p[firstState:])
		return slices.Concat([]*graph.Node{graph.OnePlus(p[0])}, p[1:firstState], next)
	})
	return graph.While(condition, step, all...)[firstState:]
}

// At returns x[t].
func At(x, t *graph.Node) *graph.Node {
	dims := x.Shape().Dimensions[1:]
	if !hasDynamicSlices(x) {
		return graph.Reshape(graph.Gather(x, graph.Reshape(t, 1, 1)), dims...)
	}
	return graph.Reshape(graph.DynamicSlice(x, corner(x, t), append([]int{1}, dims...)), dims...)
}

// SetAt returns x with x[t], which must be zero, set to value.
func SetAt(x, t, value *graph.Node) *graph.Node {
	value = graph.InsertAxes(value, 0)
	if !hasDynamicSlices(x) {
		return graph.ScatterSum(x, graph.Reshape(t, 1, 1), value, true, true)
	}
	return graph.DynamicUpdateSlice(x, value, corner(x, t))
}

func hasDynamicSlices(x *graph.Node) bool {
	return x.Graph().Backend().Capabilities().Operations[backends.OpTypeDynamicSlice]
}

func corner(x, t *graph.Node) []*graph.Node {
	start := slices.Repeat([]*graph.Node{graph.Const(x.Graph(), int32(0))}, x.Rank())
	start[0] = t
	return start
}

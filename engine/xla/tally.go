package xla

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// All that a round needs of a block is one product over its turns, since a scatter would add in no
// fixed order on a GPU. Its rows are what is summed, and its columns say over which turns.
const (
	rowMembers = 0             // the members' pairs under each group state
	rowGroup   = 2 * roleCells // the group's pairs
)

const (
	rowBound = rowGroup + 4 + iota
	rowSpeaker
	rowOne
	rowLabel
	rowPrevious // and its square
	_
	rowState // q(s = 1), and its square
	_
	tallyRows
)

const (
	columnLabelled = iota // the previous turn has a label
	columnLabel           // weighted by that label
	columnKinds           // one for each kind
)

// tally returns that product, and the weights that a block keeps for its moments.
func tally(classes, tileTurns int, precision dtypes.DType) graphs.Program {
	return graphs.Program{Name: "tally", Variant: fmt.Sprint(classes, "_", tileTurns), Build: func(in []*node) []*node {
		turns, pairs, groupPairs, group, bound := in[0], in[1], in[2], in[3], in[4]
		n := group.Shape().Size()
		flat := func(x *node) *node { return graph.Reshape(graph.ConvertDType(x, dtypes.Float64), -1, n) }
		speaker, previous := speakers(turns, pairs)
		label, q := at(turns, fieldLabel), flat(group)
		summed := graph.Concatenate([]*node{
			mul(flat(pairs), graph.OneMinus(q)), mul(flat(pairs), q), flat(at(groupPairs, listening)),
			flat(bound), flat(speaker), graph.OnesLike(q), flat(label), flat(previous), flat(graph.Square(previous)), q, graph.Square(q),
		}, 0)

		column := graph.Iota(q.Graph(), shapes.Make(dtypes.Int32, columnKinds+kindCount(classes), n), 0)
		wide := func(x *node) *node { return spread(graph.Reshape(x, n), column) }
		whole := func(x *node) *node { return graph.ConvertDType(x, dtypes.Int32) }
		over := graph.Where(is(column, columnLabelled), whole(graph.NotEqual(wide(label), constant(q, nobody))),
			graph.Where(is(column, columnLabel), graph.MaxScalar(wide(label), 0), whole(graph.Equal(column, graph.AddScalar(wide(at(turns, fieldKind)), columnKinds)))))

		silent := graph.Where(is(at(turns, fieldKind), opening), speaker, graph.MaxScalar(graph.OneMinus(speaker), 0))
		weights := graph.Reshape(graph.Concatenate([]*node{inOrder(silent), inOrder(speaker)}, 0), -1, tileTurns)
		return []*node{sumOverTurns(summed, flat(over), 1), graph.ConvertDType(weights, precision)}
	}}
}

// readTally reads the sum of the blocks' products.
func readTally(sums []float64, p *engine.Transitions) *engine.Tally {
	classes := len(p.LogF)
	sum := func(row, column int) float64 { return sums[row*len(sums)/tallyRows+column] }
	t := &engine.Tally{Counts: *engine.NewCounts(classes)}
	eachCell(classes, func(c cell) {
		for l := range 2 {
			t.NF[c.class][l][c.from][c.to] += sum(rowMembers+l*roleCells+c.index, columnKinds+c.kind)
		}
		if p.Coupled && c.index/4 == leaving {
			t.NG[c.class][c.from%2][c.to%2] += sum(rowGroup+c.index%4, columnKinds+c.kind)
		}
	})
	for kind := range kindCount(classes) {
		t.Bound += sum(rowBound, columnKinds+kind)
		t.Reasoning += sum(rowSpeaker, columnKinds+kind)
	}
	correlation := func(y int) [6]float64 {
		return [6]float64{
			sum(rowOne, columnLabelled), sum(rowOne, columnLabel), sum(y, columnLabelled),
			sum(rowLabel, columnLabel), sum(y+1, columnLabelled), sum(y, columnLabel),
		}
	}
	t.Member, t.Group = correlation(rowPrevious), correlation(rowState)
	return t
}

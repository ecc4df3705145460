package xla

import (
	"cmp"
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

// tally returns that product by columns, and the weights that a block keeps for its moments.
func tally(classes, tileTurns int, precision dtypes.DType) graphs.Program {
	return graphs.Program{Name: "tally", Variant: fmt.Sprint(classes, "_", tileTurns, "_", precision), Build: func(in []*node) []*node {
		turns, pairs, groupPairs, group, bound := in[0], in[1], in[2], in[3], in[4]
		n := group.Shape().Size()
		flat := func(x *node) *node { return graph.Reshape(wide(x), -1, n) }
		speaker, previous := speakers(turns, pairs)
		label, q := at(turns, fieldLabel), flat(group)
		summed := graph.Concatenate([]*node{
			mul(flat(pairs), graph.OneMinus(q)), mul(flat(pairs), q), flat(at(groupPairs, listening)),
			flat(bound), flat(speaker), graph.OnesLike(q), flat(label), flat(previous), flat(graph.Square(previous)), q, graph.Square(q),
		}, 0)

		column := graph.Iota(q.Graph(), shapes.Make(dtypes.Int32, columnKinds+kindCount(classes), n), 0)
		across := func(x *node) *node { return spread(graph.Reshape(x, n), column) }
		whole := func(x *node) *node { return graph.ConvertDType(x, dtypes.Int32) }
		over := graph.Where(is(column, columnLabelled), whole(graph.NotEqual(across(label), constant(q, nobody))),
			graph.Where(is(column, columnLabel), graph.MaxScalar(across(label), 0), whole(graph.Equal(column, graph.AddScalar(across(at(turns, fieldKind)), columnKinds)))))

		silent := graph.Where(is(at(turns, fieldKind), opening), speaker, graph.MaxScalar(graph.OneMinus(speaker), 0))
		weights := graph.Reshape(graph.Concatenate([]*node{inOrder(silent), inOrder(speaker)}, 0), -1, tileTurns)
		return []*node{sumOverTurns(flat(over), summed, 1), graph.ConvertDType(weights, precision)}
	}}
}

// tally returns the last sweep's sums, and leaves the block the weights for its moments.
func (s *sweeper) tally(classes int) []float64 {
	inputs := []*array{s.turns, s.pairs, cmp.Or(s.groupPairs, s.pairs), s.block.group, s.bound}
	if !s.gpu {
		return s.tallyInPlace(classes, inputs)
	}
	precision := dtypes.Float32
	if s.double {
		precision = dtypes.Float64
	}
	out := s.Run(tally(classes, s.tileTurns, precision), inputs...)
	defer s.Free(out[0])
	s.replace(&s.block.weights, out[1])
	return graphs.Get[float64](s.Runner, out[0])
}

// tallyInPlace is the program as a loop, for a device whose arrays the host can read where they lie.
// XLA's float64 product on a CPU is not vectorised, and would take a tenth of a fit.
func (s *sweeper) tallyInPlace(classes int, in []*array) []float64 {
	view := func(a *array) []float64 { return graphs.View[float64](s.Runner, a) }
	turns, pairs, groupPairs, group, bound := graphs.View[int32](s.Runner, in[0]), view(in[1]), view(in[2]), view(in[3]), view(in[4])
	n, columns := len(group), make([][tallyRows]float64, columnKinds+kindCount(classes))
	if s.speaker == nil {
		s.speaker = make([]float64, n)
	}
	for place, q := range group {
		kind := turns[fieldKind*n+place]
		sums := &columns[columnKinds+kind]
		if sums[rowBound] += bound[place]; kind == opening {
			continue
		}
		var cells [roleCells]float64
		for i := range cells {
			cells[i] = pairs[i*n+place]
			sums[rowMembers+i] += (1 - q) * cells[i]
			sums[rowMembers+roleCells+i] += q * cells[i]
		}
		for i := range 4 {
			sums[rowGroup+i] += groupPairs[i*n+place]
		}
		talking, previous := cells[4*entering+1]+cells[4*entering+3], cells[4*leaving+1]+cells[4*leaving+3]
		if turns[fieldSpeaker*n+place] == turns[fieldPrevious*n+place] {
			talking, previous = previous, 0
		}
		sums[rowSpeaker] += talking
		s.speaker[place] = talking
		if label := float64(turns[fieldLabel*n+place]); label != nobody {
			for i, v := range [...]float64{1, label, previous, previous * previous, q, q * q} {
				columns[columnLabelled][rowOne+i] += v
				columns[columnLabel][rowOne+i] += label * v
			}
		}
	}
	if s.double {
		keepWeights[float64](s)
	} else {
		keepWeights[float32](s)
	}
	sums := make([]float64, 0, len(columns)*tallyRows)
	for _, column := range columns {
		sums = append(sums, column[:]...)
	}
	return sums
}

func keepWeights[F float32 | float64](s *sweeper) {
	n, turn := s.blockTurns, 0
	s.replace(&s.block.weights, graphs.Compose(s.Runner, []int{2 * n / s.tileTurns, s.tileTurns}, func(weights []F) {
		s.eachTurn(s.block, func(_, t, place int) {
			if t > 0 {
				weights[turn], weights[n+turn] = F(max(0, 1-s.speaker[place])), F(s.speaker[place])
			}
			turn++
		})
	}))
}

// readTally reads the sum of the blocks' products.
func readTally(sums []float64, p *engine.Transitions) *engine.Tally {
	classes := len(p.LogF)
	sum := func(row, column int) float64 { return sums[column*tallyRows+row] }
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
	correlation := func(y int) engine.Correlation {
		return engine.Correlation{
			sum(rowOne, columnLabelled), sum(rowOne, columnLabel), sum(y, columnLabelled),
			sum(rowLabel, columnLabel), sum(y+1, columnLabelled), sum(y, columnLabel),
		}
	}
	t.Member, t.Group = correlation(rowPrevious), correlation(rowState)
	return t
}

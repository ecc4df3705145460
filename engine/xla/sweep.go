package xla

import (
	"cmp"
	"context"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/work"
)

// A sweeper takes one block through the kernels. Its arrays stay on the device.
type sweeper struct {
	*scope
	block               *block
	coupled             bool
	turns, terms, kinds *array
	noPairs             *array
	evidence            *array

	group, pairs, groupPairs, bound *array // what the last sweep left
}

// eachBlock visits every block with a sweeper that lacks only its q(s).
func (b *batch) eachBlock(ctx context.Context, p *engine.Transitions, evidence []float64, visit func(w *sweeper, i int)) error {
	return b.each(ctx, len(b.blocks), func(s *scope, _ int) func(int) {
		table, kinds := putTerms(s, p), putKinds(s, len(p.LogF))
		noPairs := putAs[float64](s, nil, turnAxes(b.blockTurns, roles, 2, 2)...)
		return func(i int) {
			k := b.blocks[i]
			turns := b.describe(s, k)
			visit(&sweeper{
				scope: s, block: k, coupled: p.Coupled, turns: turns, kinds: kinds, noPairs: noPairs,
				terms: s.run(lookUp, turns, table)[0], evidence: b.putTurns(s, k, evidence),
			}, i)
		}
	})
}

// compile compiles the kernels of a sweep side by side, where running them would
// compile one at a time.
func (b *batch) compile(ctx context.Context, p *engine.Transitions, counting bool) error {
	perTurn := func(leading ...int) shapes.Shape {
		return shapes.Make(dtypes.Float64, turnAxes(b.blockTurns, leading...)...)
	}
	turns, kinds := shapes.Make(dtypes.Int32, turnAxes(b.blockTurns, turnFields)...), kindCount(len(p.LogF))
	one, terms, byRole := perTurn(), perTurn(termCount, 2, 2), perTurn(roles, 2, 2)
	var jobs []func()
	need := func(k kernel, signature ...shapes.Shape) { jobs = append(jobs, func() { b.compiled(k, signature) }) }
	need(smoothChain, turns, byRole, shapes.Make(dtypes.Int32), byRole, one)
	need(lookUp, turns, shapes.Make(dtypes.Float64, kinds, termCount, 2, 2))
	need(weighMembers, turns, terms, one, one)
	if p.Coupled {
		need(weighGroup, terms, byRole, one, one)
	}
	if counting {
		need(tally, turns, shapes.Make(b.precision, kinds-1), byRole, byRole, one)
	}
	return work.Each(ctx, len(jobs), len(jobs), func(_, i int) error { return b.within(0, func(*scope) { jobs[i]() }) })
}

// sweep updates the members' chains and then the group's. It hands each member's
// marginals to observe, unless that is nil.
func (w *sweeper) sweep(observe func(member int, q *array)) {
	out := w.run(weighMembers, w.turns, w.terms, w.group, w.evidence)
	weights := out[0]
	w.drop(w.pairs, w.groupPairs, w.bound)
	w.pairs, w.groupPairs, w.bound = nil, nil, out[1]
	for j := range w.block.members {
		q := w.smooth(weights, j, &w.pairs)
		if observe != nil {
			observe(j, q)
		}
		w.drop(q)
	}
	w.drop(weights)
	if !w.coupled {
		return
	}
	out = w.run(weighGroup, w.terms, w.pairs, w.group, w.bound)
	w.drop(w.group, w.bound)
	w.bound = out[1]
	w.group = w.smooth(out[0], everyone, &w.groupPairs)
	w.drop(out[0])
}

// smooth adds one chain to pairs, which may be nil, and to the bound, and returns its marginals.
func (w *sweeper) smooth(weights *array, member int, pairs **array) *array {
	who := put(w.scope, []int32{int32(member)})
	out := w.run(smoothChain, w.turns, weights, who, cmp.Or(*pairs, w.noPairs), w.bound)
	w.drop(who, *pairs, w.bound)
	*pairs, w.bound = out[0], out[1]
	return out[2]
}

func (b *batch) Sweep(ctx context.Context, p *engine.Transitions, evidence []float64, m engine.Marginals) (*engine.Counts, error) {
	if err := b.compile(ctx, p, true); err != nil {
		return nil, err
	}
	tallies, bounds := make([][]float64, len(b.blocks)), make([]float64, len(b.blocks))
	err := b.eachBlock(ctx, p, evidence, func(w *sweeper, i int) {
		w.group = b.putTurns(w.scope, w.block, m.Group)
		w.sweep(nil)
		out := w.run(tally, w.turns, w.kinds, w.pairs, cmp.Or(w.groupPairs, w.noPairs), w.group)
		tallies[i], bounds[i] = slices.Clone(w.get(out[0])), floats.Sum(w.get(w.bound))
		group, speaker, previous := w.get(w.group), w.get(out[1]), w.get(out[2])
		b.eachTurn(w.block, func(i, t, place int) {
			turn := b.first[i] + t
			m.Speaker[turn], m.Previous[turn] = 0, 0
			if t > 0 {
				m.Speaker[turn], m.Previous[turn] = speaker[place], previous[place]
			}
			if p.Coupled {
				m.Group[turn] = group[place]
			}
		})
	})
	if err != nil {
		return nil, err
	}
	counts := engine.NewCounts(len(p.LogF))
	for _, t := range tallies {
		addCounts(counts, t, p.Coupled)
	}
	counts.Bound = floats.Sum(bounds)
	return counts, nil
}

func (b *batch) Infer(ctx context.Context, p *engine.Transitions, evidence []float64, sweeps int) ([]engine.Posterior, error) {
	if err := b.compile(ctx, p, false); err != nil {
		return nil, err
	}
	posteriors := make([]engine.Posterior, len(b.conversations))
	for i, c := range b.conversations {
		posteriors[i] = engine.Posterior{Group: make([]float64, len(c.Speakers)), Reasoning: make([]float64, len(c.Speakers)*c.Members)}
	}
	err := b.eachBlock(ctx, p, evidence, func(w *sweeper, _ int) {
		w.group = put(w.scope, slices.Repeat([]float64{0.5}, b.blockTurns), turnAxes(b.blockTurns)...)
		for range sweeps - 1 {
			if w.sweep(nil); ctx.Err() != nil {
				return
			}
		}
		w.sweep(func(j int, marginals *array) {
			q := w.get(marginals)
			b.eachTurn(w.block, func(i, t, place int) {
				if members := b.conversations[i].Members; j < members {
					posteriors[i].Reasoning[t*members+j] = q[place]
				}
			})
		})
		group := w.get(w.group)
		b.eachTurn(w.block, func(i, t, place int) { posteriors[i].Group[t] = group[place] })
	})
	return posteriors, err
}

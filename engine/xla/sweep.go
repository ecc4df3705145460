package xla

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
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
	upload := func(s *scope) []*array {
		noPairs := put(s, make([]float64, roleCells*b.blockTurns), roles, 2, 2, b.steps, b.blockTurns/b.steps)
		return []*array{putTerms(s, p), putKinds(s, len(p.LogF)), noPairs}
	}
	return b.share(upload, func(shared []*array) error {
		return b.each(ctx, len(b.blocks), func(s *scope, i int) {
			k := b.blocks[i]
			turns := b.describe(s, k)
			visit(&sweeper{
				scope: s, block: k, coupled: p.Coupled, turns: turns, evidence: b.putTurns(s, k, evidence),
				terms: s.run(lookUp, turns, shared[0])[0], kinds: shared[1], noPairs: shared[2],
			}, i)
		})
	})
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
	tallies, bounds := make([][]float64, len(b.blocks)), make([]float64, len(b.blocks))
	err := b.eachBlock(ctx, p, evidence, func(w *sweeper, i int) {
		w.group = b.putTurns(w.scope, w.block, m.Group)
		w.sweep(nil)
		out := w.run(tally, w.turns, w.kinds, w.pairs, cmp.Or(w.groupPairs, w.noPairs), w.group)
		tallies[i], bounds[i] = w.get(out[0]), floats.Sum(w.get(w.bound))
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
	posteriors := make([]engine.Posterior, len(b.conversations))
	for i, c := range b.conversations {
		posteriors[i] = engine.Posterior{Group: make([]float64, len(c.Speakers)), Reasoning: make([]float64, len(c.Speakers)*c.Members)}
	}
	err := b.eachBlock(ctx, p, evidence, func(w *sweeper, _ int) {
		w.group = put(w.scope, slices.Repeat([]float64{0.5}, b.blockTurns), b.steps, b.blockTurns/b.steps)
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
	return posteriors, cmp.Or(err, ctx.Err())
}

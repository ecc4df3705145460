package xla

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A sweeper takes one block through the programs.
type sweeper struct {
	*worker
	block                  *block
	coupled                bool
	turns, terms, evidence *array

	pairs, groupPairs, bound *array // what the last sweep left
}

func (w *worker) begin(k *block, p *engine.Transitions, table *array) *sweeper {
	turns := w.describe(k)
	out := w.Run(lookUp, append([]*array{turns, table}, w.evidenceOf(k)...)...)
	return &sweeper{worker: w, block: k, coupled: p.Coupled, turns: turns, terms: out[0], evidence: out[1]}
}

func (b *batch) eachSweeper(ctx context.Context, p *engine.Transitions, visit func(*sweeper)) error {
	return b.each(ctx, func(w *worker) func(*block) {
		table := putTerms(w.Runner, p)
		return func(k *block) {
			s := w.begin(k, p, table)
			visit(s)
			w.Free(s.terms, s.evidence, s.pairs, s.groupPairs, s.bound)
		}
	})
}

// sweep updates the members' chains and then the group's. It hands each member's
// marginals to observe, unless that is nil.
func (s *sweeper) sweep(observe func(member int, q *array)) {
	s.Free(s.pairs, s.groupPairs, s.bound)
	out := s.Run(weighMembers, s.turns, s.terms, s.groupOf(s.block), s.evidence)
	weights := out[0]
	s.pairs, s.groupPairs, s.bound = nil, nil, out[1]
	if s.gpu && observe == nil {
		out = s.Run(smoothMembers(chainCount(s.block.members)), s.turns, weights, s.bound)
		s.Free(s.bound)
		s.pairs, s.bound = out[0], out[1]
	} else {
		for j := range s.block.members {
			q := s.smooth(weights, j, &s.pairs)
			if observe != nil {
				observe(j, q)
			}
			s.Free(q)
		}
	}
	s.Free(weights)
	if !s.coupled {
		return
	}
	out = s.Run(weighGroup, s.terms, s.pairs, s.block.group, s.bound)
	s.Free(s.bound)
	s.bound = out[1]
	s.replace(&s.block.group, s.smooth(out[0], everyone, &s.groupPairs))
	s.Free(out[0])
}

// smooth adds one chain to the bound and to pairs, which is nil for the first, and returns its marginals.
func (s *sweeper) smooth(weights *array, member int, pairs **array) *array {
	out := s.Run(smoothChain, s.turns, weights, s.number(member), cmp.Or(*pairs, weights), s.bound)
	s.Free(*pairs, s.bound)
	*pairs, s.bound = out[0], out[1]
	return out[2]
}

func (b *batch) Update(ctx context.Context, p *engine.Transitions) (*engine.Tally, error) {
	size := tallyRows * (columnKinds + kindCount(len(p.LogF)))
	parts := make([]float64, size*(1+len(b.workers)))
	err := b.eachSweeper(ctx, p, func(s *sweeper) {
		s.sweep(nil)
		floats.Add(parts[size*(1+s.index):][:size], s.tally(len(p.LogF)))
	})
	if b.updated = err == nil; err != nil {
		return nil, err
	}
	for part := range slices.Chunk(parts[size:], size) {
		floats.Add(parts[:size], part)
	}
	t := readTally(parts[:size], p)
	b.reasoning = t.Reasoning
	return t, nil
}

func (b *batch) Posteriors(ctx context.Context, p *engine.Transitions, sweeps int) ([]engine.Posterior, error) {
	posteriors := make([]engine.Posterior, len(b.conversations))
	for i, c := range b.conversations {
		posteriors[i] = engine.Posterior{Group: make([]float64, len(c.Speakers)), Reasoning: make([]float64, len(c.Speakers)*c.Members)}
	}
	return posteriors, b.eachSweeper(ctx, p, func(s *sweeper) {
		s.replace(&s.block.group, nil)
		for range sweeps - 1 {
			if s.sweep(nil); ctx.Err() != nil {
				return
			}
		}
		s.sweep(func(j int, marginals *array) {
			q := graphs.View[float64](s.Runner, marginals)
			b.eachTurn(s.block, func(i, t, place int) {
				if members := b.conversations[i].Members; j < members {
					posteriors[i].Reasoning[t*members+j] = q[place]
				}
			})
		})
		group := graphs.View[float64](s.Runner, s.block.group)
		b.eachTurn(s.block, func(i, t, place int) { posteriors[i].Group[t] = group[place] })
	})
}

package engine

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

const scaleRemedy = "give vectors of about unit length, or compute in float64"

// statistics are all that a round needs of the data, summed over shards and ranks.
type statistics struct {
	counts  *Counts
	moments []*Moments // of T0 and T1, or none under soft feedback
	// member and group correlate a turn's label with the speaker's S1, and with
	// the group's state, at the next turn.
	member, group Correlation
	elbo          float64
}

// A pass says what a sweep of the corpus is for.
type pass struct {
	hold     bool // the Gaussians never change, so the vectors are read once
	refit    bool // moments are wanted
	snapshot bool // q(s) is wanted on the host, even if the batch stays loaded
}

// expect sweeps every conversation once. It reads q(s) from group for a batch that lacks it.
func (c *corpus) expect(ctx context.Context, p *Params, group []float64, want pass) (st *statistics, err error) {
	densities, fresh := c.held, c.held == nil
	if fresh {
		if densities, err = p.emissions(c.frame); err != nil {
			return nil, fmt.Errorf("%w; %s", err, scaleRemedy)
		}
	}
	if want.hold {
		c.held = densities
	}
	width := c.frame.Width()
	st = &statistics{counts: NewCounts(p.Classes), moments: []*Moments{NewMoments(width), NewMoments(width)}}
	var form *Form
	if fresh {
		form = &densities.evidence
	}
	if err := c.sweep(ctx, st, p.transitions(), form, group, want); err != nil {
		return nil, err
	}
	st.elbo = st.counts.Bound + densities.baseline.total(c.totals) + c.openings
	if math.IsNaN(st.elbo) || math.IsInf(st.elbo, 0) {
		return nil, fmt.Errorf("the turns' densities overflow; %s", scaleRemedy)
	}
	return st, nil
}

// sweep adds to st what every shard of every rank gives. If evidence is nil, the turns keep what they have.
func (c *corpus) sweep(ctx context.Context, st *statistics, transitions *Transitions, evidence *Form, group []float64, want pass) error {
	err := c.each(ctx, func(s *shard) error {
		group := group[s.first:][:s.turns]
		if !s.current {
			if err := s.batch.Store(ctx, PerTurn{Evidence: s.evidence, Group: group}); err != nil {
				return err
			}
			s.current = true
		}
		if evidence != nil {
			if err := s.batch.Observe(ctx, *evidence); err != nil {
				return err
			}
		}
		if evidence != nil && want.hold && c.streamed() {
			if err := s.hold(ctx); err != nil {
				return err
			}
		}
		if err := st.update(ctx, s, transitions, want.refit); err != nil || !want.snapshot && !c.streamed() {
			return err
		}
		return s.batch.Fetch(ctx, PerTurn{Group: group})
	})
	if err != nil {
		return err
	}
	all := sums{append(st.counts.rows(), st.member[:], st.group[:]), []*float64{&st.counts.Bound}}
	return all.include(st.moments...).reduce(c.sum)
}

// update sweeps a shard, and adds what it gives.
func (st *statistics) update(ctx context.Context, s *shard, p *Transitions, refit bool) error {
	tally, err := s.batch.Update(ctx, p)
	if err != nil {
		return err
	}
	st.counts.Add(&tally.Counts)
	floats.Add(st.member[:], tally.Member[:])
	floats.Add(st.group[:], tally.Group[:])
	if !refit {
		return nil
	}
	// The lighter state is summed, and the heavier has the rest of the totals.
	// The other way round, rounding could swamp a state that has few turns.
	light := 1
	if tally.Reasoning > s.totals.Weight/2 {
		light = 0
	}
	m, err := s.batch.SpeakerMoments(ctx, T0+light)
	if err != nil {
		return err
	}
	st.moments[light].Add(m)
	st.moments[1-light].Add(s.totals)
	st.moments[1-light].addScaled(-1, m)
	return nil
}

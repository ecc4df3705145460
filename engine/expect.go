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
	moments [2]*Moments // of T0 and T1
	// member and group correlate a turn's label with the speaker's S1, and with
	// the group's state, at the next turn.
	member, group correlation
	elbo          float64
}

// expect sweeps every conversation once, and updates q(s) in group. With hold,
// the Gaussians never change, so the vectors are read once. Moments are summed only for a refit.
func (c *corpus) expect(ctx context.Context, p *Params, group []float64, hold, refit bool) (st *statistics, err error) {
	densities := c.held
	if densities == nil {
		if densities, err = p.emissions(c.frame); err != nil {
			return nil, fmt.Errorf("%w; %s", err, scaleRemedy)
		}
	}
	if hold {
		c.held = densities
	}
	transitions := p.transitions()
	width := c.frame.Width()
	st = &statistics{counts: NewCounts(p.Classes), moments: [2]*Moments{NewMoments(width), NewMoments(width)}}
	err = c.each(ctx, func(s *shard) error {
		m := Marginals{Group: group[s.first:][:s.turns], Speaker: c.scratch[0][:s.turns], Previous: c.scratch[1][:s.turns]}
		evidence := s.evidence
		if evidence == nil {
			evidence = c.scratch[2][:s.turns]
			if err := s.batch.Evaluate(ctx, densities.evidence, evidence); err != nil {
				return err
			}
			if hold {
				c.hold(s, evidence)
			}
		}
		counts, err := s.batch.Sweep(ctx, transitions, evidence, m)
		if err != nil {
			return err
		}
		st.counts.Add(counts)
		st.correlate(s.conversations, m)
		if !refit {
			return nil
		}
		return st.addMoments(ctx, s, m.Speaker)
	})
	if err != nil {
		return nil, err
	}
	all := sums{append(st.counts.rows(), st.member[:], st.group[:]), []*float64{&st.counts.Bound}}
	if err := all.include(st.moments[:]...).reduce(c.sum); err != nil {
		return nil, err
	}
	st.elbo = st.counts.Bound + densities.baseline.total(c.totals) + c.openings
	if math.IsNaN(st.elbo) || math.IsInf(st.elbo, 0) {
		return nil, fmt.Errorf("the turns' densities overflow; %s", scaleRemedy)
	}
	return st, nil
}

func (st *statistics) correlate(conversations []Conversation, m Marginals) {
	next := 1
	for _, conv := range conversations {
		for t := range len(conv.Labels) - 1 {
			if y := conv.Labels[t]; y >= 0 {
				st.member.observe(float64(y), m.Previous[next+t])
				st.group.observe(float64(y), m.Group[next+t])
			}
		}
		next += len(conv.Speakers)
	}
}

// addMoments sums the lighter state and leaves the heavier the rest of the
// totals. The other way round, rounding could swamp a state that has few turns.
func (st *statistics) addMoments(ctx context.Context, s *shard, weights []float64) error {
	light := 1
	if floats.Sum(weights) > s.totals.Weight/2 {
		light = 0
		rest := weights
		for _, conv := range s.conversations {
			for t := 1; t < len(conv.Speakers); t++ {
				rest[t] = max(0, 1-rest[t])
			}
			rest = rest[len(conv.Speakers):]
		}
	}
	m, err := s.batch.Moments(ctx, weights)
	if err != nil {
		return err
	}
	st.moments[light].Add(m)
	st.moments[1-light].Add(s.totals)
	st.moments[1-light].addScaled(-1, m)
	return nil
}

package judge

import "context"

// Surroundings revise a turn's own log-odds by those of the turns around it, since reasoning comes in stretches.
type Surroundings struct {
	// Centre is the mean own log-odds of the labelled turns.
	Centre float64 `json:"centre"`
	// Earlier stands in for Both where no later turn may be seen.
	Both    neighbourhood `json:"both"`
	Earlier neighbourhood `json:"earlier"`
}

// A neighbourhood is what is known around a turn, or a weight for each part of that. Log-odds are measured from the centre.
type neighbourhood [neighbourhoodWidth]float64

const (
	constant = iota
	itself
	nearBefore // a mean of the earlier turns' log-odds in which the last one or two count most
	farBefore  // and one that reaches back about seven turns
	nearAfter
	farAfter
	neighbourhoodWidth
)

// Each step away multiplies a turn's weight in those means by this.
const nearDecay, farDecay = 0.3, 0.85

var neighbourhoodSpread = neighbourhood{itself: 0.1, nearBefore: 0.1, farBefore: 0.1, nearAfter: 0.1, farAfter: 0.1}

func (w *neighbourhood) weigh(n *neighbourhood) (sum float64) {
	for i := range w {
		sum += w[i] * n[i]
	}
	return sum
}

func (s *Surroundings) weights(causal bool) *neighbourhood {
	if causal {
		return &s.Earlier
	}
	return &s.Both
}

func (s *Surroundings) neighbourhoods(own []float64) []neighbourhood {
	all := make([]neighbourhood, len(own))
	fade := func(mean, logOdds, decay float64) float64 { return decay*mean + (1-decay)*(logOdds-s.Centre) }
	for turn, logOdds := range own {
		all[turn][constant], all[turn][itself] = 1, logOdds-s.Centre
		if next := turn + 1; next < len(own) {
			all[next][nearBefore], all[next][farBefore] = fade(all[turn][nearBefore], logOdds, nearDecay), fade(all[turn][farBefore], logOdds, farDecay)
		}
	}
	for turn := len(own) - 1; turn > 0; turn-- {
		all[turn-1][nearAfter], all[turn-1][farAfter] = fade(all[turn][nearAfter], own[turn], nearDecay), fade(all[turn][farAfter], own[turn], farDecay)
	}
	return all
}

// revise returns a conversation's log-odds, given its turns' own. Nil Surroundings change nothing.
func (s *Surroundings) revise(own []float64, causal bool) []float64 {
	revised := append([]float64(nil), own...)
	if s != nil {
		for turn, n := range s.neighbourhoods(own) {
			revised[turn] += s.weights(causal).weigh(&n)
		}
	}
	return revised
}

// fitSurroundings goes on from s.
func (h heldOut) fitSurroundings(ctx context.Context, s Surroundings, baselineSpread float64) (*Surroundings, error) {
	for _, causal := range []bool{false, true} {
		weights, spreads := s.weights(causal), neighbourhoodSpread
		if spreads[constant] = min(1, baselineSpread); causal {
			clear(spreads[nearAfter:])
		}
		err := h.refine(ctx, weights[:], spreads[:], func(strip *strip, row rowWriter) {
			for n, start := range strip.starts[:len(strip.starts)-1] {
				around := s.neighbourhoods(h.own(strip, n))
				for turn := range around {
					row(start+turn, around[turn][:], around[turn][itself]+s.Centre)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return &s, nil
}

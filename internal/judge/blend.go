package judge

import "context"

// blend weighs the regression against the network, and calibrates their sum.
type blend struct{ centre, shift, regression, network float64 }

func (b blend) logOdds(byRegression, byNetwork float64) float64 {
	return b.centre + b.shift + b.regression*(byRegression-b.centre) + b.network*(byNetwork-b.centre)
}

// blendSpread is the prior standard deviation of the shift, of the regression's weight, and at most of the network's.
const blendSpread = 0.2

// priorBlend stands if the network saw every conversation. A network that has seen few labels is mostly noise.
func priorBlend(labels float64) blend {
	network := 0.1 * labels / (labels + 500)
	return blend{regression: 1 - network, network: network}
}

// fitBlend learns from the turns whose labels neither part saw: seen, unless it is nil, marks the network's conversations.
// A part that comes out with a negative weight is left out, and the rest is fitted again.
func (t *trace) fitBlend(ctx context.Context, prior blend, seen []bool) (blend, error) {
	centre := logit(t.rate)
	for {
		w := []float64{prior.shift, prior.regression, prior.network}
		spreads := []float64{blendSpread, blendSpread * indicator(prior.regression > 0), min(blendSpread, 2*prior.network)}
		err := t.refine(ctx, w, spreads, func(s *strip, row rowWriter) {
			features := []float64{1, 0, 0}
			for n, start := range s.starts[:len(s.starts)-1] {
				for turn := start; turn < s.starts[n+1] && (seen == nil || !seen[s.first+n]); turn++ {
					regression, network := s.opinions(turn)
					features[1], features[2] = regression-centre, network-centre
					row(turn, features, centre)
				}
			}
		})
		switch b := (blend{centre, w[0], w[1], w[2]}); {
		case err != nil:
			return blend{}, err
		case b.network < 0:
			prior.network = 0
		case b.regression < 0:
			prior.regression = 0
		default:
			return b, nil
		}
	}
}

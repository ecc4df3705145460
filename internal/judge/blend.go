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

// fitBlend learns from the turns whose labels neither part saw. A part that comes out with a
// negative weight is left out, and the rest is fitted again.
func (q *question) fitBlend(ctx context.Context, prior blend, outOfFold, byNetwork []float64, isUnseen func(row int) bool) (blend, error) {
	var unseen []int
	var target []float64
	for i := range q.places {
		if isUnseen(i) {
			unseen, target = append(unseen, i), append(target, q.Target[i])
		}
	}
	centre, features := logit(q.rate), []float64{1, 0, 0}
	for {
		w := []float64{prior.shift, prior.regression, prior.network}
		spreads := []float64{blendSpread, blendSpread * indicator(prior.regression > 0), min(blendSpread, 2*prior.network)}
		err := refine(ctx, w, spreads, target, func(row int) ([]float64, float64) {
			features[1], features[2] = outOfFold[unseen[row]]-centre, byNetwork[unseen[row]]-centre
			return features, centre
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

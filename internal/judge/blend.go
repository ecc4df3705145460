package judge

import "context"

// blend weighs the regression against the network, and calibrates their sum.
type blend struct{ centre, shift, regression, network float64 }

func (b blend) logOdds(byRegression, byNetwork float64) float64 {
	return b.centre + b.shift + b.regression*(byRegression-b.centre) + b.network*(byNetwork-b.centre)
}

// blendSpread is the prior standard deviation of both weights and of the shift.
const blendSpread = 0.2

// priorBlend stands if the network saw every conversation. A network that has seen few labels is mostly noise.
func priorBlend(labels int) blend {
	network := 0.1 * float64(labels) / float64(labels+500)
	return blend{regression: 1 - network, network: network}
}

// fitBlend learns from the turns whose labels neither part saw. A part that comes out with a
// negative weight is left out, and the rest is fitted again.
func (q *question) fitBlend(ctx context.Context, prior blend, outOfFold, byNetwork []float64, isUnseen func(row int) bool) (blend, error) {
	var unseen []int
	for i := range q.places {
		if isUnseen(i) {
			unseen = append(unseen, i)
		}
	}
	prior.centre = logit(q.rate)
	for {
		regressionSpread, networkSpread := blendSpread*indicator(prior.regression > 0), blendSpread*indicator(prior.network > 0)
		d := newDesign(len(unseen), 3)
		for row, i := range unseen {
			d.target[row], d.offset[row] = q.target[i], prior.logOdds(outOfFold[i], byNetwork[i])
			copy(d.row(row), []float32{
				blendSpread,
				float32(regressionSpread * (outOfFold[i] - prior.centre)),
				float32(networkSpread * (byNetwork[i] - prior.centre)),
			})
		}
		w, err := d.solve(ctx, span{})
		if err != nil {
			return blend{}, err
		}
		b := prior
		b.shift += blendSpread * float64(w.dense[0])
		b.regression += regressionSpread * float64(w.dense[1])
		b.network += networkSpread * float64(w.dense[2])
		switch {
		case b.network < 0:
			prior.network = 0
		case b.regression < 0:
			prior.regression = 0
		default:
			return b, nil
		}
	}
}

package evidence

import "context"

// blend weighs the regression against the network, and calibrates their sum.
type blend struct{ centre, shift, regression, network float64 }

func (b blend) logOdds(byRegression, byNetwork float64) float64 {
	return b.centre + b.shift + b.regression*(byRegression-b.centre) + b.network*(byNetwork-b.centre)
}

const (
	// The prior means of the two weights, which stand if the network saw every conversation.
	regressionWeight = 0.9
	networkWeight    = 0.1
	// blendSpread is the prior standard deviation of both weights and of the shift.
	blendSpread = 0.2
)

// fitBlend learns from the turns whose labels neither part saw. A part that comes out with a
// negative weight is left out, and the rest is fitted again.
func (c *corpus) fitBlend(ctx context.Context, outOfFold, byNetwork []float64, seenByNetwork []bool) (blend, error) {
	var unseen []int
	for i, at := range c.labelled {
		if !seenByNetwork[at.conversation] {
			unseen = append(unseen, i)
		}
	}
	prior := blend{centre: logit(c.rate), regression: regressionWeight, network: networkWeight}
	for {
		regressionSpread, networkSpread := blendSpread*indicator(prior.regression > 0), blendSpread*indicator(prior.network > 0)
		d := newDesign(len(unseen), 3)
		for row, i := range unseen {
			d.target[row], d.offset[row] = indicator(c.label(c.labelled[i]) > 0), prior.logOdds(outOfFold[i], byNetwork[i])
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

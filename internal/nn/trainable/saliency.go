package trainable

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Attribution shares a prediction out among an answer's tokens.
type Attribution struct {
	Value    float64   // the prediction
	Baseline float64   // from Integrate: the prediction with every word vector at zero
	Tokens   []float64 // signed
}

// Gradients gives each token the prediction's gradient times its vector.
func (p *Predictor) Gradients(ctx context.Context, answers [][]Token) ([]Attribution, error) {
	probes := wholeProbes(answers)
	if err := p.evaluate(ctx, probes, true); err != nil {
		return nil, err
	}
	attributions := make([]Attribution, len(probes))
	for i, probe := range probes {
		attributions[i] = Attribution{Value: probe.value, Tokens: probe.slopes}
	}
	return attributions, nil
}

const (
	firstPoints  = 16
	pointsARound = 16
	mostPoints   = 1024
	// Integration stops when the sum is within relativeGap of f(x) - f(baseline), or within
	// absoluteGap, which is about the rounding error of a float32 prediction.
	relativeGap = 0.01
	absoluteGap = 1e-6
)

// Integrate returns integrated gradients along the line from zero word vectors to the answer's.
//
// The gradient jumps wherever max pooling changes hands, so no fixed rule is good for every answer.
// But each point also yields the prediction, so the trapezoid rule's error on each interval is
// known, and the worst intervals are halved until the total is small.
func (p *Predictor) Integrate(ctx context.Context, tokens []Token) (Attribution, error) {
	var path, fresh []*probe
	for i := range firstPoints {
		fresh = append(fresh, &probe{tokens: tokens, scale: float64(i) / (firstPoints - 1)})
	}
	for {
		if err := p.evaluate(ctx, fresh, true); err != nil {
			return Attribution{}, err
		}
		path = append(path, fresh...)
		slices.SortFunc(path, func(a, b *probe) int { return cmp.Compare(a.scale, b.scale) })

		result := Attribution{Value: path[len(path)-1].value, Baseline: path[0].value, Tokens: make([]float64, len(tokens))}
		type interval struct{ middle, miss float64 }
		var intervals []interval
		gap := 0.0
		for i, right := range path[1:] {
			left := path[i]
			miss := left.value - right.value
			for j := range tokens {
				area := (right.scale - left.scale) * (left.slopes[j] + right.slopes[j]) / 2
				result.Tokens[j] += area
				miss += area
			}
			gap += miss
			intervals = append(intervals, interval{(left.scale + right.scale) / 2, math.Abs(miss)})
		}
		if math.Abs(gap) <= max(relativeGap*math.Abs(result.Value-result.Baseline), absoluteGap) || len(path) >= mostPoints {
			return result, nil
		}
		slices.SortStableFunc(intervals, func(a, b interval) int { return cmp.Compare(b.miss, a.miss) })
		fresh = nil
		for _, worst := range intervals[:min(pointsARound, len(intervals))] {
			fresh = append(fresh, &probe{tokens: tokens, scale: worst.middle})
		}
	}
}

package judge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A belief is a regression that is held before any label. The labels say how far it is believed, from the prior N(weight, spread²).
type belief struct {
	*Regression
	weight, spread float64
	// anchor, if it is not 0, says that its level is believed too, with this spread. Otherwise the labels' rate sets that.
	anchor float64
	// apart, if it is not nil, adds to each row what no regression can hold. The caller then adds it to each prediction.
	apart []float64
}

// Examples hold, for a class, the vectors of a few sentences that have it, and of a few that have none of its dimension's classes.
type Examples struct{ With, Without [][]float32 }

const (
	// An unrelated turn, at a cosine of 0 with the examples, starts at 5 in 100, and one at 0.4 at even odds.
	examplesIntercept, examplesSlope = -3, 7.5
	// The examples without the class count for less, since most turns are that anyway.
	withoutWeight = 0.5
	// phenomenonWeight, for a turn's cosine with the phenomenon, was chosen on real lessons.
	phenomenonWeight = 2
)

// regression ranks turns by their cosine with the examples' mean. The vectors must be centred, as an encoder's reduced ones are.
func (e Examples) regression(dim int) *Regression {
	r := blank(dim)
	add := func(vectors [][]float32, weight float64) {
		for _, vector := range vectors {
			for j, v := range vector {
				r.Vector.Weights[j] += weight * float64(v) / float64(len(vectors))
			}
		}
	}
	add(e.With, 1)
	add(e.Without, -withoutWeight)
	floats.Scale(examplesSlope/max(floats.Norm(r.Vector.Weights, 2), 1e-6), r.Vector.Weights)
	r.Baseline, r.Threshold = examplesIntercept, examplesIntercept/3
	return r
}

// blank is a regression that gives every turn the log-odds 0.
func blank(dim int) *Regression {
	zeros := func(n int) Linear { return Linear{make([]float64, n), make([]float64, n)} }
	return &Regression{Network: zeros(1), Vector: zeros(dim), Context: zeros(contextWidth), Weighing: unworded}
}

// beliefs are, first to last, what a regression may start from: a trained one, examples, and for reasoning the rule
// and the phenomenon.
// Where there are examples, the rule has no say until the labels give it one.
func (c *corpus) beliefs(trained *Regression, examples Examples, reasoning bool) (all []belief) {
	if trained != nil {
		return []belief{{Regression: trained, weight: 1, spread: 0.1, anchor: 0.4}}
	}
	if examples.With != nil {
		all = append(all, belief{Regression: examples.regression(c.dim), weight: 1, spread: 0.5, anchor: 0.6})
	}
	if reasoning && c.madeUp < 1 {
		all = append(all, belief{Regression: rule(c.dim), weight: indicator(all == nil), spread: 0.5})
	}
	if reasoning {
		onTopic := blank(c.dim)
		onTopic.Context.Weights[likePhenomenon] = phenomenonWeight
		all = append(all, belief{Regression: onTopic, weight: 1})
	}
	return all
}

// startFrom weighs the beliefs by the labels, and makes their sum the prior mean of the question's weights.
func (q *question) startFrom(ctx context.Context, beliefs []belief) error {
	weights, spreads := []float64{logit(q.rate)}, []float64{freeSpread}
	columns := [][]float64{slices.Repeat([]float64{1}, len(q.places))}
	for _, b := range beliefs {
		column := make([]float64, len(q.places))
		for i, at := range q.places {
			column[i] = b.own(q.settings[at.conversation].view(at.turn), 0)
		}
		if b.apart != nil {
			floats.Add(column, b.apart)
		}
		level := stat.Mean(column, nil)
		if floats.AddConst(-level, column); b.anchor > 0 {
			weights[0], spreads[0] = level, b.anchor
		}
		weights, spreads, columns = append(weights, b.weight), append(spreads, b.spread), append(columns, column)
	}
	features := make([]float64, len(columns))
	row := func(i int) ([]float64, float64) {
		for j, column := range columns {
			features[j] = column[i]
		}
		return features, 0
	}
	if err := refine(ctx, weights, spreads, q.Target, row); err != nil {
		return err
	}
	q.beliefs = slices.Clone(beliefs)
	for j := range q.beliefs {
		weights[j+1] = math.Max(weights[j+1], 0)
		q.beliefs[j].weight = weights[j+1]
	}
	for i := range q.Offset {
		features, _ := row(i)
		q.Offset[i] = floats.Dot(weights, features)
	}
	return nil
}

// labelsForThreshold is how many labels have as much say in the threshold as an anchored belief.
const labelsForThreshold = 100

// threshold takes the one that the labels alone would give.
func (q *question) threshold(byLabels float64) float64 {
	if q.beliefs == nil || q.beliefs[0].anchor == 0 {
		return byLabels
	}
	labels := float64(len(q.places))
	return (labels*byLabels + labelsForThreshold*q.beliefs[0].Threshold) / (labels + labelsForThreshold)
}

// addWeights adds those of another regression, times a weight, to the terms that it has. It leaves the means and the baseline.
func (r *Regression) addWeights(other *Regression, weight float64) {
	for _, pair := range [][2]Linear{{r.Vector, other.Vector}, {r.Previous, other.Previous}, {r.Context, other.Context}} {
		floats.AddScaled(pair[0].Weights[:len(pair[1].Weights)], weight, pair[1].Weights)
	}
	for _, pair := range [][2][]float32{{r.Wording, other.Wording}, {r.Before, other.Before}} {
		for j, w := range pair[1] {
			pair[0][j] += float32(weight) * w
		}
	}
}

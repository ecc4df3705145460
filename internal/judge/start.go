package judge

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A belief is a regression that is held before any label. The labels say how far it is believed, from the prior N(weight, spread²).
type belief struct {
	*Regression
	weight, spread float64
	// anchor, if it is not 0, says that its level is believed too, with this spread. Otherwise the labels' rate sets that.
	anchor float64
	// apart, if it is not nil, adds to each conversation what no regression can hold. The caller then adds it to each prediction.
	apart []float64
	mean  float64 // of its log-odds, over the answered turns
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
func (c *Corpus) beliefs(trained *Regression, examples Examples, reasoning bool) (all []belief) {
	if trained != nil {
		return []belief{{Regression: trained, weight: 1, spread: 0.1, anchor: 0.4}}
	}
	if examples.With != nil {
		all = append(all, belief{Regression: examples.regression(c.dim), weight: 1, spread: 0.5, anchor: 0.6})
	}
	if reasoning && c.options.MadeUp < 1 {
		all = append(all, belief{Regression: rule(c.dim), weight: indicator(all == nil), spread: 0.5})
	}
	if reasoning {
		onTopic := blank(c.dim)
		onTopic.Context.Weights[likePhenomenon] = phenomenonWeight
		all = append(all, belief{Regression: onTopic, weight: 1})
	}
	return all
}

// startFromBeliefs weighs each question's beliefs by its labels. Their sum is then the prior mean of its weights.
func (t *table) startFromBeliefs(ctx context.Context) error {
	weighers := make([][]weigher, len(t.questions))
	for k, q := range t.questions {
		for _, b := range q.beliefs {
			weighers[k] = append(weighers[k], b.weigher())
		}
	}
	err := t.retrace(func(q *question) int { return len(q.beliefs) }, func(_ int, s *sheet, start int, strips []*strip) error {
		for turn, v := range s.views() {
			for k, q := range t.questions {
				for j := 0; j < len(q.beliefs) && strips[k].answers[start+turn] != unanswered; j++ {
					logOdds := weighers[k][j].own(v, 0)
					if apart := q.beliefs[j].apart; apart != nil {
						logOdds += apart[s.number]
					}
					strips[k].columns[j][start+turn] = float32(logOdds)
				}
			}
		}
		return nil
	})
	for k := 0; err == nil && k < len(t.questions); k++ {
		err = t.questions[k].weighBeliefs(ctx)
	}
	return err
}

func (q *question) weighBeliefs(ctx context.Context) error {
	means, err := q.columnMeans(len(q.beliefs))
	if err != nil {
		return err
	}
	weights, spreads := []float64{logit(q.rate)}, []float64{freeSpread}
	for j, b := range q.beliefs {
		if b.anchor > 0 {
			weights[0], spreads[0] = means[j], b.anchor
		}
		weights, spreads = append(weights, b.weight), append(spreads, b.spread)
	}
	err = q.refine(ctx, weights, spreads, func(s *strip, row rowWriter) {
		features := slices.Repeat([]float64{1}, len(weights))
		for turn := range s.answers {
			for j, column := range s.columns {
				features[1+j] = float64(column[turn]) - means[j]
			}
			row(turn, features, 0)
		}
	})
	q.level, q.beliefs = weights[0], slices.Clone(q.beliefs)
	for j := range q.beliefs {
		q.beliefs[j].weight, q.beliefs[j].mean = max(weights[1+j], 0), means[j]
	}
	return err
}

// believed is a turn's log-odds by the weighed beliefs.
func (q *question) believed(s *strip, turn int) float64 {
	logOdds := q.level
	for j, b := range q.beliefs {
		logOdds += b.weight * (float64(s.columns[j][turn]) - b.mean)
	}
	return logOdds
}

// labelsForThreshold is how many labels have as much say in the threshold as an anchored belief.
const labelsForThreshold = 100

// threshold takes the one that the labels alone would give.
func (q *question) threshold(byLabels float64) float64 {
	if q.beliefs == nil || q.beliefs[0].anchor == 0 {
		return byLabels
	}
	labels := float64(q.rows)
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

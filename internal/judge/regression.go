package judge

import (
	"context"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// folds are runs of consecutive labelled turns, which keeps most conversations whole, and
// files of similar names together, and also works for a single conversation.
const folds = 4

// A question is a table with a yes or a no for each of its turns.
type question struct {
	table
	rate     float64 // of yes
	fromRule bool
}

// ask shares the table's columns. If fromRule is set, the weights' prior means are the rule's, and otherwise 0.
func (t *table) ask(answers []float64, fromRule bool) *question {
	q := &question{table: *t, rate: (floats.Sum(answers) + 0.5) / (float64(len(answers)) + 1), fromRule: fromRule}
	q.target, q.offset = answers, make([]float64, len(answers))
	meanRule := stat.Mean(t.rule, nil)
	for i := range q.offset {
		q.offset[i] = logit(q.rate) + indicator(fromRule)*(t.rule[i]-meanRule)
	}
	return q
}

// solveWithFolds returns the weights, and for each turn the log-odds from a fit without its fold.
func (q *question) solveWithFolds(ctx context.Context) (whole weights, outOfFold []float64, err error) {
	rows := len(q.places)
	outOfFold = make([]float64, rows)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		whole, err = q.solve(ctx, span{})
		return err
	})
	for fold := range folds {
		group.Go(func() error {
			heldOut := span{fold * rows / folds, (fold + 1) * rows / folds}
			w, err := q.solve(ctx, heldOut)
			for i := heldOut.from; i < heldOut.to && err == nil; i++ {
				outOfFold[i] = q.logOdds(w, i)
			}
			return err
		})
	}
	err = group.Wait()
	return whole, outOfFold, err
}

// fitRegression returns the regression for evidence, and its out-of-fold log-odds for each labelled turn.
func (c *corpus) fitRegression(ctx context.Context, byNetwork []float64, seenByNetwork []bool, doubt float64) (*Regression, []float64, error) {
	q := c.askEvidence()
	whole, outOfFold, err := q.solveWithFolds(ctx)
	if err != nil {
		return nil, nil, err
	}
	b, err := q.fitBlend(ctx, priorBlend(len(c.labelled)), outOfFold, byNetwork, func(i int) bool { return !seenByNetwork[c.labelled[i].conversation] })
	if err != nil {
		return nil, nil, err
	}
	for i := range outOfFold {
		outOfFold[i] = (1-doubt)*b.logOdds(outOfFold[i], byNetwork[i]) + doubt*q.rule[i]
	}
	r := q.assemble(whole, b, stat.Mean(byNetwork, nil))
	r.leanOnRule(doubt)
	// Halfway, in log-odds, between "more likely than not" and "more likely than usual". The
	// first misses much of what is rare, and the second flags two turns for each true one.
	r.Threshold = logit(c.rate) / 2
	return r, outOfFold, nil
}

func (c *corpus) askEvidence() *question {
	answers := make([]float64, len(c.labelled))
	for i, at := range c.labelled {
		answers[i] = indicator(c.label(at) > 0)
	}
	return c.newTable(c.labelled, flat).ask(answers, true)
}

// assemble folds the table's scales and the blend into weights on the raw features.
func (q *question) assemble(w weights, b blend, networkMean float64) *Regression {
	raw := make([]float64, len(q.means))
	for j := range raw {
		raw[j] = q.spreads[j] * float64(w.dense[j])
	}
	floats.AddScaled(raw[q.dim:], indicator(q.fromRule), ruleWeights[:])
	r := &Regression{
		Network:  Linear{[]float64{0}, []float64{networkMean}},
		Vector:   Linear{raw[:q.dim], q.means[:q.dim]},
		Context:  Linear{raw[q.dim:], q.means[q.dim:]},
		Weighing: q.weighing, Wording: make([]float32, wordingBuckets), Before: make([]float32, wordingBuckets),
	}
	for j, bucket := range q.buckets {
		if bucket < wordingBuckets {
			r.Wording[bucket] = float32(wordingSpread * w.sparse[j])
		} else {
			r.Before[bucket-wordingBuckets] = float32(beforeSpread * w.sparse[j])
		}
	}
	rows, meanLogOdds := float64(len(q.places)), 0.0
	for i, row := range q.sparse {
		meanLogOdds += q.logOdds(w, i) / rows
		for _, e := range row {
			if part := float64(e.value) * w.sparse[e.column] / rows; q.buckets[e.column] < wordingBuckets {
				r.WordingMean += part
			} else {
				r.BeforeMean += part
			}
		}
	}
	r.scale(b.regression)
	r.Baseline, r.Network.Weights[0] = b.logOdds(meanLogOdds, networkMean), b.network
	return r
}

// scale multiplies the log-odds.
func (r *Regression) scale(by float64) {
	r.Baseline, r.WordingMean, r.BeforeMean = by*r.Baseline, by*r.WordingMean, by*r.BeforeMean
	for _, term := range []Linear{r.Network, r.Vector, r.Context} {
		floats.Scale(by, term.Weights)
	}
	for _, table := range [][]float32{r.Wording, r.Before} {
		for j := range table {
			table[j] *= float32(by)
		}
	}
}

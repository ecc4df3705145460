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
	rate    float64 // of yes
	beliefs []belief
}

// ask shares the table's columns.
func (t *table) ask(ctx context.Context, answers []float64, beliefs []belief) (*question, error) {
	q := &question{table: *t, rate: (floats.Sum(answers) + 0.5) / (float64(len(answers)) + 1)}
	q.target, q.offset = answers, make([]float64, len(answers))
	return q, q.startFrom(ctx, beliefs)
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

// heldOut holds labelled turns' log-odds from fits that did not see their labels: their own, and with their surroundings.
type heldOut struct {
	places       []place
	own, logOdds []float64
}

// An opinion is the network's log-odds for each turn of each conversation.
type opinion struct {
	logOdds [][]float64
	seen    []bool // in its training, for each conversation
	prior   blend
}

// learn returns the regression that answers the question, but for its Threshold. The network may be nil.
func (q *question) learn(ctx context.Context, network *opinion) (*Regression, heldOut, error) {
	whole, outOfFold, err := q.solveWithFolds(ctx)
	if err != nil {
		return nil, heldOut{}, err
	}
	if network == nil {
		network = &opinion{make([][]float64, len(q.settings)), make([]bool, len(q.settings)), blend{regression: 1}}
	}
	byNetwork := make([]float64, len(q.places))
	for i, at := range q.places {
		if logOdds := network.logOdds[at.conversation]; logOdds != nil {
			byNetwork[i] = logOdds[at.turn]
		}
	}
	b, err := q.fitBlend(ctx, network.prior, outOfFold, byNetwork, func(i int) bool { return !network.seen[q.places[i].conversation] })
	if err != nil {
		return nil, heldOut{}, err
	}
	r, own := q.assemble(whole, b, stat.Mean(byNetwork, nil)), make([][]float64, len(q.settings))
	for i, at := range q.places {
		if own[at.conversation] == nil {
			own[at.conversation] = q.settings[at.conversation].ownLogOdds([]*Regression{r}, network.logOdds[at.conversation])[0]
		}
		outOfFold[i] = b.logOdds(outOfFold[i], byNetwork[i])
		own[at.conversation][at.turn] = outOfFold[i]
	}
	var start *Surroundings
	if q.beliefs != nil {
		start = q.beliefs[0].Surroundings
	}
	if r.Surroundings, err = q.fitSurroundings(ctx, own, start); err != nil {
		return nil, heldOut{}, err
	}
	held := heldOut{q.places, outOfFold, make([]float64, len(outOfFold))}
	for i := range own {
		own[i] = r.Surroundings.revise(own[i], false)
	}
	for i, at := range q.places {
		held.logOdds[i] = own[at.conversation][at.turn]
	}
	return r, held, nil
}

// assemble folds the table's scales, the beliefs and the blend into weights on the raw features.
func (q *question) assemble(w weights, b blend, networkMean float64) *Regression {
	raw := make([]float64, len(q.means))
	for j := range raw {
		raw[j] = q.spreads[j] * float64(w.dense[j])
	}
	term := func(from, to int) Linear { return Linear{raw[from:to], q.means[from:to]} }
	r := &Regression{Network: Linear{[]float64{0}, []float64{networkMean}}, Weighing: q.weighing}
	vectors := len(raw) - contextWidth
	if r.Vector, r.Context = term(0, q.dim), term(vectors, len(raw)); vectors > q.dim {
		r.Previous = term(q.dim, vectors)
	}
	if q.weighing != unworded {
		r.Wording, r.Before = make([]float32, wordingBuckets), make([]float32, wordingBuckets)
	}
	for j, bucket := range q.buckets {
		if bucket < wordingBuckets {
			r.Wording[bucket] = float32(q.wording * w.sparse[j])
		} else {
			r.Before[bucket-wordingBuckets] = float32(beforeSpread * w.sparse[j])
		}
	}
	for _, belief := range q.beliefs {
		r.addWeights(belief.Regression, belief.weight)
	}
	rows, meanLogOdds := float64(len(q.places)), 0.0
	for i, at := range q.places {
		own, before := q.settings[at.conversation].wordings(at.turn)
		meanLogOdds += q.logOdds(w, i) / rows
		r.WordingMean += r.Weighing.wording(r.Wording, own) / rows
		r.BeforeMean += shared.wording(r.Before, before) / rows
	}
	r.scale(b.regression)
	r.Baseline, r.Network.Weights[0] = b.logOdds(meanLogOdds, networkMean), b.network
	return r
}

// scale multiplies the own log-odds.
func (r *Regression) scale(by float64) {
	r.Baseline, r.WordingMean, r.BeforeMean = by*r.Baseline, by*r.WordingMean, by*r.BeforeMean
	for _, term := range []Linear{r.Network, r.Vector, r.Previous, r.Context} {
		floats.Scale(by, term.Weights)
	}
	for _, table := range [][]float32{r.Wording, r.Before} {
		for j := range table {
			table[j] *= float32(by)
		}
	}
}

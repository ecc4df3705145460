package judge

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/internal/judge/logistic"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// folds are runs of consecutive labelled turns, which keeps most conversations whole, and
// files of similar names together, and also works for a single conversation.
const folds = 4

// A question is a table with a yes or a no for each of its turns.
type question struct {
	*table
	logistic.Problem
	rate    float64 // of yes
	beliefs []belief
}

// ask shares the table's columns.
func (t *table) ask(ctx context.Context, answers []float64, beliefs []belief) (*question, error) {
	q := &question{table: t, rate: (floats.Sum(answers) + 0.5) / (float64(len(answers)) + 1)}
	q.Target, q.Offset = answers, make([]float64, len(answers))
	return q, q.startFrom(ctx, beliefs)
}

// A solution is a question's weights, dense and then sparse, and each turn's log-odds from a fit without its fold.
type solution struct {
	weights   []float32
	outOfFold []float64
}

// solve fits all the questions and all their folds as one batch. With no folds, there is no outOfFold.
func (t *table) solve(ctx context.Context, folds int, questions ...*question) ([]solution, error) {
	var problems []logistic.Problem
	rows := len(t.places)
	for _, q := range questions {
		problems = append(problems, q.Problem)
		for fold := range folds {
			p := q.Problem
			p.HeldOut = logistic.Span{From: fold * rows / folds, To: (fold + 1) * rows / folds}
			problems = append(problems, p)
		}
	}
	on := t.device
	if t.weighing == unworded { // few rows and few weights, which take less time to fit than to compile
		on = nil
	}
	weights, err := logistic.Solve(ctx, on, t.Design, problems)
	if err != nil {
		return nil, err
	}
	solutions := make([]solution, len(questions))
	parallel.Each(len(questions), func(k int) {
		first := k * (folds + 1)
		solutions[k].weights = weights[first]
		for n := first + 1; n <= first+folds; n++ {
			for i := problems[n].HeldOut.From; i < problems[n].HeldOut.To; i++ {
				solutions[k].outOfFold = append(solutions[k].outOfFold, questions[k].logOdds(weights[n], i))
			}
		}
	})
	return solutions, nil
}

func (q *question) logOdds(weights []float32, i int) float64 { return q.Offset[i] + q.Dot(weights, i) }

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
func (q *question) learn(ctx context.Context, s solution, network *opinion) (*Regression, heldOut, error) {
	outOfFold := s.outOfFold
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
	r, own := q.assemble(s.weights, b, stat.Mean(byNetwork, nil)), make([][]float64, len(q.settings))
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
func (q *question) assemble(w []float32, b blend, networkMean float64) *Regression {
	raw := make([]float64, len(q.means))
	for j := range raw {
		raw[j] = q.spreads[j] * float64(w[j])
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
			r.Wording[bucket] = float32(q.wording * float64(w[q.Width+j]))
		} else {
			r.Before[bucket-wordingBuckets] = float32(beforeSpread * float64(w[q.Width+j]))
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

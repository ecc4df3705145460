package evidence

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The spreads are prior standard deviations of weights, chosen by cross-validation (docs/accuracy.md).
const (
	baselineSpread = 5
	vectorSpread   = 1 // for vectors scaled to lie at unit distance from their mean
	wordingSpread  = 2
	// leastTurns is how many labelled turns a bucket must occur in to get a weight.
	leastTurns = 3
	// folds are runs of consecutive labelled turns, which keeps most conversations whole, and
	// files of similar names together, and also works for a single conversation.
	folds = 4
)

// table is the labelled turns as a design whose dense columns are the vector, the context and a constant.
type table struct {
	*design
	means, spreads []float64 // of the vector and the context
	buckets        []uint16  // the bucket of each sparse column
}

// fitRegression returns the regression, and for each labelled turn log-odds from a fit without its fold.
func (c *corpus) fitRegression(ctx context.Context, byNetwork []float64, seenByNetwork []bool) (*Regression, []float64, error) {
	t := c.newTable()
	rows := len(c.labelled)
	var whole weights
	outOfFold := make([]float64, rows)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		whole, err = t.solve(groupCtx, span{})
		return err
	})
	for fold := range folds {
		group.Go(func() error {
			heldOut := span{fold * rows / folds, (fold + 1) * rows / folds}
			w, err := t.solve(groupCtx, heldOut)
			for i := heldOut.from; i < heldOut.to && err == nil; i++ {
				outOfFold[i] = t.logOdds(w, i)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}

	b, err := c.fitBlend(ctx, outOfFold, byNetwork, seenByNetwork)
	if err != nil {
		return nil, nil, err
	}
	for i := range outOfFold {
		outOfFold[i] = b.logOdds(outOfFold[i], byNetwork[i])
	}
	return c.assemble(t, whole, b, stat.Mean(byNetwork, nil)), outOfFold, nil
}

func (c *corpus) newTable() *table {
	rows, features := len(c.labelled), c.dim+contextWidth
	t := &table{design: newDesign(rows, features+1), means: make([]float64, features)}
	t.sparse, t.value = make([][]uint16, 0, rows), make([]float64, 0, rows)
	var s *setting
	for i, at := range c.labelled {
		if i == 0 || at.conversation != c.labelled[i-1].conversation {
			conversation := c.conversations[at.conversation]
			s = newSetting(conversation, func(turn int, buckets []uint16) {
				if conversation.Labels[turn] >= 0 {
					t.sparse, t.value = append(t.sparse, slices.Clone(buckets)), append(t.value, bucketValue(len(buckets)))
				}
			})
		}
		row := t.row(i)
		copy(row, c.vector(at))
		for j, v := range s.features(at.turn) {
			row[c.dim+j] = float32(v)
		}
		row[features] = baselineSpread
		t.target[i], t.offset[i] = indicator(c.label(at) > 0), logit(c.rate)
	}
	t.centreAndScale(c.dim)
	t.dropRareBuckets()
	return t
}

func (t *table) centreAndScale(dim int) {
	rows := len(t.target)
	for i := range rows {
		for j := range t.means {
			t.means[j] += float64(t.row(i)[j])
		}
	}
	floats.Scale(1/float64(rows), t.means)
	squares := 0.0
	for i := range rows {
		for j, v := range t.row(i)[:dim] {
			squares += (float64(v) - t.means[j]) * (float64(v) - t.means[j])
		}
	}
	// The floor keeps rounding noise in identical vectors from being blown up.
	distance := max(math.Sqrt(squares/float64(rows)), 1e-3)
	t.spreads = append(slices.Repeat([]float64{vectorSpread / distance}, dim), contextSpread[:]...)
	for i := range rows {
		row := t.row(i)
		for j, mean := range t.means {
			row[j] = float32((float64(row[j]) - mean) * t.spreads[j])
		}
	}
}

// dropRareBuckets turns each row's buckets into columns.
func (t *table) dropRareBuckets() {
	turns := make([]int, wordingBuckets)
	for _, buckets := range t.sparse {
		for _, b := range buckets {
			turns[b]++
		}
	}
	column := make([]uint16, wordingBuckets)
	for b, n := range turns {
		if n >= leastTurns {
			column[b] = uint16(len(t.buckets))
			t.buckets = append(t.buckets, uint16(b))
		}
	}
	t.sparseWidth = len(t.buckets)
	for i, buckets := range t.sparse {
		t.sparse[i] = slices.DeleteFunc(buckets, func(b uint16) bool { return turns[b] < leastTurns })
		for k, b := range t.sparse[i] {
			t.sparse[i][k] = column[b]
		}
		t.value[i] *= wordingSpread
	}
}

// assemble folds the table's scales and the blend into weights on the raw features.
func (c *corpus) assemble(t *table, w weights, b blend, networkMean float64) *Regression {
	raw := make([]float64, len(t.means))
	for j := range raw {
		raw[j] = b.regression * t.spreads[j] * float64(w.dense[j])
	}
	r := &Regression{
		// Halfway, in log-odds, between "more likely than not" and "more likely than usual". The
		// first misses much of what is rare, and the second flags two turns for each true one.
		Threshold: logit(c.rate) / 2,
		Network:   Linear{[]float64{b.network}, []float64{networkMean}},
		Vector:    Linear{raw[:c.dim], t.means[:c.dim]},
		Context:   Linear{raw[c.dim:], t.means[c.dim:]},
		Wording:   make([]float32, wordingBuckets),
	}
	for j, bucket := range t.buckets {
		r.Wording[bucket] = float32(b.regression * wordingSpread * w.sparse[j])
	}
	meanLogOdds := 0.0
	for i := range t.target {
		meanLogOdds += t.logOdds(w, i) / float64(len(t.target))
	}
	// The other columns are centred, so wording is all that the mean has beyond the constant.
	r.WordingMean = b.regression * (meanLogOdds - logit(c.rate) - baselineSpread*float64(w.dense[len(raw)]))
	r.Baseline = b.logOdds(meanLogOdds, networkMean)
	return r
}

package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/judge/logistic"
)

// The spreads are prior standard deviations of weights, chosen by cross-validation on TalkMoves' training lessons.
const (
	freeSpread     = 5   // for a baseline of which nothing is known
	anchoredSpread = 0.2 // for one that a belief has set
	previousSpread = 0.4 // for the vector of the turn before
	beforeSpread   = 1.0 // for the wording of the turn before
)

// priors are what differs between turns and written answers.
type priors struct {
	vector     float64 // the spread for vectors scaled to lie at unit distance from their mean
	wording    float64
	leastTurns int // how many labelled turns a bucket must occur in to get a weight
}

var turnPriors = priors{vector: 1, wording: 2, leastTurns: 3}

// table is labelled turns as a design whose dense columns are the vector, in a starter that of the turn before, the context and a constant.
// Its sparse columns are the buckets of the turn's wording and, past wordingBuckets, of the turn before.
type table struct {
	*logistic.Design
	*corpus
	places         []place
	weighing       weighing
	means, spreads []float64 // of the vectors and the context
	buckets        []uint16  // the bucket of each sparse column
}

func (c *corpus) newTable(places []place, w weighing) *table {
	vectors := c.dim
	// The wording of the turn before serves better on real talk, but only its meaning carries over from made-up talk.
	if w == flat && (c.madeUp > 0 || c.freedom < 1) {
		vectors *= 2
	}
	features := vectors + contextWidth
	t := &table{Design: logistic.NewDesign(len(places), features+1), corpus: c, places: places, weighing: w, means: make([]float64, features)}
	for i, at := range places {
		row, v := t.Row(i), c.settings[at.conversation].view(at.turn)
		copy(row, v.vector)
		copy(row[c.dim:vectors], v.previous)
		for j, x := range v.features {
			row[vectors+j] = float32(x)
		}
		if row[features] = float32(c.baselineSpread()); w != unworded {
			t.Sparse = append(t.Sparse, t.entries(v.own, v.before))
		}
	}
	t.centreAndScale()
	t.dropRareBuckets()
	return t
}

func (t *table) entries(own, before []uint16) logistic.Sparse {
	s := logistic.Sparse{Columns: slices.Concat(own, before), Values: make([]float32, len(own)+len(before))}
	ofOwn, ofBefore := float32(t.wording*t.weighing.value(len(own))), float32(beforeSpread*shared.value(len(before)))
	for k := range s.Columns {
		if s.Values[k] = ofOwn; k >= len(own) {
			s.Columns[k], s.Values[k] = s.Columns[k]+wordingBuckets, ofBefore
		}
	}
	return s
}

func (t *table) centreAndScale() {
	rows := len(t.places)
	for i := range rows {
		for j := range t.means {
			t.means[j] += float64(t.Row(i)[j])
		}
	}
	floats.Scale(1/float64(rows), t.means)
	squares := 0.0
	for i := range rows {
		for j, v := range t.Row(i)[:t.dim] {
			squares += (float64(v) - t.means[j]) * (float64(v) - t.means[j])
		}
	}
	// The floor keeps rounding noise in identical vectors from being blown up.
	distance := max(math.Sqrt(squares/float64(rows)), 1e-3)
	t.spreads = slices.Concat(
		slices.Repeat([]float64{t.vector / distance}, t.dim),
		slices.Repeat([]float64{previousSpread / distance}, len(t.means)-contextWidth-t.dim),
		t.contextSpreads())
	for i := range rows {
		row := t.Row(i)
		for j, mean := range t.means {
			row[j] = float32((float64(row[j]) - mean) * t.spreads[j])
		}
	}
}

func (t *table) contextSpreads() []float64 {
	spreads := contextSpread
	if t.weighing != shared { // echoes tell codes apart, and only add noise to the evidence
		clear(spreads[echoesPrevious:likePhenomenon])
	}
	// Made-up talk shows what reasoning means, but not who speaks when in a real lesson, nor what "because" or a word of the topic is worth.
	floats.Scale(1-t.madeUp, spreads[wordShare:])
	floats.Scale(t.freedom, spreads[:])
	return spreads[:]
}

// dropRareBuckets turns each row's buckets into columns.
func (t *table) dropRareBuckets() {
	turns := make([]int, 2*wordingBuckets)
	for _, row := range t.Sparse {
		for _, b := range row.Columns {
			turns[b]++
		}
	}
	column := make([]uint16, len(turns))
	for b, n := range turns {
		if n >= t.leastTurns {
			column[b] = uint16(len(t.buckets))
			t.buckets = append(t.buckets, uint16(b))
		}
	}
	t.SparseWidth = len(t.buckets)
	for i, row := range t.Sparse {
		kept := logistic.Sparse{Columns: row.Columns[:0], Values: row.Values[:0]}
		for k, b := range row.Columns {
			if turns[b] >= t.leastTurns {
				kept = logistic.Sparse{Columns: append(kept.Columns, column[b]), Values: append(kept.Values, row.Values[k])}
			}
		}
		t.Sparse[i] = kept
	}
}

// baselineSpread is for the constant, after startFrom has set the baseline.
func (c *corpus) baselineSpread() float64 {
	if c.anchored {
		return anchoredSpread
	}
	return freeSpread
}

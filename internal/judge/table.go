package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The spreads are prior standard deviations of weights, chosen by cross-validation (docs/accuracy.md).
const (
	baselineSpread = 5
	vectorSpread   = 1.0 // for vectors scaled to lie at unit distance from their mean
	wordingSpread  = 2.0
	beforeSpread   = 1.0 // for the wording of the turn before
)

// leastTurns is how many labelled turns a bucket must occur in to get a weight.
const leastTurns = 3

// table is labelled turns as a design whose dense columns are the vector, the context and a constant.
// Its sparse columns are the buckets of the turn's wording and, past wordingBuckets, of the turn before.
type table struct {
	design
	places         []place
	weighing       weighing
	dim            int
	means, spreads []float64 // of the vector and the context
	buckets        []uint16  // the bucket of each sparse column
	rule           []float64 // each row's log-odds by the rule
}

func (c *corpus) newTable(places []place, w weighing) *table {
	features := c.dim + contextWidth
	t := &table{design: *newDesign(len(places), features+1), places: places, weighing: w, dim: c.dim, means: make([]float64, features)}
	t.sparse = make([][]entry, 0, len(places))
	var s *setting
	for i, at := range places {
		if i == 0 || at.conversation != places[i-1].conversation {
			s = newSetting(c.conversations[at.conversation], Version, func(turn int, own, before []uint16) {
				if next := len(t.sparse); next < len(places) && places[next] == (place{at.conversation, turn}) {
					t.sparse = append(t.sparse, t.entries(own, before))
				}
			})
		}
		row := t.row(i)
		copy(row, c.vector(at))
		for j, v := range s.features(at.turn) {
			row[c.dim+j] = float32(v)
		}
		row[features], t.rule = baselineSpread, append(t.rule, ruleLogOdds(s.surfaces[at.turn]))
	}
	t.centreAndScale()
	t.dropRareBuckets()
	return t
}

func (t *table) entries(own, before []uint16) []entry {
	all := make([]entry, 0, len(own)+len(before))
	for _, b := range own {
		all = append(all, entry{b, float32(wordingSpread * t.weighing.value(len(own)))})
	}
	for _, b := range before {
		all = append(all, entry{b + wordingBuckets, float32(beforeSpread * shared.value(len(before)))})
	}
	return all
}

func (t *table) centreAndScale() {
	rows := len(t.places)
	for i := range rows {
		for j := range t.means {
			t.means[j] += float64(t.row(i)[j])
		}
	}
	floats.Scale(1/float64(rows), t.means)
	squares := 0.0
	for i := range rows {
		for j, v := range t.row(i)[:t.dim] {
			squares += (float64(v) - t.means[j]) * (float64(v) - t.means[j])
		}
	}
	// The floor keeps rounding noise in identical vectors from being blown up.
	distance := max(math.Sqrt(squares/float64(rows)), 1e-3)
	t.spreads = append(slices.Repeat([]float64{vectorSpread / distance}, t.dim), contextSpread[:]...)
	if t.weighing == flat { // echoes tell codes apart, and only add noise to the evidence
		clear(t.spreads[t.dim+echoesPrevious:])
	}
	for i := range rows {
		row := t.row(i)
		for j, mean := range t.means {
			row[j] = float32((float64(row[j]) - mean) * t.spreads[j])
		}
	}
}

// dropRareBuckets turns each row's buckets into columns.
func (t *table) dropRareBuckets() {
	turns := make([]int, 2*wordingBuckets)
	for _, row := range t.sparse {
		for _, e := range row {
			turns[e.column]++
		}
	}
	column := make([]uint16, len(turns))
	for b, n := range turns {
		if n >= leastTurns {
			column[b] = uint16(len(t.buckets))
			t.buckets = append(t.buckets, uint16(b))
		}
	}
	t.sparseWidth = len(t.buckets)
	for i, row := range t.sparse {
		t.sparse[i] = slices.DeleteFunc(row, func(e entry) bool { return turns[e.column] < leastTurns })
		for k, e := range t.sparse[i] {
			t.sparse[i][k].column = column[e.column]
		}
	}
}

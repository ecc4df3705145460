package judge

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/judge/logistic"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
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

// A table has a row for each turn that answers one of its questions. Its dense columns are the vector, in a starter that of the turn before,
// the context and a constant. Its sparse columns are the buckets of the turn's wording and, past wordingBuckets, of the turn before.
type table struct {
	*Corpus
	questions []*question
	weighing  weighing
	vectors   int // how many columns they take

	rows           int
	means, spreads []float64 // of the vectors and the context
	bucketMeans    []float64 // of each bucket's value
	buckets        []uint16  // of each sparse column
	columns        []int32   // of each bucket, or -1
}

// newTable goes over the corpus once, for its scales and each question's count.
func (c *Corpus) newTable(w weighing, questions ...*question) (*table, error) {
	t := &table{Corpus: c, questions: questions, weighing: w, vectors: c.dim}
	// The wording of the turn before serves better on real talk, but only its meaning carries over from made-up talk.
	if w == flat && (c.options.MadeUp > 0 || c.freedom < 1) {
		t.vectors *= 2
	}
	counts := make([][]answerCount, len(c.parts))
	sums, err := c.total(t.summed(nil).size, func(i int, sheets []sheet, sums []float64) error {
		counts[i] = t.add(t.summed(sums), sheets)
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.scale(t.summed(sums))
	all, mine, err := parallel.Gather(c.Site, counts)
	for k, q := range questions {
		yes := 0.0
		for i, ofPart := range all {
			if i >= mine && i < mine+len(counts) {
				q.before = append(q.before, q.rows)
			}
			q.rows, yes = q.rows+ofPart[k].Rows, yes+ofPart[k].Yes
		}
		q.table, q.trace.Site, q.rate = t, c.Site, (yes+0.5)/float64(q.rows+1)
	}
	return t, err
}

type answerCount struct {
	Rows int
	Yes  float64
}

// tableSums lie end to end in one slice.
type tableSums struct {
	size                       int
	rows, squares              *float64 // the second of the vectors
	dense                      []float64
	bucketTurns, bucketsValues []float64
}

func (t *table) summed(all []float64) tableSums {
	dense, buckets := t.vectors+contextWidth, 2*wordingBuckets*int(indicator(t.weighing != unworded))
	s := tableSums{size: 2 + dense + 2*buckets}
	if all != nil {
		s.rows, s.squares, s.dense, s.bucketTurns, s.bucketsValues = &all[0], &all[1], all[2:][:dense], all[2+dense:][:buckets], all[2+dense+buckets:]
	}
	return s
}

func (t *table) add(sums tableSums, sheets []sheet) []answerCount {
	counts := make([]answerCount, len(t.questions))
	for i := range sheets {
		for turn, v := range sheets[i].views() {
			isRow := false
			for k, q := range t.questions {
				if answer := q.answer(&sheets[i], turn); answer != unanswered {
					counts[k], isRow = answerCount{counts[k].Rows + 1, counts[k].Yes + float64(answer)}, true
				}
			}
			if !isRow {
				continue
			}
			*sums.rows, *sums.squares = *sums.rows+1, *sums.squares+floats.Dot(v.vector, v.vector)
			t.eachDense(v, func(first int, x []float64) { floats.Add(sums.dense[first:][:len(x)], x) })
			t.eachWording(v, func(first int, buckets []uint16, value, _ float64) {
				for _, b := range buckets {
					sums.bucketTurns[first+int(b)]++
					sums.bucketsValues[first+int(b)] += value
				}
			})
		}
	}
	return counts
}

func (t *table) eachDense(v *view, visit func(first int, x []float64)) {
	visit(0, v.vector)
	visit(t.dim, v.previous[:t.vectors-t.dim])
	visit(t.vectors, v.features)
}

func (t *table) eachWording(v *view, visit func(first int, buckets []uint16, value, spread float64)) {
	if t.weighing != unworded {
		visit(0, v.own, t.weighing.value(len(v.own)), t.wording)
		visit(wordingBuckets, v.before, shared.value(len(v.before)), beforeSpread)
	}
}

func (t *table) scale(sums tableSums) {
	share := 1 / max(*sums.rows, 1)
	t.rows, t.means, t.bucketMeans = int(*sums.rows), sums.dense, sums.bucketsValues
	floats.Scale(share, t.means)
	floats.Scale(share, t.bucketMeans)
	// The floor keeps rounding noise in identical vectors from being blown up.
	distance := math.Sqrt(max(share**sums.squares-floats.Dot(t.means[:t.dim], t.means[:t.dim]), 1e-6))
	t.spreads = slices.Concat(
		slices.Repeat([]float64{t.vector / distance}, t.dim),
		slices.Repeat([]float64{previousSpread / distance}, t.vectors-t.dim),
		t.contextSpreads())

	t.columns = slices.Repeat([]int32{-1}, len(sums.bucketTurns))
	for b, turns := range sums.bucketTurns {
		if int(turns) >= t.leastTurns {
			t.buckets = append(t.buckets, uint16(b))
		}
	}
	size := func(b uint16) float64 { // about the sum of its column's squares
		return math.Pow(t.bucketMeans[b]*t.bucketSpread(b), 2) / sums.bucketTurns[b]
	}
	sizes := make([]float64, len(t.columns))
	for _, b := range t.buckets {
		sizes[b] = size(b)
	}
	slices.SortFunc(t.buckets, func(a, b uint16) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), int(a)-int(b)) })
	for column, b := range t.buckets {
		t.columns[b] = int32(column)
	}
}

func (t *table) bucketSpread(b uint16) float64 {
	if b < wordingBuckets {
		return t.wording
	}
	return beforeSpread
}

func (t *table) contextSpreads() []float64 {
	spreads := contextSpread
	if t.weighing != shared { // echoes tell codes apart, and only add noise to the evidence
		clear(spreads[echoesPrevious:likePhenomenon])
	}
	// Made-up talk shows what reasoning means, but not who speaks when in a real lesson, nor what "because" or a word of the topic is worth.
	floats.Scale(1-t.options.MadeUp, spreads[wordShare:])
	floats.Scale(t.freedom, spreads[:])
	return spreads[:]
}

func (t *table) width() int { return len(t.means) + 1 }

// features returns the turns that are rows, as numbered in a strip, and a block with their features.
func (t *table) features(sheets []sheet) (turns []int, b *logistic.Block) {
	start, entries := 0, 0
	for i := range sheets {
		for turn := range sheets[i].Speakers {
			if slices.ContainsFunc(t.questions, func(q *question) bool { return q.answer(&sheets[i], turn) != unanswered }) {
				own, before := sheets[i].wordings(turn)
				turns, entries = append(turns, start+turn), entries+len(own)+len(before)
			}
		}
		start += len(sheets[i].Speakers)
	}
	b = &logistic.Block{Dense: make([]float32, len(turns)*t.width()), Columns: make([]uint16, 0, entries), Values: make([]float32, 0, entries)}
	for row, start, i := 0, 0, 0; i < len(sheets); start, i = start+len(sheets[i].Speakers), i+1 {
		for turn, v := range sheets[i].views() {
			if row < len(turns) && turns[row] == start+turn {
				t.write(b, b.Dense[row*t.width():][:t.width()], v)
				row++
			}
		}
	}
	return turns, b
}

func (t *table) write(b *logistic.Block, dense []float32, v *view) {
	t.eachDense(v, func(first int, x []float64) {
		to, means, spreads := dense[first:][:len(x)], t.means[first:][:len(x)], t.spreads[first:][:len(x)]
		for j := range x {
			to[j] = float32((x[j] - means[j]) * spreads[j])
		}
	})
	dense[len(t.means)] = float32(t.baselineSpread())
	t.eachWording(v, func(first int, buckets []uint16, value, spread float64) {
		for _, bucket := range buckets {
			if column := t.columns[first+int(bucket)]; column >= 0 {
				b.Columns, b.Values = append(b.Columns, uint16(column)), append(b.Values, float32(spread*value))
			}
		}
	})
	b.Ends = append(b.Ends, int32(len(b.Columns)))
}

// baselineSpread is for the constant, after startFromBeliefs has set the baseline.
func (c *Corpus) baselineSpread() float64 {
	if c.anchored {
		return anchoredSpread
	}
	return freeSpread
}

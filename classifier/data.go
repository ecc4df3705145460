package classifier

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// batch is a set of rows whose data loss is the sum of weight[i] times row i's negative log likelihood.
type batch struct {
	x      []float32
	labels []int
	weight []float64
}

func (b *batch) rows() int { return len(b.labels) }

func (b *batch) slice(from, to, dim int) *batch {
	return &batch{b.x[from*dim : to*dim], b.labels[from:to], b.weight[from:to]}
}

// problem is a checked training set, with the recipe's class weights.
type problem struct {
	shape
	grid
	all    *batch
	counts []int
	// klWeight is 1 / (kappa N) with kappa = max(1, n / N).
	klWeight float64
}

func newProblem(x []float32, labels []int, s shape, g grid) (*problem, error) {
	switch {
	case s.dim < 1 || s.dim > maxDim:
		return nil, fmt.Errorf("the classifier takes vectors of 1 to %d dimensions, not %d", maxDim, s.dim)
	case s.classes < 2:
		return nil, fmt.Errorf("the classifier needs at least two classes, not %d", s.classes)
	case len(x) != len(labels)*s.dim:
		return nil, fmt.Errorf("%d labels with %d dimensions need %d numbers, not %d", len(labels), s.dim, len(labels)*s.dim, len(x))
	}
	if i := firstNonFinite(x); i >= 0 {
		return nil, fmt.Errorf("the classifier's training vector %d holds NaN or infinity", i/s.dim+1)
	}
	counts, present := make([]int, s.classes), 0
	for i, label := range labels {
		if label < 0 || label >= s.classes {
			return nil, fmt.Errorf("the classifier's training label %d is %d; labels run from 0 to %d", i+1, label, s.classes-1)
		}
		if counts[label]++; counts[label] == 1 {
			present++
		}
	}
	if present < 2 {
		return nil, errors.New("the classifier needs examples of at least two classes; label some turns with evidence and some without")
	}
	// w_k / N is 1 / (C' n_k) in the balanced recipe and 1 / (N n_k) in the published one.
	scale := float64(len(labels))
	if g.balanced() {
		scale = float64(present)
	}
	weight := make([]float64, len(labels))
	for i, label := range labels {
		weight[i] = 1 / (scale * float64(counts[label]))
	}
	return &problem{s, g, &batch{x, labels, weight}, counts, 1 / float64(max(len(labels), s.size()))}, nil
}

// startParams returns a run's n+1 parameters, given each seed's first weights: theta, and then
// raw, with rho = softplus(raw).
func (p *problem) startParams(start []float32, run int) []float64 {
	return append(convert[float64](start[p.seed(run)*p.size():][:p.size()]), math.Log(math.Expm1(startRho)))
}

// randomness draws everything on the host, so that all backends see the same numbers.
type randomness struct {
	*problem
	bySeed  []*rand.Rand
	picker  *rand.Rand
	byClass [][]int // the rows of each class that has any
}

func newRandomness(p *problem, seed uint64) *randomness {
	r := &randomness{problem: p, picker: rand.New(rand.NewPCG(seed, 0))}
	for i := range p.seeds {
		r.bySeed = append(r.bySeed, rand.New(rand.NewPCG(seed+uint64(i), 1)))
	}
	rows := make([][]int, p.classes)
	for i, label := range p.all.labels {
		rows[label] = append(rows[label], i)
	}
	for _, ofClass := range rows {
		if len(ofClass) > 0 {
			r.byClass = append(r.byClass, ofClass)
		}
	}
	return r
}

// start returns each seed's first weights (seeds x n), uniform in ±1/sqrt(D).
func (r *randomness) start() []float32 {
	bound := 1 / math.Sqrt(float64(r.dim))
	return r.draw(func(source *rand.Rand) float64 { return (2*source.Float64() - 1) * bound })
}

// noise returns one standard normal draw for each seed and weight (seeds x n).
func (r *randomness) noise() []float32 { return r.draw((*rand.Rand).NormFloat64) }

func (r *randomness) draw(next func(*rand.Rand) float64) []float32 {
	values := make([]float32, 0, r.seeds*r.size())
	for _, source := range r.bySeed {
		for range r.size() {
			values = append(values, float32(next(source)))
		}
	}
	return values
}

// lossBatch returns the rows for one sample of the final loss: all, or if they are many, its share of them.
func (p *problem) lossBatch(sample int) *batch {
	rows := p.all.rows()
	if rows < finalLossSamples*lossRows {
		return p.all
	}
	b := p.all.slice(sample*rows/finalLossSamples, (sample+1)*rows/finalLossSamples, p.dim)
	b.weight = floats.ScaleTo(make([]float64, b.rows()), finalLossSamples, b.weight)
	return b
}

// stepBatch returns the rows of one step. Picking a class and then one of its rows draws a row
// in proportion to its balanced weight. A row that is drawn again, as a rare class's are, only gains weight.
func (r *randomness) stepBatch() *batch {
	if !r.balanced() {
		return r.all
	}
	b, places := &batch{x: make([]float32, 0, minibatchRows*r.dim)}, make(map[int]int, minibatchRows)
	for range minibatchRows {
		ofClass := r.byClass[r.picker.IntN(len(r.byClass))]
		row := ofClass[r.picker.IntN(len(ofClass))]
		if _, drawn := places[row]; !drawn {
			places[row] = b.rows()
			b.x, b.labels, b.weight = append(b.x, r.all.x[row*r.dim:][:r.dim]...), append(b.labels, r.all.labels[row]), append(b.weight, 0)
		}
		b.weight[places[row]] += 1.0 / minibatchRows
	}
	return b
}

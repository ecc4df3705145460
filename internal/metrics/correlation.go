package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Pearson is the correlation of x and y, which must be of one length.
func Pearson(x, y []float64) Figure {
	var p pairs
	for i := range x {
		p.add(x[i]-x[0], y[i]-y[0]) // a large offset would cost digits
	}
	return p.correlation("there are fewer than two pairs", "the first series is constant", "the second series is constant")
}

// Spearman is the correlation of the ranks of x and y. Ties share their mean rank.
func Spearman(x, y []float64) Figure { return Pearson(ranks(x), ranks(y)) }

// ranks count from 1. A NaN keeps NaN as its rank, so that figures made from it are undefined.
func ranks(values []float64) []float64 {
	order, rank := indices(len(values)), make([]float64, len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for from, to := 0, 0; from < len(order); from = to {
		for to = from + 1; to < len(order) && values[order[to]] == values[order[from]]; {
			to++
		}
		for _, i := range order[from:to] {
			if rank[i] = float64(from+to+1) / 2; math.IsNaN(values[i]) {
				rank[i] = math.NaN()
			}
		}
	}
	return rank
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// series summarises values by their count, mean and sum of squared deviations. Unlike raw sums,
// these merge without cancellation, and a constant series has a spread of exactly 0.
type series struct{ n, mean, spread float64 }

func (s *series) add(v float64) { s.merge(series{n: 1, mean: v}, 1) }

// merge takes in other's values the given number of times.
func (s *series) merge(other series, times float64) {
	if other.n == 0 {
		return
	}
	share, shift := other.n*times/(s.n+other.n*times), other.mean-s.mean
	s.spread += other.spread*times + shift*shift*s.n*share
	s.mean += shift * share
	s.n += other.n * times
}

// constant is true of values that differ by rounding alone, whose correlation would be noise.
func (s series) constant() bool { return math.Sqrt(s.spread/s.n) <= 1e-14*math.Abs(s.mean) }

func (s series) average(whyNot string) Figure {
	if s.n == 0 {
		return Undefined(whyNot)
	}
	return Of(s.mean)
}

// pairs summarises two series and the sum of the products of their deviations.
type pairs struct {
	x, y  series
	joint float64
}

func (p *pairs) add(x, y float64) {
	p.merge(pairs{x: series{n: 1, mean: x}, y: series{n: 1, mean: y}}, 1)
}

func (p *pairs) merge(other pairs, times float64) {
	if other.x.n == 0 {
		return
	}
	share := other.x.n * times / (p.x.n + other.x.n*times)
	p.joint += other.joint*times + (other.x.mean-p.x.mean)*(other.y.mean-p.y.mean)*p.x.n*share
	p.x.merge(other.x, times)
	p.y.merge(other.y, times)
}

func (p pairs) correlation(tooFew, constantX, constantY string) Figure {
	switch {
	case p.x.n < 2:
		return Undefined(tooFew)
	case p.x.constant():
		return Undefined(constantX)
	case p.y.constant():
		return Undefined(constantY)
	}
	return Of(max(-1, min(1, p.joint/math.Sqrt(p.x.spread)/math.Sqrt(p.y.spread))))
}

package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const z95 = 1.959963984540054

var unit = [2]float64{0, 1}

func within(x float64, ends [2]float64) float64 { return min(max(x, ends[0]), ends[1]) }

// quantile is Student's, or with infinite degrees of freedom the normal one.
func quantile(p, freedom float64) float64 {
	if freedom > 1e6 {
		return distuv.UnitNormal.Quantile(p)
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(p)
}

// wilson is the score interval of a share of n trials, which stays honest near 0.
func wilson(share, n float64) [2]float64 {
	pull := z95 * z95 / n
	centre, reach := (share+pull/2)/(1+pull), math.Sqrt(pull*share*(1-share)+pull*pull/4)/(1+pull)
	return [2]float64{min(share, within(centre-reach, unit)), max(share, within(centre+reach, unit))}
}

// Jackknife is the 95% interval of a figure, given its values with each of two or more independent blocks left out in turn.
// Where a few blocks move it most, its variance is itself unsure, so the degrees of freedom are the effective number of blocks that move it.
func Jackknife(value float64, without []float64) [2]float64 {
	var squares, fourths float64
	for _, v := range without {
		d := (v - value) * (v - value)
		squares, fourths = squares+d, fourths+d*d
	}
	n := float64(len(without))
	freedom := n - 1
	if fourths > 0 {
		freedom = min(freedom, squares*squares/fourths)
	}
	reach := quantile(0.975, freedom) * math.Sqrt(squares*(n-1)/n)
	return [2]float64{value - reach, value + reach}
}

// Middle95 sorts the values, and returns the ends of their middle 95%.
func Middle95(values []float64) [2]float64 {
	slices.Sort(values)
	tail := len(values) / 40
	return [2]float64{values[tail], values[len(values)-1-tail]}
}

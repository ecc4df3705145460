package baseline

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

type sparseRow struct {
	columns []int
	values  []float64
}

func (r sparseRow) dot(dense []float64) (sum float64) {
	for i, column := range r.columns {
		sum += r.values[i] * dense[column]
	}
	return sum
}

// ridge minimises |y - Xw - b|² + penalty |w|². With C the centring matrix, w = Xᵀa where
// (C X Xᵀ C + penalty I) a = C y, which conjugate gradients solve without forming a matrix.
func ridge(rows []sparseRow, width int, y []float64, penalty float64) (weights []float64, intercept float64) {
	weights = make([]float64, width)
	fitted := make([]float64, len(rows))
	apply := func(a []float64) { // sets weights = Xᵀa and fitted = X weights
		clear(weights)
		for i, row := range rows {
			for j, column := range row.columns {
				weights[column] += a[i] * row.values[j]
			}
		}
		for i, row := range rows {
			fitted[i] = row.dot(weights)
		}
	}
	centre := func(v []float64) []float64 {
		floats.AddConst(-stat.Mean(v, nil), v)
		return v
	}

	a, residual := make([]float64, len(rows)), centre(slices.Clone(y))
	direction, size := slices.Clone(residual), floats.Dot(residual, residual)
	for round, enough := 0, 1e-16*size; size > enough && round < 1000; round++ {
		apply(direction)
		product := centre(fitted)
		floats.AddScaled(product, penalty, direction)
		step := size / floats.Dot(direction, product)
		floats.AddScaled(a, step, direction)
		floats.AddScaled(residual, -step, product)
		next := floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, next/size, direction)
		size = next
	}
	apply(a)
	return weights, stat.Mean(y, nil) - stat.Mean(fitted, nil)
}

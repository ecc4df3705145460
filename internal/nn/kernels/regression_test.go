package kernels

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRegressionGradient(t *testing.T) {
	const sparse = 9
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		for _, n := range tokenCounts {
			for _, dense := range []int{1, 4, 13, 25} {
				rows, x := s.NewRows(n, dense, 0), make(matrix, n)
				features := dense + sparse + Overrun
				for i, row := range random(r, n, dense, 1) {
					x[i] = append(row, make([]float64, features-dense)...)
					var columns []uint16
					for _, column := range r.Perm(sparse)[:r.IntN(sparse)] {
						columns = append(columns, uint16(column))
					}
					values := random(r, 1, len(columns), 1)[0]
					for k, column := range columns {
						x[i][dense+int(column)] = values[k]
					}
					rows.Add(flat(row), columns, flat(values))
				}
				padded := pieces(n, s.width) * s.width
				weights, offsets, targets := random(r, features, s.width, 1), random(r, padded, s.width, 1), random(r, padded, s.width, 0)
				offsets[0][0], offsets[0][1] = 500, -500
				want := random(r, features, s.width, 0)
				for i := range n {
					for lane := range s.width {
						z, target := offsets[i][lane], float64(r.IntN(3))/2
						for j, v := range x[i] {
							z += v * weights[j][lane]
						}
						targets[i][lane] = target
						for j, v := range x[i] {
							want[j][lane] += v * (1/(1+math.Exp(-z)) - target)
						}
					}
				}
				got := make([]float32, features*s.width)
				rows.AddGradient(got, flat(weights...), flat(offsets...), flat(targets...))
				for k, w := range flat(want...) {
					if !(math.Abs(float64(got[k]-w)) < 2e-5) {
						t.Fatalf("%d rows of %d: feature %d of lane %d has %v, want %v", n, dense, k/s.width, k%s.width, got[k], w)
					}
				}
			}
		}
	})
}

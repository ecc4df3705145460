package kernels

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

func TestMultiplierMatchesGonum(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		draw := func(rows, columns int, transposed blas.Transpose) blas64.General {
			if transposed == blas.Trans {
				rows, columns = columns, rows
			}
			x := blas64.General{Rows: rows, Cols: columns, Stride: columns + r.IntN(3)}
			for range rows * x.Stride {
				x.Data = append(x.Data, r.NormFloat64())
			}
			return x
		}
		m, either := s.NewMultiplier(), []blas.Transpose{blas.NoTrans, blas.Trans}
		for range 300 {
			rows, columns, depth, tA, tB := 1+r.IntN(40), 1+r.IntN(40), 1+r.IntN(40), either[r.IntN(2)], either[r.IntN(2)]
			a, b, got := draw(rows, depth, tA), draw(depth, columns, tB), draw(rows, columns, blas.NoTrans)
			want := got
			want.Data = slices.Clone(got.Data)
			m.Add(tA, tB, a, b, got)
			(*Set)(nil).NewMultiplier().Add(tA, tB, a, b, want)
			if !floats.EqualApprox(got.Data, want.Data, 1e-13) {
				t.Fatalf("%d x %d x %d, %c%c:\n got %v\nwant %v", rows, depth, columns, tA, tB, got.Data, want.Data)
			}
		}
	})
}

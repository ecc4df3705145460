package kernels

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// A Multiplier multiplies float64 matrices. It keeps its buffers, so it serves one goroutine.
type Multiplier struct {
	set     *Set
	a, b, c []float64
}

// NewMultiplier returns a Multiplier. That of a nil Set calls gonum.
func (s *Set) NewMultiplier() *Multiplier { return &Multiplier{set: s} }

// Add adds the product of a and b to c, as blas64.Gemm does.
func (m *Multiplier) Add(tA, tB blas.Transpose, a, b, c blas64.General) {
	if m.set == nil {
		blas64.Gemm(tA, tB, 1, a, b, 1, c)
		return
	}
	height, width, depth := m.set.linearRows, m.set.width/2, a.Cols
	if tA != blas.NoTrans {
		depth = a.Rows
	}
	tiles := pieces(c.Rows, height)
	m.a = interleave(m.a, a, tA == blas.NoTrans, c.Rows, depth, height)
	m.b = interleave(m.b, b, tB != blas.NoTrans, c.Cols, depth, width)
	m.c = sized(m.c, tiles*height*width)
	for first := 0; first < c.Cols; first += width {
		m.set.doubles(m.c, m.a, m.b[first*depth:], tiles, depth)
		for row := range c.Rows {
			to := c.Data[row*c.Stride+first:][:min(width, c.Cols-first)]
			for i, v := range m.c[row*width:][:len(to)] {
				to[i] += v
			}
		}
	}
}

// interleave lays out n of x's rows, or else of its columns, as [n/group][depth][group]. What fills the last group is never used.
func interleave(to []float64, x blas64.General, rows bool, n, depth, group int) []float64 {
	to = sized(to, pieces(n, group)*group*depth)
	for first := 0; first < n; first += group {
		part, count := to[first*depth:], min(group, n-first)
		if !rows {
			for d := range depth {
				copy(part[d*group:], x.Data[d*x.Stride+first:][:count])
			}
			continue
		}
		for i := range count {
			for d, v := range x.Data[(first+i)*x.Stride:][:depth] {
				part[d*group+i] = v
			}
		}
	}
	return to
}

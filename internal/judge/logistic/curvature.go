package logistic

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// The dense features and the commonest sparse ones go together strongly, which would slow the search many times over.
const (
	mostJointSparse = 128
	sampledRows     = 4096
	// With fewer rows than this for each joint feature, a pass costs less than allowing for that.
	rowsForEachJoint = 8
)

// moments are the mean products of a design's features: of each with itself, and of the joint ones with each other.
type moments struct {
	squares  []float64
	joint    []int
	products *mat.SymDense // nil if there are no joint features
}

func (d *Design) moments() *moments {
	m, share := &moments{squares: make([]float64, d.features())}, 1/float64(d.rows())
	for i := range d.rows() {
		for j, v := range d.Row(i) {
			m.squares[j] += share * float64(v*v)
		}
		s := d.sparse(i)
		for k, column := range s.Columns {
			m.squares[d.Width+int(column)] += share * float64(s.Values[k]*s.Values[k])
		}
	}
	joint := d.Width + min(d.SparseWidth, mostJointSparse)
	if d.rows() < rowsForEachJoint*joint {
		return m
	}
	for j := range d.features() {
		m.joint = append(m.joint, j)
	}
	slices.SortStableFunc(m.joint[d.Width:], func(a, b int) int { return cmp.Compare(m.squares[b], m.squares[a]) })
	place := make([]int, d.features())
	for n, j := range m.joint {
		place[j] = n
	}
	rows := min(d.rows(), sampledRows)
	sample := mat.NewDense(joint, rows, nil)
	for n := range rows {
		i := n * d.rows() / rows
		for j, v := range d.Row(i) {
			sample.Set(j, n, float64(v))
		}
		s := d.sparse(i)
		for k, column := range s.Columns {
			if j := place[d.Width+int(column)]; j < joint {
				sample.Set(j, n, float64(s.Values[k]))
			}
		}
	}
	m.joint, m.products = m.joint[:joint], new(mat.SymDense)
	m.products.SymOuterK(1/float64(rows), sample)
	return m
}

// A curvature is a guess at a problem's second derivatives, which differ by thousands between a rare word and turn length.
type curvature struct {
	inverses []float32 // of the diagonal
	joint    []int
	factor   mat.Cholesky
	work     *mat.VecDense
}

// curvature is that of the prior plus weight times the moments.
func (m *moments) curvature(weight float64) *curvature {
	c := &curvature{inverses: vector(len(m.squares))}
	for j, square := range m.squares {
		c.inverses[j] = float32(1 / (1 + weight*square))
	}
	if m.products == nil {
		return c
	}
	var block mat.SymDense
	block.ScaleSym(weight, m.products)
	for j := range m.joint {
		block.SetSym(j, j, 1+block.At(j, j))
	}
	if c.factor.Factorize(&block) { // it fails only on numbers that the first pass will refuse
		c.joint, c.work = m.joint, mat.NewVecDense(len(m.joint), nil)
	}
	return c
}

// divide multiplies x by the curvature's inverse.
func (c *curvature) divide(x []float32) {
	for n, j := range c.joint {
		c.work.SetVec(n, float64(x[j]))
	}
	for j, inverse := range c.inverses {
		x[j] *= inverse
	}
	if c.joint == nil || c.factor.SolveVecTo(c.work, c.work) != nil {
		return
	}
	for n, j := range c.joint {
		x[j] = float32(c.work.AtVec(n))
	}
}

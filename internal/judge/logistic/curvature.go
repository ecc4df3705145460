package logistic

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// The dense features and the commonest sparse ones go together strongly, which would slow the search many times over.
const (
	mostJointSparse = 128
	sampledRows     = 4096
	// With fewer rows than this for each joint feature, a pass costs less than allowing for that.
	rowsForEachJoint = 8
	// The rare words go together too, so the diagonal understates their curvature. Understating the joint block's as much saves a fifth of the passes.
	jointShare = 0.25
)

// moments are sums over the rows, from which a problem's curvature is guessed.
type moments struct {
	*Task
	joint int // the first features, whose products with each other are known

	counts    []float64 // of all rows, and of the sampled ones
	rows, yes []float64 // for each problem
	squares   []float64 // for each feature
	products  []float64 // of the sampled rows, in the upper triangle
}

func newMoments(t *Task) *moments {
	m := &moments{Task: t, joint: t.Width + min(t.SparseWidth, mostJointSparse)}
	if t.Rows < rowsForEachJoint*m.joint {
		m.joint = 0
	}
	return m
}

// over returns moments that lie in sums.
func (m moments) over(sums []float64) *moments {
	cut := func(n int) (first []float64) {
		first, sums = sums[:n], sums[n:]
		return first
	}
	m.counts, m.rows, m.yes, m.squares, m.products = cut(2), cut(m.Problems), cut(m.Problems), cut(m.features()), cut(m.joint*m.joint)
	return &m
}

// take makes each block, and passes it on when it has no more use for it.
func (m *moments) take(then func(i int, b *Block) error) error {
	sums, err := m.Total(m.Blocks, 2+2*m.Problems+m.features()+m.joint*m.joint, func(i int, sums []float64) error {
		b, err := m.Block(i)
		if err != nil || b.rows() == 0 {
			return err
		}
		m.over(sums).add(b)
		return then(i, b)
	})
	if err == nil {
		*m = *m.over(sums)
	}
	return err
}

func (m *moments) add(b *Block) {
	for k, targets := range b.Targets {
		for _, target := range targets {
			if target >= 0 {
				m.rows[k], m.yes[k] = m.rows[k]+1, m.yes[k]+float64(target)
			}
		}
	}
	for dense := b.Dense; len(dense) > 0; dense = dense[m.Width:] {
		for j, v := range dense[:m.Width] {
			m.squares[j] += float64(v * v)
		}
	}
	for n, column := range b.Columns {
		m.squares[m.Width+int(column)] += float64(b.Values[n] * b.Values[n])
	}
	if m.counts[0] = float64(b.rows()); m.joint == 0 {
		return
	}
	rows := min(b.rows(), 1+b.rows()*sampledRows/m.Rows)
	sample := mat.NewDense(m.joint, rows, nil)
	for n := range rows {
		i := n * b.rows() / rows
		for j, v := range b.Dense[i*m.Width:][:m.Width] {
			sample.Set(j, n, float64(v))
		}
		columns, values := b.sparse(i)
		for k, column := range columns {
			if j := m.Width + int(column); j < m.joint {
				sample.Set(j, n, float64(values[k]))
			}
		}
	}
	m.counts[1] = float64(rows)
	mat.NewSymDense(m.joint, m.products).SymOuterK(1, sample)
}

// rate is that of yes in a problem.
func (m *moments) rate(problem int) float64 { return (m.yes[problem] + 0.5) / (m.rows[problem] + 1) }

// A curvature is a guess at a problem's second derivatives, which differ by thousands between a rare word and turn length.
type curvature struct {
	inverses []float32 // of the diagonal
	factor   blas64.Triangular
	work     blas64.Vector // for the joint features
}

// curvature is the prior's, plus the moments'.
func (m *moments) curvature(problem int) *curvature {
	// A fitted model is surer than the base rate, which leaves about a third of the curvature.
	c, rate := &curvature{inverses: vector(m.features())}, m.rate(problem)
	weight := m.rows[problem] * rate * (1 - rate) / 3
	for j, square := range m.squares {
		c.inverses[j] = float32(1 / (1 + weight*square/max(m.counts[0], 1)))
	}
	if m.joint == 0 {
		return c
	}
	if m.SparseWidth > 0 {
		weight *= jointShare
	}
	var block mat.SymDense
	block.ScaleSym(weight/max(m.counts[1], 1), mat.NewSymDense(m.joint, m.products))
	for j := range m.joint {
		block.SetSym(j, j, 1+block.At(j, j))
	}
	if factor, ok := lapack64.Potrf(block.RawSymmetric()); ok { // it fails only on numbers that the first pass will refuse
		c.factor, c.work = factor, blas64.Vector{N: m.joint, Inc: 1, Data: make([]float64, m.joint)}
	}
	return c
}

// divide multiplies x by the curvature's inverse.
func (c *curvature) divide(x []float32) {
	for j := range c.work.Data {
		c.work.Data[j] = float64(x[j])
	}
	for j, inverse := range c.inverses {
		x[j] *= inverse
	}
	if c.work.N == 0 {
		return
	}
	blas64.Trsv(blas.Trans, c.factor, c.work)
	blas64.Trsv(blas.NoTrans, c.factor, c.work)
	for j, v := range c.work.Data {
		x[j] = float32(v)
	}
}

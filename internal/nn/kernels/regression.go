package kernels

import "math"

// Rows are the features of the rows of a logistic regression, some dense and some sparse, packed for one Set.
// Here the lanes hold Width regressions on the same rows. It is safe for concurrent use once it is filled.
type Rows struct {
	set     *Set
	dense   *Tokens
	entries []float32
	ends    []int // of each row's entries, after a zero
}

// NewRows makes room for n rows, which must then be given in order by Add. entries counts their sparse features.
func (s *Set) NewRows(n, dense, entries int) *Rows {
	r := &Rows{set: s, dense: s.NewTokens(pieces(dense, s.attentionRows) * s.attentionRows), entries: make([]float32, 0, 2*entries), ends: make([]int, 1, n+1)}
	r.dense.Reset(n)
	return r
}

// Dense is the number of dense features, with padding. Sparse ones are numbered from there on.
func (r *Rows) Dense() int { return r.dense.features }

// Add appends a row.
func (r *Rows) Add(dense []float32, columns []uint16, values []float32) {
	r.dense.Put(len(r.ends)-1, dense)
	for i, column := range columns {
		r.entries = append(r.entries, math.Float32frombits(uint32(4*r.set.width*(r.Dense()+int(column)))), values[i])
	}
	r.ends = append(r.ends, len(r.entries))
}

// AddGradient adds, for the rows from first to end, the gradient of each lane's log loss. first is a multiple of Width.
// gradient and weights are [feature][lane]. offsets and targets are [row][lane], in whole panels.
func (r *Rows) AddGradient(gradient, weights, offsets, targets []float32, first, end int) {
	s, w := r.set, r.set.width
	z := make([]float32, w*w)
	for ; first < end; first += w {
		x, rows := r.dense.panel(first/w, 0, r.Dense()), min(w, end-first)
		sparse := func(kernel func(row, panel, entries []float32, n int), panel []float32) {
			for i := range rows {
				entries := r.entries[r.ends[first+i]:r.ends[first+i+1]]
				kernel(z[i*w:], panel, entries, len(entries)/2)
			}
		}
		copy(z, offsets[first*w:][:w*w])
		s.scores(z, x, weights, w/s.attentionRows, r.Dense(), true)
		sparse(s.gather, weights)
		s.residual(z, targets[first*w:][:w*w], w)
		s.mix(gradient, x, z, r.Dense()/s.attentionRows, rows, true)
		sparse(s.scatter, gradient)
	}
}

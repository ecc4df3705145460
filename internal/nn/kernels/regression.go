package kernels

import "math"

// Rows are the features of the rows of a logistic regression, some dense and some sparse, packed for one Set.
// Here the lanes hold Width regressions on the same rows. It is safe for concurrent use once it is filled.
type Rows struct {
	// Dense is in panels, and Entries are as gather takes them. They are exported so that they can be kept on disk.
	Dense, Entries []float32
	Ends           []int32 // of each row's entries, after a zero

	set           *Set
	dense, padded int
}

// Overrun is how many features past the last may be read, and have 0 added to them.
const Overrun = 8

// NewRows makes room for n rows, which must then be given in order by Add. entries counts their sparse features.
func (s *Set) NewRows(n, dense, entries int) *Rows {
	r := &Rows{set: s, dense: dense, padded: pieces(dense, s.attentionRows) * s.attentionRows}
	r.Dense, r.Entries, r.Ends = make([]float32, pieces(n, s.width)*s.width*r.padded), make([]float32, 0, 2*entries), make([]int32, 1, n+1)
	return r
}

// Add appends a row. Its sparse features come after the dense ones.
func (r *Rows) Add(dense []float32, columns []uint16, values []float32) {
	row, w := len(r.Ends)-1, r.set.width
	lane := r.Dense[row/w*w*r.padded+row%w:]
	for j, v := range dense {
		lane[j*w] = v
	}
	for i, column := range columns {
		r.Entries = append(r.Entries, math.Float32frombits(uint32(4*w*(r.dense+int(column)))), values[i])
	}
	r.Ends = append(r.Ends, int32(len(r.Entries)))
}

// AddGradient adds the gradient of each lane's log loss. gradient and weights are [feature][lane], with room for the Overrun.
// offsets and targets are [row][lane], with rows up to a multiple of Width.
func (r *Rows) AddGradient(gradient, weights, offsets, targets []float32) {
	s, w := r.set, r.set.width
	z := make([]float32, w*w)
	gradient, weights = gradient[:r.padded*w], weights[:r.padded*w]
	for first, end := 0, len(r.Ends)-1; first < end; first += w {
		x, rows := r.Dense[first*r.padded:][:w*r.padded], min(w, end-first)
		sparse := func(kernel func(row, panel, entries []float32, n int), panel []float32) {
			for i := range rows {
				entries := r.Entries[r.Ends[first+i]:r.Ends[first+i+1]]
				kernel(z[i*w:], panel, entries, len(entries)/2)
			}
		}
		copy(z, offsets[first*w:][:w*w])
		s.scores(z, x, weights, w/s.attentionRows, r.padded, true)
		sparse(s.gather, weights)
		s.residual(z, targets[first*w:][:w*w], w)
		s.mix(gradient, x, z, r.padded/s.attentionRows, rows, true)
		sparse(s.scatter, gradient)
	}
}

// Residuals sets each of the log-odds, which are a multiple of Width, to its probability less its target.
func (s *Set) Residuals(logOdds, targets []float32) {
	s.residual(logOdds, targets[:len(logOdds)], len(logOdds)/s.width)
}

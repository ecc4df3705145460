package kernels

import (
	"runtime"
	"sync"
)

// A Part is some neighbouring panels, on which one goroutine works.
type Part struct{ from, to int }

// partTokens is about as many as stay in a core's second cache.
const partTokens = 128

// Parts divides the tokens. The last parts are small, so that the cores finish together. No result depends on the division.
func (t *Tokens) Parts() (parts []Part) {
	cores := runtime.GOMAXPROCS(0)
	for from, n := 0, 0; from < t.panels; from += n {
		n = min(partTokens/t.set.width, pieces(t.panels-from, 2*cores))
		parts = append(parts, Part{from, from + n})
	}
	return parts
}

// Of returns a view of a part.
func (t *Tokens) Of(p Part) *Tokens {
	size := t.rows * t.set.width
	return &Tokens{set: t.set, features: t.features, rows: t.rows, panels: p.to - p.from, data: t.data[p.from*size : p.to*size]}
}

// Copy sets t to x, which has as many tokens and features.
func (t *Tokens) Copy(x *Tokens) { copy(t.data, x.data) }

// Clear sets every feature to zero.
func (t *Tokens) Clear() { clear(t.data) }

// Add adds x to t.
func (t *Tokens) Add(x *Tokens) { t.set.accumulate(t.data, x.data[:len(t.data)], t.panels*t.rows) }

// GELU sets t to that of x.
func (t *Tokens) GELU(x *Tokens) { t.set.gelu(t.data, x.data[:len(t.data)], t.panels*t.rows) }

// GELUBack turns t from the gradient of the GELU of x into that of x.
func (t *Tokens) GELUBack(x *Tokens) { t.set.geluBack(t.data, x.data[:len(t.data)], t.panels*t.rows) }

// NormBack sets t to the gradient of x, given d, that of its Norm. It replaces x with each token's share of the gain's gradient.
func (t *Tokens) NormBack(d, x *Tokens, gain []float32, epsilon float32) {
	n := t.features
	for p := range t.panels {
		t.set.normBack(t.panel(p, 0, n), d.panel(p, 0, n), x.panel(p, 0, n), gain[:n], n, float32(n), epsilon)
	}
}

// sumInto adds to sums, for the features from first on, what a kernel adds up over the tokens.
func (t *Tokens) sumInto(sums []float32, first int, add func(sums, x []float32, rows int)) {
	n, width := len(sums), t.set.width
	lanes := t.set.borrow(n, width)
	defer lanes.giveBack()
	clear(lanes.data)
	for p := range t.panels {
		add(lanes.data, t.panel(p, first, n), n)
	}
	for i := range sums {
		var sum float32
		for _, v := range lanes.panel(0, i, 1) {
			sum += v
		}
		sums[i] += sum
	}
}

var nothing [blockRows * widestPanel]float32

// multiply sets t to start + a b. As a matrix, a Tokens has a row for each feature and a column for each token.
// The columns of a past the last feature of b must be zero. start may be nil, t, or one panel that serves for all.
func (t *Tokens) multiply(product generalProduct, start, a, b *Tokens) {
	s, together := t.set, blockDepth/t.set.width
	if a.features != t.features || a.panels != pieces(b.features, s.width) || b.panels != t.panels {
		panic("kernels: the matrices do not fit each other")
	}
	for first := 0; first < t.features; first += blockRows {
		tiles := pieces(min(blockRows, t.features-first), s.linearRows)
		for at := 0; at < a.panels; at += together {
			panels, rows := min(together, a.panels-at), tiles*s.linearRows
			for p := range t.panels {
				c, from := t.panel(p, first, rows), nothing[:]
				if at > 0 {
					from = c
				} else if start != nil {
					from = start.panel(min(p, start.panels-1), first, rows)
				}
				product(c, from, a.panel(at, first, rows), b.panel(p, at*s.width, panels*s.width), tiles, panels, 4*a.rows*s.width)
			}
		}
	}
}

var borrowed = sync.Pool{New: func() any { return new(Tokens) }}

// borrow returns a matrix that holds anything.
func (s *Set) borrow(rows, columns int) *Tokens {
	t := borrowed.Get().(*Tokens)
	t.set, t.features, t.rows = s, rows, s.rowsFor(rows)
	t.resize(pieces(columns, s.width))
	return t
}

func (t *Tokens) giveBack() { borrowed.Put(t) }

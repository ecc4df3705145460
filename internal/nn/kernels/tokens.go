package kernels

// Tokens holds a vector of features for each token of a batch.
type Tokens struct {
	set      *Set
	features int
	rows     int // of a panel. Whole tiles and runs go past the features, into rows that stay zero
	panels   int
	data     []float32
	scratch  []float32
	bytes    []float32 // from quantize
}

// NewTokens returns an empty batch.
func (s *Set) NewTokens(features int) *Tokens {
	return &Tokens{set: s, features: features, rows: s.rowsFor(features)}
}

// rowsFor leaves room for whole squares, which are transposed, and for whole runs and tiles.
func (s *Set) rowsFor(features int) int {
	return max(pieces(features, s.width)*s.width, wholeRuns(features)) + s.linearRows
}

// Reset makes room for n tokens, each of which must then be given by Put.
func (t *Tokens) Reset(n int) {
	if t.resize(pieces(n, t.set.width)); n > 0 {
		clear(t.panel(t.panels-1, 0, t.features))
	}
}

func (t *Tokens) resize(panels int) {
	t.panels, t.data = panels, sized(t.data, panels*t.rows*t.set.width)
}

func sized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

// panel returns n rows of a panel.
func (t *Tokens) panel(panel, first, n int) []float32 {
	w := t.set.width
	return t.data[panel*t.rows*w:][: t.rows*w : t.rows*w][first*w : (first+n)*w]
}

func (t *Tokens) column(token int) []float32 {
	return t.panel(token/t.set.width, 0, t.features)[token%t.set.width:]
}

// Put sets a token's features.
func (t *Tokens) Put(token int, features []float32) {
	column, width := t.column(token), t.set.width
	for i, v := range features {
		column[i*width] = v
	}
}

// Get reads a token's features.
func (t *Tokens) Get(token int, features []float32) {
	column, width := t.column(token), t.set.width
	for i := range features {
		features[i] = column[i*width]
	}
}

// Norm applies layer normalisation to each token.
func (t *Tokens) Norm(gain, shift []float32, epsilon float32) {
	n := t.features
	for p := range t.panels {
		t.set.norm(t.panel(p, 0, n), gain[:n], shift[:n], n, float32(n), epsilon)
	}
}

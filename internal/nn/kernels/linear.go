package kernels

// A block of weights stays in the second cache while it meets every panel, whose rows stay in the first.
const (
	blockRows  = 192 // a multiple of every tile's
	blockDepth = 192
)

// A Linear is the layer y = W x + bias, packed for one Set. It is safe for concurrent use.
type Linear struct {
	set     *Set
	in, out int
	gains   []float32 // of the inputs; nil unless the layer multiplies bytes
	blocks  []block
}

type block struct {
	firstRow, tiles int
	first, depth    int // among the inputs
	weights         []float32
}

// NewLinear packs weights, which are [len(bias)][inputs]. With int8, which needs [Set.HasInt8], it rounds them
// to bytes, and the inputs are rounded as they come.
func (s *Set) NewLinear(weights, bias []float32, int8 bool) *Linear {
	l := &Linear{set: s, in: len(weights) / len(bias), out: len(bias)}
	if int8 {
		l.packBytes(weights, bias)
	} else {
		l.packFloats(weights, bias)
	}
	return l
}

func (l *Linear) packFloats(weights, bias []float32) {
	s := l.set
	for firstRow := 0; firstRow < l.out; firstRow += blockRows {
		rows := min(blockRows, l.out-firstRow)
		for first := 0; first < l.in; first += blockDepth {
			b := block{firstRow: firstRow, tiles: pieces(rows, s.linearRows), first: first, depth: min(blockDepth, l.in-first)}
			b.weights = make([]float32, b.tiles*s.linearRows*(b.depth+1))
			for row := range rows {
				column := b.column(s, row, b.depth+1)
				for i, w := range weights[(firstRow+row)*l.in+first:][:b.depth] {
					column[i*s.linearRows] = w
				}
				if first == 0 {
					column[b.depth*s.linearRows] = bias[firstRow+row]
				}
			}
			l.blocks = append(l.blocks, b)
		}
	}
}

// column starts at the first of a row's words, which lie a tile's rows apart.
func (b block) column(s *Set, row, words int) []float32 {
	return b.weights[row/s.linearRows*s.linearRows*words+row%s.linearRows:]
}

// Apply sets y to the layer's result.
func (l *Linear) Apply(y, x *Tokens) { l.apply(y, x, false, false) }

// ApplyGELU sets y to the GELU of the layer's result.
func (l *Linear) ApplyGELU(y, x *Tokens) { l.apply(y, x, false, true) }

// Add adds the layer's result to y.
func (l *Linear) Add(y, x *Tokens) { l.apply(y, x, true, false) }

func (l *Linear) apply(y, x *Tokens, add, gelu bool) {
	s := l.set
	if x.features != l.in || y.features != l.out || x.set != s || y.set != s || add && y.panels != x.panels {
		panic("kernels: the tokens do not fit the layer")
	}
	y.resize(x.panels)
	if l.gains != nil {
		x.quantize(l.gains, false)
	}
	for _, b := range l.blocks {
		rows := b.tiles * s.linearRows
		for p := range x.panels {
			c, adding := y.panel(p, b.firstRow, rows), add || b.first > 0
			if l.gains != nil {
				s.linearInt8(c, b.weights, x.quantized(p, b.first), b.tiles, wholeRuns(b.depth)/4, adding)
			} else {
				s.linear(c, b.weights, x.panel(p, b.first, b.depth), b.tiles, b.depth, adding)
			}
			if gelu && b.first+b.depth == l.in {
				s.gelu(c, c, rows)
			}
		}
	}
}

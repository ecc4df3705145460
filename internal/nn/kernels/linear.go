package kernels

import "math"

// A block of weights stays in the second cache while it meets every panel, whose rows stay in the first.
const (
	blockRows  = 192 // a multiple of every tile's
	blockDepth = 192
	// Each such run of a token's features, and of a row's weights, has its own step between bytes.
	blockDepthInt8 = 384
)

// A Linear is the layer y = W x + bias, packed for one Set. It is safe for concurrent use.
type Linear struct {
	set     *Set
	in, out int
	int8    bool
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
	l := &Linear{set: s, in: len(weights) / len(bias), out: len(bias), int8: int8}
	most, pack := blockDepth, packFloats
	if int8 {
		most, pack = blockDepthInt8, s.packBytes
	}
	for firstRow := 0; firstRow < l.out; firstRow += blockRows {
		rows := min(blockRows, l.out-firstRow)
		for first := 0; first < l.in; first += most {
			b := block{firstRow: firstRow, tiles: pieces(rows, s.linearRows), first: first, depth: min(most, l.in-first)}
			words := b.depth + 1 // of a row
			if int8 {
				words = pieces(b.depth, 4) + 3
			}
			b.weights = make([]float32, b.tiles*s.linearRows*words)
			for row := range rows {
				column := b.weights[row/s.linearRows*s.linearRows*words+row%s.linearRows:]
				pack(column, s.linearRows, weights[(firstRow+row)*l.in+first:][:b.depth])
				if first == 0 {
					column[(words-1)*s.linearRows] = bias[firstRow+row]
				}
			}
			l.blocks = append(l.blocks, b)
		}
	}
	return l
}

func packFloats(to []float32, stride int, row []float32) {
	for i, w := range row {
		to[i*stride] = w
	}
}

func (s *Set) packBytes(to []float32, stride int, row []float32) {
	largest := float32(1e-20)
	for i, w := range row {
		largest = max(largest, w, -w)
		if s.paired && i%2 == 1 { // rounding adds at most 1 to a pair's 127. It loses less than halving every weight would
			largest = max(largest, w+row[i-1], -w-row[i-1])
		}
	}
	words, step, sum := pieces(len(row), 4), float64(largest)/127, 0
	for i := range words {
		var word uint32
		for b, w := range row[4*i : min(4*i+4, len(row))] {
			level := int(math.RoundToEven(float64(w) / step))
			word, sum = word|uint32(uint8(level))<<(8*b), sum+level
		}
		to[i*stride] = math.Float32frombits(word)
	}
	to[words*stride], to[(words+1)*stride] = float32(step), float32(step*float64(sum))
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
	if l.int8 {
		x.quantize()
	}
	for _, b := range l.blocks {
		rows := b.tiles * s.linearRows
		for p := range x.panels {
			c, adding := y.panel(p, b.firstRow, rows), add || b.first > 0
			if l.int8 {
				s.linearInt8(c, b.weights, x.quantized(p, b.first), b.tiles, pieces(b.depth, 4), adding)
			} else {
				s.linear(c, b.weights, x.panel(p, b.first, b.depth), b.tiles, b.depth, adding)
			}
			if gelu && b.first+b.depth == l.in {
				s.gelu(c, rows)
			}
		}
	}
}

const quantizedRows = blockDepthInt8/4 + 2

func (t *Tokens) quantize() {
	t.scratch = sized(t.scratch, t.panels*pieces(t.features, blockDepthInt8)*quantizedRows*t.set.width)
	for p := range t.panels {
		for first := 0; first < t.features; first += blockDepthInt8 {
			words := pieces(min(blockDepthInt8, t.features-first), 4)
			t.set.quantize(t.quantized(p, first), t.panel(p, first, 4*words), words)
		}
	}
}

func (t *Tokens) quantized(panel, first int) []float32 {
	size := quantizedRows * t.set.width
	return t.scratch[(first/blockDepthInt8*t.panels+panel)*size:][:size]
}

package kernels

import "math"

// cliff is the slope of the caps that hide other texts. Its multiples are exact, and dwarf any score.
const cliff = 0x1p100

// Attend sets t to self-attention within each text. The features of qkv are the queries, the keys and the values.
// Its tokens are texts of the given lengths, end to end. Unless bias is nil, it has for each head what is added to a
// score, by how far the key is after the query. Its middle is for 0, and its ends serve all greater distances.
func (t *Tokens) Attend(qkv *Tokens, heads int, lengths []int, bias [][]float32) {
	if qkv.features != 3*t.features || qkv.set != t.set {
		panic("kernels: the queries, keys and values do not fit the result")
	}
	t.resize(qkv.panels)
	NewAttention(qkv, heads, lengths, bias).Apply(t, Part{0, t.panels})
}

// An Attention is the arguments of [Tokens.Attend], for work that is shared among goroutines.
type Attention struct {
	qkv          *Tokens
	hidden, size int // the features of all heads, and of one
	bias         [][]float32
	windows      []window
}

// A window is the keys that a panel's queries meet: those of every text that any of them is in.
type window struct {
	panel, from, to int
	caps            [2 * widestPanel]float32
}

// NewAttention reads no value of qkv.
func NewAttention(qkv *Tokens, heads int, lengths []int, bias [][]float32) *Attention {
	a := &Attention{qkv, qkv.features / 3, qkv.features / 3 / heads, bias, make([]window, qkv.panels)}
	text, width := span{}, qkv.set.width
	for p := range a.windows {
		w := &a.windows[p]
		for lane := range width {
			for p*width+lane >= text.end {
				text, lengths = text.next(lengths, qkv.panels*width)
			}
			if lane == 0 {
				w.from = text.start
			}
			w.caps[lane], w.caps[width+lane] = (float32(w.from-text.start)+0.5)*cliff, (float32(text.end-w.from)-0.5)*cliff
		}
		w.panel, w.to = p, text.end
	}
	return a
}

// A scoreboard has a row for each key of the panels that a window touches, and a lane for each query.
type scoreboard struct {
	*window
	width, first int // first is the key of the first row
	data         []float32
}

func (b *scoreboard) moveTo(w *window) {
	b.window, b.first = w, w.from/b.width*b.width
	b.data = sized(b.data, (pieces(w.to, b.width)*b.width-b.first)*b.width)
}

func (b *scoreboard) rows(key, n int) []float32 { return b.data[(key-b.first)*b.width:][:n*b.width] }

// Apply sets a part of t, which has as many tokens as qkv.
func (a *Attention) Apply(t *Tokens, part Part) {
	weights := &scoreboard{width: t.set.width}
	for p := part.from; p < part.to; p++ {
		weights.moveTo(&a.windows[p])
		for first := 0; first < a.hidden; first += a.size {
			a.weigh(weights, first)
			// Whole tiles may run into the rows of later heads, which then write over them.
			a.blend(t.panel(p, first, a.tiledSize()), 2*a.hidden+first, weights)
		}
	}
}

func (a *Attention) tiledSize() int {
	return pieces(a.size, a.qkv.set.attentionRows) * a.qkv.set.attentionRows
}

// weigh finds the attention of the head that starts at a feature.
func (a *Attention) weigh(b *scoreboard, first int) {
	root := math.Sqrt(float64(a.size)) // by which softmax divides the bias too
	a.compare(b, a.hidden+first, a.qkv.panel(b.panel, first, a.size))
	for key := b.from; a.bias != nil && key < b.to; key++ {
		addBias(b.rows(key, 1), a.bias[first/a.size], key-b.panel*b.width, float32(root))
	}
	a.qkv.set.softmax(b.rows(b.from, b.to-b.from), b.caps[:], b.to-b.from, float32(math.Log2E/root), cliff)
}

// compare sets b to the products of one head's features in qkv, from the given one on, with a panel's.
func (a *Attention) compare(b *scoreboard, feature int, panel []float32) {
	s := a.qkv.set
	for key, n := b.from/s.attentionRows*s.attentionRows, 0; key < b.to; key += n {
		n = min(b.to-key, s.width-key%s.width)
		tiles, keys := pieces(n, s.attentionRows), a.qkv.panel(key/s.width, feature, a.size)[key%s.width:]
		s.scores(b.rows(key, tiles*s.attentionRows), keys, panel, tiles, a.size, false)
	}
}

// blend sets a panel to the sums, weighted by b, of one head's features in qkv.
func (a *Attention) blend(panel []float32, feature int, b *scoreboard) {
	s, rows := a.qkv.set, a.tiledSize()
	for key, n := b.from, 0; key < b.to; key += n {
		n = min(b.to-key, s.width-key%s.width)
		s.mix(panel, a.qkv.panel(key/s.width, feature, rows)[key%s.width:], b.rows(key, n), rows/s.attentionRows, n, key > b.from)
	}
}

// Back sets one head's features of dQKV, given the gradient of the result. If there is a bias, it adds the head's
// gradient to dBias.
func (a *Attention) Back(dQKV, d *Tokens, head int, dBias []float32) {
	s, first, rows := d.set, head*a.size, a.tiledSize()
	weights, slopes := &scoreboard{width: s.width}, &scoreboard{width: s.width}
	turned, root := make([]float32, s.width*s.width), float32(math.Sqrt(float64(a.size)))
	sums := s.borrow(3*rows, d.panels*s.width) // whole tiles would run into other heads' rows of dQKV
	defer sums.giveBack()
	sums.Clear()
	toKeys := func(sum int, b *scoreboard, features []float32) {
		clear(b.rows(b.first, b.from-b.first))
		clear(b.data[(b.to-b.first)*s.width:])
		for key := b.first; key < b.to; key += s.width {
			s.transpose(turned, b.rows(key, s.width))
			s.mix(sums.panel(key/s.width, sum*rows, rows), features, turned, rows/s.attentionRows, s.width, true)
		}
	}
	for p := range a.windows {
		w := &a.windows[p]
		weights.moveTo(w)
		slopes.moveTo(w)
		a.weigh(weights, first)
		a.compare(slopes, 2*a.hidden+first, d.panel(p, first, a.size))
		s.softmaxBack(slopes.rows(w.from, w.to-w.from), weights.rows(w.from, w.to-w.from), w.to-w.from, 1/root)
		for key := w.from; a.bias != nil && key < w.to; key++ {
			for lane, slope := range slopes.rows(key, 1) {
				dBias[biasAt(dBias, key-p*s.width-lane)] += root * slope
			}
		}
		a.blend(sums.panel(p, 0, rows), a.hidden+first, slopes)
		toKeys(1, slopes, a.qkv.panel(p, first, rows))
		toKeys(2, weights, d.panel(p, first, rows))
	}
	for p := range a.windows {
		for sum := range 3 {
			copy(dQKV.panel(p, sum*a.hidden+first, a.size), sums.panel(p, sum*rows, a.size))
		}
	}
}

// addBias takes one key's scores. The key is the given distance after the first of the queries.
func addBias(scores, bias []float32, distance int, gain float32) {
	for lane := range scores {
		scores[lane] += float32(gain * bias[biasAt(bias, distance-lane)]) // not fused, on any processor
	}
}

func biasAt(bias []float32, distance int) int { return min(max(len(bias)/2+distance, 0), len(bias)-1) }

const widestPanel = 32

// A span is the tokens of one text.
type span struct{ start, end int }

// next takes the following text. The lanes after the last text count as one more.
func (s span) next(lengths []int, lanes int) (span, []int) {
	if len(lengths) == 0 {
		return span{s.end, lanes}, nil
	}
	return span{s.end, s.end + lengths[0]}, lengths[1:]
}

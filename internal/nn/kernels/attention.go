package kernels

import "math"

// cliff is the slope of the caps that hide other texts. Its multiples are exact, and dwarf any score.
const cliff = 0x1p100

// Attend sets t to self-attention within each text. The features of qkv are the queries, the keys and the values.
// Its tokens are texts of the given lengths, end to end. Unless bias is nil, it has for each head what is added to a
// score, by how far the key is after the query. Its middle is for 0, and its ends serve all greater distances.
func (t *Tokens) Attend(qkv *Tokens, heads int, lengths []int, bias [][]float32) {
	s, width, hidden, size := t.set, t.set.width, t.features, t.features/heads
	if qkv.features != 3*hidden || qkv.set != s {
		panic("kernels: the queries, keys and values do not fit the result")
	}
	t.resize(qkv.panels)
	scale := float32(math.Log2E / math.Sqrt(float64(size)))
	root := float32(math.Sqrt(float64(size))) // by which softmax divides the bias too
	text := span{}
	for p := range t.panels {
		// A panel's queries meet the keys of every text that any of them is in.
		var from int
		var caps [2 * widestPanel]float32
		for lane := range width {
			for p*width+lane >= text.end {
				text, lengths = text.next(lengths, t.panels*width)
			}
			if lane == 0 {
				from = text.start
			}
			caps[lane], caps[width+lane] = (float32(from-text.start)+0.5)*cliff, (float32(text.end-from)-0.5)*cliff
		}
		to, aligned := text.end, from/s.attentionRows*s.attentionRows
		t.scratch = sized(t.scratch, (2+to-aligned+s.attentionRows)*width)
		copy(t.scratch, caps[:2*width])
		scoresOf := func(key, n int) []float32 { return t.scratch[(2+key-aligned)*width:][:n*width] }

		for first := 0; first < hidden; first += size {
			for key, n := aligned, 0; key < to; key += n {
				n = min(to-key, width-key%width)
				tiles, keys := pieces(n, s.attentionRows), qkv.panel(key/width, hidden+first, size)[key%width:]
				s.scores(scoresOf(key, tiles*s.attentionRows), keys, qkv.panel(p, first, size), tiles, size, false)
			}
			for key := from; bias != nil && key < to; key++ {
				addBias(scoresOf(key, 1), bias[first/size], key-p*width, root)
			}
			s.softmax(scoresOf(from, to-from), t.scratch, to-from, scale, cliff)
			// Whole tiles may run into the rows of later heads, which then write over them.
			tiles := pieces(size, s.attentionRows)
			rows := tiles * s.attentionRows
			for key, n := from, 0; key < to; key += n {
				n = min(to-key, width-key%width)
				values := qkv.panel(key/width, 2*hidden+first, rows)[key%width:]
				s.mix(t.panel(p, first, rows), values, scoresOf(key, n), tiles, n, key > from)
			}
		}
	}
}

// addBias takes one key's scores. The key is the given distance after the first of the queries.
func addBias(scores, bias []float32, distance int, gain float32) {
	for lane := range scores {
		scores[lane] += float32(gain * bias[min(max(len(bias)/2+distance-lane, 0), len(bias)-1)]) // not fused, on any processor
	}
}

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

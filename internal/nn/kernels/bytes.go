package kernels

import "math"

// How a layer multiplies bytes.
//
// A few features are far larger than the rest, and would leave those only a few levels. So each input is multiplied
// by the root of its weights' length, and they are divided by it. Then one Hadamard rotation, of the inputs and
// of the weights alike, spreads every feature over 64. Neither step changes the product.
//
// AVX2 is quick only if it adds in 16 bits, the first two bytes of a word apart from the last two. The bytes are kept
// small enough for that: two neighbouring weights add up to 128 at most, and the 16 bytes that meet in
// one sum over a run have a length of 181 at most, whose square fits. Every processor rounds so, and gets the same bits.
const (
	runWords = 8
	runDepth = 4 * runWords
	// Each such block of a token's features, and of a row's weights, has its own step between bytes.
	blockDepthInt8 = 384
)

func wholeRuns(depth int) int { return pieces(depth, runDepth) * runDepth }

// balance returns the factors for the inputs and for their weights. Their product undoes the rotation's gain of 64.
func balance(weights []float32, in int) (ofInputs, ofWeights []float32) {
	squares := make([]float64, in)
	for ; len(weights) > 0; weights = weights[in:] {
		for i, w := range weights[:in] {
			squares[i] += float64(w) * float64(w) // exact, so a fused add gives the same
		}
	}
	ofInputs, ofWeights = make([]float32, wholeRuns(in)), make([]float32, wholeRuns(in))
	for i, square := range squares {
		if root := math.Sqrt(math.Sqrt(square)); root > 0 {
			ofInputs[i], ofWeights[i] = float32(root/8), float32(1/root/8)
		}
	}
	return ofInputs, ofWeights
}

// packBytes rounds the rows of weights as if they were tokens.
func (l *Linear) packBytes(weights, bias []float32) {
	s, rows := l.set, l.set.NewTokens(l.in)
	var ofWeights []float32
	l.gains, ofWeights = balance(weights, l.in)
	for firstRow := 0; firstRow < l.out; firstRow += blockRows {
		n := min(blockRows, l.out-firstRow)
		rows.Reset(n)
		for row := range n {
			rows.Put(row, weights[(firstRow+row)*l.in:][:l.in])
		}
		rows.quantize(ofWeights, true)
		for first := 0; first < l.in; first += blockDepthInt8 {
			b := block{firstRow: firstRow, tiles: pieces(n, s.linearRows), first: first, depth: min(blockDepthInt8, l.in-first)}
			words := wholeRuns(b.depth) / 4
			run := words
			if s.paired {
				run = runWords
			}
			size := words + words/run + 2 // of a row
			b.weights = make([]float32, b.tiles*s.linearRows*size)
			for row := range n {
				column, rounded := b.column(s, row, size), rows.quantized(row/s.width, first)[row%s.width:]
				for word := 0; word < words; word += run {
					s.packRun(column[(word+word/run)*s.linearRows:], rounded[word*s.width:], run)
				}
				if column[(size-2)*s.linearRows] = rounded[words*s.width]; first == 0 {
					column[(size-1)*s.linearRows] = bias[firstRow+row]
				}
			}
			l.blocks = append(l.blocks, b)
		}
	}
}

// packRun writes the word from which a sum starts, and then so many words of signed weights.
// Unsigned inputs are 128 too high, and the start makes up for that.
func (s *Set) packRun(to, from []float32, words int) {
	var low, high int32
	for i := range words {
		word := math.Float32bits(from[i*s.width])
		if !s.signedBytes {
			word ^= 0x80808080
			low -= 128 * (int32(int8(word)) + int32(int8(word>>8)))
			high -= 128 * (int32(int8(word>>16)) + int32(int8(word>>24)))
		}
		to[(1+i)*s.linearRows] = math.Float32frombits(word)
	}
	if to[0] = math.Float32frombits(uint32(low + high)); s.paired {
		to[0] = math.Float32frombits(uint32(uint16(low)) | uint32(high)<<16) // these wrap around, and come back
	}
}

var ones = func() (all [blockDepthInt8]float32) {
	for i := range all {
		all[i] = 1
	}
	return all
}()

// quantize multiplies the features by gains, rotates them and rounds them, for quantized.
func (t *Tokens) quantize(gains []float32, weights bool) {
	s := t.set
	t.scratch = sized(t.scratch, 2*blockDepthInt8*s.width)
	t.bytes = sized(t.bytes, t.panels*pieces(t.features, blockDepthInt8)*s.quantizedRows()*s.width)
	once, twice := t.scratch, t.scratch[blockDepthInt8*s.width:]
	for p := range t.panels {
		for first := 0; first < t.features; first += blockDepthInt8 {
			depth := wholeRuns(min(blockDepthInt8, t.features-first))
			stride := 4 * depth / 8 * s.width
			s.butterfly(once, t.panel(p, first, depth), gains[first:][:depth], depth/8, stride)
			s.butterfly(twice, once, ones[:depth], depth/8, stride)
			s.quantize(t.quantized(p, first), twice, depth/runDepth, weights)
		}
	}
}

// quantizedRows are those that linearPairs writes to, the words, and the steps.
func (s *Set) quantizedRows() int { return s.linearRows + blockDepthInt8/4 + 1 }

func (t *Tokens) quantized(panel, first int) []float32 {
	s := t.set
	size := s.quantizedRows() * s.width
	return t.bytes[(first/blockDepthInt8*t.panels+panel)*size:][s.linearRows*s.width : size]
}

// Package kernels has the steps of a transformer, forwards and back, those of a logistic regression's gradient, and a product
// of float64 matrices, in AVX-512, AVX2 and NEON.
//
// Tokens lie across the lanes of a vector. A panel is as many tokens as fill a few vectors, and has a row for each
// feature. So no forward step sums across lanes or transposes, and a token's result has the same bits whatever lies beside it.
package kernels

import (
	"slices"
	"sync"
)

//go:generate go run ./generate

// A product sets tiles of rows of the panel c to a b, or adds that. b is a panel of depth rows.
type product func(c, a, b []float32, tiles, depth int, add bool)

type generalProduct func(c, start, a, b []float32, tiles, panels, stride int)

// A Set is the kernels for one kind of processor. They check no bounds.
type Set struct {
	name                      string
	width                     int // tokens in a panel
	linearRows, attentionRows int // in a tile

	// linear's a has, for each tile, its weights as [depth][row] and then its biases.
	linear product
	// linearInt8 has four bytes of depth in each word of a and b. A tile's weights follow the words from which its rows' sums start,
	// and are followed by their steps and their biases. b is from quantize. It is nil if the processor lacks the instruction.
	linearInt8  product
	signedBytes bool // in b, where they are otherwise 128 too high
	// linearPairs is linearInt8 without that instruction. Its sums start anew in each run, and it writes to a tile of
	// rows before b. paired says that it has taken linearInt8's place.
	linearPairs product
	paired      bool
	// The a of scores is a panel whose tokens give the rows of c, and that of mix is one whose features do.
	scores, mix product
	// doubles is linear in float64, with no biases. Its panels hold half as many numbers in a row.
	doubles func(c, a, b []float64, tiles, depth int)

	// softmax is in base 2, of each token's rows times scale. The two rows of limits cap those: one
	// grows by slope from row to row, and the other falls.
	softmax func(x, limits []float32, rows int, scale, slope float32)
	gelu    func(to, x []float32, rows int)
	norm    func(x, gain, shift []float32, rows int, count, epsilon float32)
	// butterfly takes the Hadamard transform of each 8 rows of x, times their gains, n times.
	// The results of one lie stride bytes apart, and a row after those of the one before.
	butterfly func(to, x, gains []float32, n, stride int)
	// quantize packs four rows of x into each row of bytes. It adds a row of steps, such that x is about step*byte.
	quantize func(to, x []float32, runs int, weights bool)

	// general sets c to start + a b, where a is panels too, stride bytes apart. Their features give the rows of c, in tiles of
	// linearRows, and their lanes the depth.
	general    generalProduct
	transpose  func(to, square []float32) // as many rows as the panel is wide
	accumulate func(sums, x []float32, rows int)
	// These turn d, the gradient of a step's result, into that of its input. softmaxBack takes the result, and
	// multiplies by scale. normBack writes to dx, and replaces x with its tokens' shares of the gain's gradient.
	softmaxBack func(d, weights []float32, rows int, scale float32)
	geluBack    func(d, x []float32, rows int)
	normBack    func(dx, d, x, gain []float32, rows int, count, epsilon float32)
	// adam's rule is the fields of an Update, in order.
	adam func(weights, average, second, first, gradient, rule []float32, rows int)

	// generalShorts is general for words of two 16-bit numbers, with sums of 32 bits. toShorts makes such words, and fromShorts
	// makes floats of the sums. generalShorts is nil where it would be no faster. shortPairs is the same without VNNI.
	generalShorts generalProduct
	shortPairs    generalProduct
	addSquares    func(sums, x []float32, rows int)
	toShorts      func(to, low, high, scales []float32, rows int)
	fromShorts    func(x, rowSteps, laneSteps []float32, rows int)

	// Each of n entries is the offset in bytes of a row of the panel, and then a factor. gather adds those rows, times
	// their factors, to row, and scatter adds row to them.
	gather, scatter func(row, panel, entries []float32, n int)
	// residual sets x to sigmoid(x) - target.
	residual func(x, targets []float32, rows int)
}

// Best returns the fastest kernels that this processor runs, or nil if it runs none.
// GODEBUG=cpu.avx512f=off passes over AVX-512.
var Best = sync.OnceValue(func() *Set {
	if sets := supported(); len(sets) > 0 {
		return sets[0]
	}
	return nil
})

// BestInt8 is Best among those that multiply bytes, which AVX-512 without VNNI leaves to AVX2.
var BestInt8 = sync.OnceValue(func() *Set {
	sets := append(supported(), nil)
	return sets[slices.IndexFunc(sets, func(s *Set) bool { return s == nil || s.HasInt8() })]
})

// String names the instruction set.
func (s *Set) String() string {
	if s == nil {
		return "no vector kernels"
	}
	return s.name
}

// Width is the number of tokens that are worked on together. A multiple of it wastes nothing.
func (s *Set) Width() int { return s.width }

// HasInt8 reports whether the linear layers can multiply bytes. Those of a nil Set cannot.
func (s *Set) HasInt8() bool { return s != nil && s.linearInt8 != nil }

func (s Set) withDotProducts(has bool) *Set {
	if !has {
		s.linearInt8, s.generalShorts = nil, nil
	}
	return &s
}

func (s Set) inPairs() *Set {
	s.linearInt8, s.generalShorts, s.paired = s.linearPairs, s.shortPairs, true
	return &s
}

// pieces is how many pieces of a size it takes to hold n.
func pieces(n, size int) int { return (n + size - 1) / size }

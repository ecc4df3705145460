// Package rows builds the feature vector of a turn, as engine.Frame defines it.
package rows

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// Fill writes the features of turn t to dst.
func Fill[F float32 | float64](dst []F, centre, silence, vectors []float32, speakers []int32, t int) {
	d := len(centre)
	subtract(dst, vectors[t*d:], centre)
	switch {
	case silence == nil:
	case t > 0 && speakers[t] == speakers[t-1]:
		subtract(dst[d:], vectors[(t-1)*d:], silence)
	default:
		clear(dst[d : 2*d])
	}
}

// FillRun fills dst with the features of the turns from first on, bit for bit as Fill does.
func FillRun[F float32 | float64](dst []F, centre, silence, vectors []float32, speakers []int32, first int) {
	d := len(centre)
	narrow, ok := any(dst).([]float32)
	if !ok || silence != nil {
		for row := range slices.Chunk(dst, d+len(silence)) {
			Fill(row, centre, silence, vectors, speakers, first)
			first++
		}
		return
	}
	// A streamed fit does this in every round, and Go does not vectorise subtract.
	vectors = vectors[first*d:]
	for strip := range slices.Chunk(narrow, len(ones)*d) {
		n := len(strip) / d
		vectors = vectors[copy(strip, vectors):]
		blas32.Implementation().Sger(n, d, -1, ones[:n], 1, centre, 1, strip, d)
	}
}

// ones has an entry for each turn of a strip, which should stay in the nearest cache.
var ones = slices.Repeat([]float32{1}, 32)

func subtract[F float32 | float64](dst []F, x, y []float32) {
	dst, x = dst[:len(y)], x[:len(y)]
	for i, v := range y {
		dst[i] = F(x[i]) - F(v)
	}
}

package kernels

import "math"

// shortLength is what a feature's values over all the tokens are scaled to, as a vector. So each fits in 16 bits, and the
// product of two features in 32. On 1,024 tokens, rounding then errs about a quarter as much as it does to bfloat16.
const shortLength = 32000

// HasShorts reports whether a Dense can find its matrix's gradient from whole numbers of 16 bits.
func (s *Set) HasShorts() bool { return s.generalShorts != nil }

// shorts are Tokens that have been rounded. A word has a token of one panel, and that in the same lane of the next.
type shorts struct {
	*Tokens
	steps []float32 // between the whole numbers, for each feature
}

func (s *Set) newShorts(features int) shorts {
	return shorts{s.NewTokens(features), make([]float32, s.rowsFor(features))}
}

// round sets n features, from the given one on, to those of x from first on. n is at most blockRows.
func (t shorts) round(feature int, x *Tokens, first, n int) {
	s, scales := t.set, make([]float32, n)
	x.sumInto(scales, first, s.addSquares)
	for i, squares := range scales {
		scales[i] = shortLength / float32(max(math.Sqrt(float64(squares)), 1e-15))
		t.steps[feature+i] = 1 / scales[i]
	}
	for p := range t.panels {
		high := nothing[:]
		if 2*p+1 < x.panels {
			high = x.panel(2*p+1, first, n)
		}
		s.toShorts(t.panel(p, feature, n), x.panel(2*p, first, n), high, scales, n)
	}
}

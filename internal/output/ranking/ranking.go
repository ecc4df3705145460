// Package ranking holds the one rule by which stretches of different conversations are ordered.
package ranking

import (
	"cmp"
	"slices"
)

// Merit is a stretch's claim to a place.
type Merit struct {
	Score float64
	// Short is set for a moment of fewer turns than the window. Its mean is high by chance, so it comes after all that are whole.
	Short bool
}

// OfMoment is the merit of the turns from first to last, both included.
func OfMoment(first, last int, score float64, window int) Merit {
	return Merit{score, last-first+1 < window}
}

// Compare sorts the best first.
func (a Merit) Compare(b Merit) int {
	switch {
	case a.Short == b.Short:
		return cmp.Compare(b.Score, a.Score)
	case a.Short:
		return 1
	}
	return -1
}

// Beats is false of equals.
func (a Merit) Beats(b Merit) bool { return a.Compare(b) < 0 }

// Top keeps the best N of a stream, in memory for twice as many. Of equals, the earlier comes first.
type Top[T any] struct {
	N    int
	kept []entry[T]
	bar  *Merit // what a newcomer must beat, once N are known
}

type entry[T any] struct {
	Merit
	value T
}

// Offer calls value only for one that may be among the best.
func (t *Top[T]) Offer(m Merit, value func() T) {
	if t.bar != nil && !m.Beats(*t.bar) {
		return
	}
	if t.kept = append(t.kept, entry[T]{m, value()}); len(t.kept)/2 >= t.N { // sorting after each would be quadratic
		t.trim()
	}
}

func (t *Top[T]) trim() {
	slices.SortStableFunc(t.kept, func(a, b entry[T]) int { return a.Compare(b.Merit) })
	if len(t.kept) > t.N {
		t.kept, t.bar = slices.Delete(t.kept, t.N, len(t.kept)), new(t.kept[t.N-1].Merit)
	}
}

// Best returns them in order.
func (t *Top[T]) Best() (values []T) {
	t.trim()
	for _, e := range t.kept {
		values = append(values, e.value)
	}
	return values
}

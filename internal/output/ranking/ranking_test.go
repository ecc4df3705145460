package ranking

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAShortMomentComesAfterEveryWholeOne(t *testing.T) {
	whole, short := OfMoment(3, 22, 0.1, 20), OfMoment(0, 18, 0.9, 20)
	if !whole.Beats(short) || short.Beats(whole) || whole.Beats(whole) || !short.Beats(OfMoment(0, 1, 0.8, 20)) {
		t.Errorf("%v and %v are out of order", whole, short)
	}
}

// The largest case takes minutes if the list is sorted for each offer.
func TestTopIsTheStartOfAStableSort(t *testing.T) {
	for _, n := range []int{1, 7, 1000, 200_000} {
		random, top := rand.New(rand.NewPCG(1, 2)), Top[int]{N: n}
		merits, order := make([]Merit, 5000+n/2), []int{}
		for i := range merits {
			merits[i], order = Merit{float64(random.IntN(4096)) / 4096, random.IntN(4) == 0}, append(order, i)
			top.Offer(merits[i], func() int { return i })
		}
		slices.SortStableFunc(order, func(a, b int) int { return merits[a].Compare(merits[b]) })
		if !slices.Equal(top.Best(), order[:min(n, len(order))]) {
			t.Errorf("the top %d are not those of a full sort", n)
		}
	}
}

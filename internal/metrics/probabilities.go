package metrics

import (
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/internal/stats"
)

// Brier is the mean squared error of probabilities.
func Brier(probabilities []float64, positive []bool) Figure {
	var squares series
	for i, p := range probabilities {
		miss := p - float64(bit(positive[i]))
		squares.add(miss * miss)
	}
	return squares.average(nothingToCompare)
}

// AtHalf counts the items by the truth, and by whether their probability is above a half.
func AtHalf(probabilities []float64, positive []bool) Confusion {
	confusion := NewConfusion(2)
	for i, p := range probabilities {
		confusion[bit(positive[i])][bit(p > 0.5)]++
	}
	return confusion
}

// AUCChange is the AUC of after less that of before. Its interval resamples the same items for both,
// and the positives apart from the negatives.
func AUCChange(before, after []float64, positive []bool) Figure {
	old, fresh := AUC(before, positive), AUC(after, positive)
	if !old.Defined() || !fresh.Defined() {
		return Undefined("an AUC is not defined")
	}
	var kinds [2][]int
	for i, is := range positive {
		kinds[bit(is)] = append(kinds[bit(is)], i)
	}
	random, changes := rand.New(rand.NewPCG(0, 0)), make([]float64, 500)
	for i := range changes {
		var truth []bool
		var first, second []float64
		for kind, items := range kinds {
			for range items {
				item := items[random.IntN(len(items))]
				truth, first, second = append(truth, kind == 1), append(first, before[item]), append(second, after[item])
			}
		}
		changes[i] = AUC(second, truth).Value - AUC(first, truth).Value
	}
	change := Of(fresh.Value - old.Value)
	change.Interval = new(stats.Middle95(changes))
	return change
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

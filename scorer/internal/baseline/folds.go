package baseline

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Folds deals answers into folds of about equal size and mix of scores, and returns each answer's
// fold. Answers with the same non-empty group stay together. Groups may be nil.
func Folds(scores []float64, groups []string, folds int, random *rand.Rand) []int {
	type unit struct {
		answers []int
		sum     float64
	}
	var units []*unit
	byGroup := map[string]*unit{}
	for i, score := range scores {
		group := ""
		if groups != nil {
			group = groups[i]
		}
		u := byGroup[group]
		if u == nil || group == "" {
			u = &unit{}
			units, byGroup[group] = append(units, u), u
		}
		u.answers, u.sum = append(u.answers, i), u.sum+score
	}
	random.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	slices.SortStableFunc(units, func(a, b *unit) int {
		return cmp.Or(cmp.Compare(len(b.answers), len(a.answers)), cmp.Compare(a.sum, b.sum))
	})
	foldOf, sizes := make([]int, len(scores)), make([]int, folds)
	for _, u := range units {
		fold := slices.Index(sizes, slices.Min(sizes))
		sizes[fold] += len(u.answers)
		for _, answer := range u.answers {
			foldOf[answer] = fold
		}
	}
	return foldOf
}

// Split returns the answers that are in none of the given folds, and those in the first of them.
func Split(foldOf []int, folds ...int) (rest, held []int) {
	for answer, fold := range foldOf {
		if !slices.Contains(folds, fold) {
			rest = append(rest, answer)
		} else if fold == folds[0] {
			held = append(held, answer)
		}
	}
	return rest, held
}

// Pick returns the values at the given indices.
func Pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

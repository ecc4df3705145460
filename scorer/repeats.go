package scorer

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/words/copies"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
)

// findRepeats gives each answer its original: the first of which it is a copy or a near copy, or else itself. A copy repeats
// an earlier one if people also judged them alike. "It is connected" and "it is not connected" may be near copies, yet both count.
func findRepeats(answers []Answer) (originals []int, repeats []bool) {
	originals, repeats = copies.Originals(textsOf(answers)), make([]bool, len(answers))
	met := map[string]bool{}
	for i, a := range answers {
		key := fmt.Sprint(originals[i], a.Ideas)
		if a.Score != nil {
			key += fmt.Sprint(*a.Score)
		}
		repeats[i], met[key] = met[key], true
	}
	return originals, repeats
}

// joinGroups names each answer's group, once the groups that hold copies of one answer are joined.
func joinGroups(answers []Answer, originals []int) []string {
	leader, firstOfGroup := slices.Clone(originals), map[string]int{}
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	for i, answer := range answers {
		if other, seen := firstOfGroup[answer.Group]; seen {
			leader[find(i)] = find(other)
		} else if answer.Group != "" {
			firstOfGroup[answer.Group] = i
		}
	}
	groups := make([]string, len(answers))
	for i := range groups {
		groups[i] = strconv.Itoa(find(i))
	}
	return groups
}

// split returns the answers of the first of the folds, and those to train on: the answers that are in none of
// the folds, and have no copy there. Copies lie in different folds only where keeping them together would join too many groups.
func (it *item) split(folds ...int) (train, held []int) {
	train, held = baseline.Split(it.foldOf, folds...)
	heldOut := map[int]bool{}
	for i, fold := range it.foldOf {
		if slices.Contains(folds, fold) {
			heldOut[it.originals[i]] = true
		}
	}
	return slices.DeleteFunc(train, func(i int) bool { return heldOut[it.originals[i]] }), held
}

package scorer

import (
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// firstOfSame gives, for each answer, the first one with the same words in any case. Empty answers are all distinct.
func firstOfSame(answers []Answer) []int {
	first, byWords := make([]int, len(answers)), map[string]int{}
	for i, answer := range answers {
		words := strings.Join(tokens.Split(answer.Text).Words, " ")
		if _, seen := byWords[words]; !seen || words == "" {
			byWords[words] = i
		}
		first[i] = byWords[words]
	}
	return first
}

// groupsOf names each answer's group. With identical, answers with the same words share one, which joins their groups too.
func groupsOf(answers []Answer, identical bool) []string {
	groups := make([]string, len(answers))
	if !identical {
		for i, answer := range answers {
			groups[i] = answer.Group
		}
		return groups
	}
	leader, firstOfGroup := firstOfSame(answers), map[string]int{}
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
	for i := range groups {
		groups[i] = strconv.Itoa(find(i))
	}
	return groups
}

// warnOfIdentical reports the answers that a model will be tested on after training on their twins.
func (it *item) warnOfIdentical(o Options) {
	if it.foldOf == nil {
		return
	}
	count, example := 0, ""
	for i, first := range firstOfSame(it.answers) {
		if it.foldOf[i] != it.foldOf[first] {
			if count++; count == 1 {
				example = it.answers[i].place() + " repeats " + it.answers[first].place()
			}
		}
	}
	if count > 0 {
		o.warn("answers to %s that are identical to one in another fold: %d of %d (%s); they flatter the agreement, so remove any that were read twice, "+
			"or keep them in one fold with %v", itemLabel(it.name), count, len(it.answers), example, setting.GroupIdentical)
	}
}

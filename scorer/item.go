package scorer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// item is one question's scored answers, ready for training.
type item struct {
	name    string
	scale   Scale
	answers []Answer
	scores  []float64
	foldOf  []int
	texts   []tokens.Text // set once the lexicon is loaded
}

func itemLabel(name string) string {
	if name == "" {
		return "the item"
	}
	return fmt.Sprintf("item %q", name)
}

// byItem returns the items' names in order of appearance, and the indices of each one's answers.
func byItem(answers []Answer) (names []string, indices map[string][]int) {
	indices = map[string][]int{}
	for i, answer := range answers {
		if indices[answer.Item] == nil {
			names = append(names, answer.Item)
		}
		indices[answer.Item] = append(indices[answer.Item], i)
	}
	return names, indices
}

// prepareItems checks all the answers before any slow work. An item that cannot be learnt from is
// left out, with the reason, unless that leaves none. Folds is 0 if none are needed.
func prepareItems(answers []Answer, o Options, folds int) (items []*item, skipped []error, err error) {
	scored := slices.DeleteFunc(slices.Clone(answers), func(a Answer) bool { return a.Score == nil })
	if len(scored) == 0 {
		return nil, nil, setting.Errorf("no answer has a human score; training needs a column named score, or one named by %v",
			setting.AnswerScoreColumn)
	}
	if len(scored) < len(answers) {
		first := slices.IndexFunc(answers, func(a Answer) bool { return a.Score == nil })
		o.warn("answers with no human score are left out: %d (the first is %s)", len(answers)-len(scored), answers[first].place())
	}
	names, indices := byItem(scored)
	for _, name := range names {
		it := &item{name: name, answers: baseline.Pick(scored, indices[name]), scale: o.Scale}
		fixed := o.Scale.Min < o.Scale.Max
		if !fixed {
			it.scale.Min, it.scale.Max = *it.answers[0].Score, *it.answers[0].Score
		}
		if it.scale, err = it.scale.cover(it.answers, fixed); err != nil {
			return nil, nil, err
		}
		if err := it.split(folds, o.Settings); err != nil {
			skipped = append(skipped, err)
			continue
		}
		it.warnOfOddities(o)
		it.warnOfIdentical(o)
		items = append(items, it)
	}
	if len(items) == 0 {
		return nil, nil, skipped[0]
	}
	for _, reason := range skipped {
		o.warn("left out: %s", reason)
	}
	return items, skipped, nil
}

func (it *item) split(folds int, s Settings) error {
	groups := groupsOf(it.answers, s.GroupIdentical)
	named, alone := map[string]bool{}, 0
	for i, answer := range it.answers {
		if it.scores = append(it.scores, *answer.Score); groups[i] == "" {
			alone++
		} else {
			named[groups[i]] = true
		}
	}
	label := itemLabel(it.name)
	switch {
	case slices.Min(it.scores) == slices.Max(it.scores):
		return fmt.Errorf("every answer to %s has the score %g, so there is nothing to learn; add answers with other scores", label, it.scores[0])
	case len(it.answers) < folds:
		return setting.Errorf("%s has %d scored answers, fewer than the %d folds; add answers or lower %v",
			label, len(it.answers), folds, setting.Folds)
	case len(named) < folds && s.GroupIdentical:
		return setting.Errorf("%s has %d groups once identical answers are joined, fewer than the %d folds; lower %v",
			label, len(named), folds, setting.Folds)
	case len(named)+alone < folds:
		return setting.Errorf("%s has %d groups, fewer than the %d folds; lower %v or choose a finer %v",
			label, len(named)+alone, folds, setting.Folds, setting.AnswerGroupColumn)
	case folds > 0:
		it.foldOf = baseline.Folds(it.scores, groups, folds, metrics.Random(s.Seed, "folds"))
	}
	return nil
}

func (it *item) warnOfOddities(o Options) {
	used, empty := map[int]bool{}, 0
	for _, answer := range it.answers {
		used[it.scale.level(*answer.Score)] = true
		if strings.TrimSpace(answer.Text) == "" {
			empty++
		}
	}
	var unused []string
	for level, score := range it.scale.Levels() {
		if !used[level] {
			unused = append(unused, fmt.Sprint(score))
		}
	}
	if len(unused) > 0 {
		o.warn("no answer to %s has the score %s; the scale is still taken as %g to %g in steps of %g",
			itemLabel(it.name), shortList(unused), it.scale.Min, it.scale.Max, it.scale.Step)
	}
	if empty > 0 {
		o.warn("empty answers to %s are kept, with their scores: %d", itemLabel(it.name), empty)
	}
}

func shortList(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (it *item) everyAnswer() []int {
	indices := make([]int, len(it.answers))
	for i := range indices {
		indices[i] = i
	}
	return indices
}

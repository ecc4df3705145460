package scorer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Item describes one question's model.
type Item struct {
	Name    string  `json:"item"`
	Scale   Scale   `json:"scale"`
	Answers int     `json:"answers"` // with a human score
	Rate    float64 `json:"rate"`    // as chosen by tuning; 0 under Meaning
	Epochs  int     `json:"epochs"`

	Ideas []ItemIdea `json:"ideas,omitempty"`
	// SumOfIdeas is set if no answer had a score, so that the score is the number of ideas held.
	SumOfIdeas bool `json:"sum_of_ideas,omitempty"`
}

// ItemIdea is an idea that a model looks for.
type ItemIdea struct {
	Name        string `json:"idea"`
	Description string `json:"description"`
	Labels      int    `json:"labels"` // that it learned from
}

// item is one question's answers, ready for training. All are scored, unless it has ideas.
type item struct {
	Item
	answers   []Answer
	originals []int
	repeats   []bool
	foldOf    []int
	texts     []tokens.Text // set once the session knows how to read them
}

// describe counts the scores and labels among some of the answers.
func (it *item) describe(answers []int) Item {
	described := it.Item
	described.Answers, described.Ideas = len(it.scored(answers)), slices.Clone(it.Ideas)
	for _, i := range answers {
		for k, label := range it.answers[i].labels(it.Ideas) {
			if label >= 0 {
				described.Ideas[k].Labels++
			}
		}
	}
	return described
}

func (it *item) scored(answers []int) []int {
	return slices.DeleteFunc(slices.Clone(answers), func(i int) bool { return it.answers[i].Score == nil })
}

// scores has 0 for an answer without one.
func (it *item) scores(answers []int) []float64 {
	scores := make([]float64, len(answers))
	for k, i := range answers {
		if score := it.answers[i].Score; score != nil {
			scores[k] = *score
		}
	}
	return scores
}

// seen counts each word of some of the answers.
func (it *item) seen(answers []int) map[string]int {
	seen := map[string]int{}
	for _, i := range answers {
		for _, word := range it.texts[i].Words {
			seen[word]++
		}
	}
	return seen
}

func (it *item) stage(name string) string {
	if it.Name == "" {
		return name
	}
	return it.Name + ": " + name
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
	useless := func(a Answer) bool { return a.Score == nil && len(o.Rubric.Of(a.Item)) == 0 }
	usable := slices.DeleteFunc(slices.Clone(answers), useless)
	switch names, _ := byItem(answers); {
	case len(usable) == 0 && o.Rubric != nil:
		return nil, nil, setting.Errorf("the rubric's items are %s, but the answers' are %s; name them alike, or choose one with %v",
			table.Quote(o.Rubric.Items()...), table.Quote(names...), setting.AnswerItems)
	case len(usable) == 0:
		return nil, nil, setting.Errorf("no answer has a human score; training needs a column named score, or one named by %v, or else %v",
			setting.AnswerScoreColumn, setting.Rubric)
	case len(usable) < len(answers):
		o.warn("answers with no human score are left out: %d (the first is %s)", len(answers)-len(usable), answers[slices.IndexFunc(answers, useless)].place())
	}
	names, indices := byItem(usable)
	for _, name := range names {
		it, err := newItem(name, baseline.Pick(usable, indices[name]), o)
		if err != nil {
			return nil, nil, err
		}
		if err := it.deal(folds, o.Settings); err != nil {
			skipped = append(skipped, err)
			continue
		}
		it.warnOfOddities(o)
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

func newItem(name string, answers []Answer, o Options) (it *item, err error) {
	it = &item{Item: Item{Name: name, Scale: o.Scale}, answers: answers}
	for _, idea := range o.Rubric.Of(name) {
		it.Ideas = append(it.Ideas, ItemIdea{Name: idea.Name, Description: idea.Description})
	}
	scored, fixed := it.scored(it.everyAnswer()), o.Scale.Min < o.Scale.Max
	if it.SumOfIdeas = len(scored) == 0; it.SumOfIdeas {
		it.Scale = Scale{0, float64(len(it.Ideas)), 1}
		for i, a := range answers {
			answers[i] = a.summed(it.Ideas)
		}
	} else if first := *answers[scored[0]].Score; !fixed {
		it.Scale.Min, it.Scale.Max = first, first
	}
	it.originals, it.repeats = findRepeats(answers)
	it.Scale, err = it.Scale.cover(answers, fixed)
	return it, err
}

// deal gives each answer its fold, or says why the item cannot be learnt.
func (it *item) deal(folds int, s Settings) error {
	label, scores := itemLabel(it.Name), it.scores(it.scored(it.everyAnswer()))
	groups := make([]string, len(it.answers))
	for i, answer := range it.answers {
		groups[i] = answer.Group
	}
	different, _ := countGroups(joinGroups(make([]Answer, len(groups)), it.originals))
	switch given, _ := countGroups(groups); {
	case !it.SumOfIdeas && slices.Min(scores) == slices.Max(scores):
		return fmt.Errorf("every answer to %s has the score %g, so there is nothing to learn; add answers with other scores", label, scores[0])
	case len(it.answers) < folds:
		return setting.Errorf("%s has %d scored answers, fewer than the %d folds; add answers or lower %v",
			label, len(it.answers), folds, setting.Folds)
	case different < folds:
		return setting.Errorf("%s has %d answers that are not copies of each other, fewer than the %d folds; add answers or lower %v",
			label, different, folds, setting.Folds)
	case given < folds:
		return setting.Errorf("%s has %d groups, fewer than the %d folds; lower %v or choose a finer %v",
			label, given, folds, setting.Folds, setting.AnswerGroupColumn)
	case folds == 0:
		return nil
	}
	// One stock answer can tie whole classes together. They then stay apart, and split keeps the copies out of training.
	joined := joinGroups(it.answers, it.originals)
	if count, largest := countGroups(joined); count == different || count >= folds && largest <= 2*len(joined)/folds {
		groups = joined
	}
	it.foldOf = baseline.Folds(it.scores(it.everyAnswer()), groups, folds, metrics.Random(s.Seed, "folds"))
	for fold := range folds {
		train, _ := it.split(fold)
		if tuning, _ := it.split(fold, (fold+1)%folds); len(train) == 0 || len(tuning) == 0 && s.Kind != Meaning && !s.NoTuning {
			return setting.Errorf("the groups of %s hold copies of the same answers, which leaves none to learn from; choose a finer %v", label, setting.AnswerGroupColumn)
		}
	}
	return nil
}

// countGroups takes an answer with no group as one of its own.
func countGroups(groups []string) (count, largest int) {
	sizes := map[string]int{}
	for _, group := range groups {
		if sizes[group]++; group == "" || sizes[group] == 1 {
			count++
		}
		largest = max(largest, sizes[group])
	}
	return count, largest
}

func (it *item) warnOfOddities(o Options) {
	used, empty := map[int]bool{}, 0
	for _, answer := range baseline.Pick(it.answers, it.scored(it.everyAnswer())) {
		used[it.Scale.level(*answer.Score)] = true
		if strings.TrimSpace(answer.Text) == "" {
			empty++
		}
	}
	if o.Rubric != nil && it.Ideas == nil {
		o.warn("the rubric has no ideas for %s, so only its score is learned", itemLabel(it.Name))
	}
	var guessed []string
	for _, idea := range it.describe(it.everyAnswer()).Ideas {
		if idea.Labels == 0 {
			guessed = append(guessed, idea.Name)
		}
	}
	if guessed != nil {
		o.warn("ideas of %s with no labels get a first guess, which only ranks the answers: %s", itemLabel(it.Name), shortList(guessed))
	}
	var unused []string
	for level, score := range it.Scale.Levels() {
		if !used[level] {
			unused = append(unused, fmt.Sprint(score))
		}
	}
	if len(unused) > 0 && !it.SumOfIdeas {
		o.warn("no answer to %s has the score %s; the scale is still taken as %g to %g in steps of %g",
			itemLabel(it.Name), shortList(unused), it.Scale.Min, it.Scale.Max, it.Scale.Step)
	}
	if empty > 0 {
		o.warn("empty answers to %s are kept, with their scores: %d", itemLabel(it.Name), empty)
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

// Package scorecompare sets two cross-validations of the same answers side by side.
package scorecompare

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

// Sides are the two models' names.
var Sides = [2]string{"A", "B"}

// outcomeNames is indexed by (A is wrong)*2 + (B is wrong).
var outcomeNames = [4]string{"both right", "only A right", "only B right", "both wrong"}

// Item is one item's answers, by outcome.
type Item struct {
	// Tagged is set once ReadTags has read a sheet, even an empty one.
	Tagged     bool
	Name       string
	Agreements [2]scorer.Agreement
	Outcomes   [4]Outcome
}

// Outcome is the answers on which the same models are right.
type Outcome struct {
	Name   string
	Count  int
	Share  float64
	Sample []Pair
}

// Pair is one answer as each model saw it.
type Pair [2]*Map

// Map is one model's saliency for one answer, and what a reviewer made of it.
type Map struct {
	scorer.Tested
	// Key names the map in a file of tags. It survives a spreadsheet, as an id such as 1-2 does not,
	// and it differs for another model's map of the same answer.
	Key  string
	Tags [len(Findings)]bool
}

// Compare pairs the answers of the items that both runs have, and samples each outcome.
func Compare(a, b *scorer.Run, sample int, seed uint64, warn func(string)) ([]*Item, error) {
	var items []*Item
	for _, first := range a.Items {
		at := slices.IndexFunc(b.Items, func(other scorer.ItemRun) bool { return other.Name == first.Name })
		if at < 0 {
			continue
		}
		pairs, err := pair(first.Tested, b.Items[at].Tested)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; run both on the same answers", scoreout.ItemName(first.Name), err)
		}
		if slices.ContainsFunc(pairs, func(p Pair) bool { return p[0].Fold != p[1].Fold }) {
			warn(scoreout.ItemName(first.Name) + ": the runs have different folds; the same --folds, --group and --seed make a fairer comparison")
		}
		item := &Item{Name: first.Name, Agreements: [2]scorer.Agreement{first.Evaluation.Model, b.Items[at].Evaluation.Model}}
		item.sort(slices.DeleteFunc(pairs, func(p Pair) bool { return p[0].Repeat || p[1].Repeat }), sample, seed)
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, errors.New("the runs have no scored item in common; run both on the same answers")
	}
	if alone := len(a.Items) + len(b.Items) - 2*len(items); alone > 0 {
		warn(fmt.Sprintf("items that only one run has are left out: %d", alone))
	}
	return items, nil
}

// pair matches answers by id and text, in any order.
func pair(a, b []scorer.Tested) ([]Pair, error) {
	if len(a) != len(b) {
		return nil, fmt.Errorf("the runs have %d and %d answers", len(a), len(b))
	}
	type identity struct {
		id, text string
		score    float64
	}
	identify := func(t scorer.Tested) identity { return identity{t.ID, t.Text, *t.Answer.Score} }
	unmatched := map[identity][]scorer.Tested{}
	for _, t := range b {
		unmatched[identify(t)] = append(unmatched[identify(t)], t)
	}
	pairs := make([]Pair, len(a))
	for i, t := range a {
		others := unmatched[identify(t)]
		if len(others) == 0 {
			return nil, fmt.Errorf("answer %q is missing from the second run, or has another text or score there", t.ID)
		}
		unmatched[identify(t)] = others[1:]
		for side, tested := range []scorer.Tested{t, others[0]} {
			hash := sha256.Sum256(fmt.Appendf(nil, "%d %d %q %q %q %v", side, i, t.Item, t.ID, t.Text, tested.Words))
			pairs[i][side] = &Map{Tested: tested, Key: fmt.Sprintf("m%x", hash[:6])}
		}
	}
	return pairs, nil
}

// Right reports whether the rounded prediction is the human score.
func (m *Map) Right() bool {
	miss := m.Prediction.Score - *m.Answer.Score
	return !m.NoScore && -1e-6 < miss && miss < 1e-6
}

func (item *Item) sort(pairs []Pair, sample int, seed uint64) {
	metrics.Random(seed, item.Name).Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	for _, p := range pairs {
		index := 0
		if !p[0].Right() {
			index += 2
		}
		if !p[1].Right() {
			index++
		}
		outcome := &item.Outcomes[index]
		if outcome.Count++; outcome.Count <= sample {
			outcome.Sample = append(outcome.Sample, p)
		}
		outcome.Share = float64(outcome.Count) / float64(len(pairs))
	}
	for i, name := range outcomeNames {
		item.Outcomes[i].Name = name
	}
}

// OutcomeRows is the table of counts and shares, with its header.
func OutcomeRows(items []*Item) [][]string {
	rows := [][]string{Outcomes.Header()}
	for _, item := range items {
		for _, o := range item.Outcomes {
			rows = append(rows, []string{csvout.Text(item.Name), o.Name, strconv.Itoa(o.Count), strconv.FormatFloat(o.Share, 'f', 4, 64)})
		}
	}
	return rows
}

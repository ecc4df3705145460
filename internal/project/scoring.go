package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer"
)

const mostAnswers = 20_000

// A Submission is answers to score: a table of them, or if its File has no name, those Typed. The field item is for
// those that name none; in a table that has items, it chooses one. default_item chooses nothing.
type Submission struct {
	File
	Typed []struct{ ID, Item, Text string }

	rubric scorer.Rubric // whose labels to read
}

func (s Submission) read() (answers []scorer.Answer, warnings []string, err error) {
	item := s.Fields["item"]
	defer func() {
		for i := range answers {
			answers[i].Item = cmp.Or(answers[i].Item, s.Fields["default_item"])
		}
	}()
	warnings = []string{}
	if s.Name != "" {
		options := scorer.ReadOptions{TextColumn: s.Fields["text_column"], ItemColumn: s.Fields["item_column"], IDColumn: s.Fields["id_column"],
			ScoreColumn: s.Fields["score_column"], Sheet: s.Fields["sheet"], Encoding: s.Fields["encoding"], MostAnswers: mostAnswers, Rubric: s.rubric,
			Warn: func(message error) { warnings = append(warnings, setting.ForCommand(message)) }}
		if item != "" {
			options.Items = []string{item}
		}
		answers, err = scorer.Read(s.Name, s.Data, options)
		if errors.Is(err, scorer.ErrTooManyAnswers) {
			return nil, nil, TooLarge.Errorf("%v", err)
		}
		return answers, warnings, unusable(err)
	}
	if len(s.Typed) == 0 {
		return nil, nil, Invalid.Errorf("there are no answers; type one, or choose a file")
	}
	for i, a := range s.Typed[:min(len(s.Typed), mostAnswers+1)] {
		answers = append(answers, scorer.Answer{ID: cmp.Or(a.ID, strconv.Itoa(i+1)), Item: cmp.Or(a.Item, item), Text: a.Text})
	}
	return answers, warnings, nil
}

// keepKnown leaves out, with a warning, the answers to questions that the scorer has not learned.
func (e Scorer) keepKnown(answers []scorer.Answer, warnings []string) ([]scorer.Answer, []string, error) {
	others := map[string]bool{}
	known := slices.DeleteFunc(slices.Clone(answers), func(a scorer.Answer) bool {
		isOther := !slices.ContainsFunc(e.Items, func(item scorer.Item) bool { return item.Name == a.Item })
		if isOther {
			others[a.Item] = true
		}
		return isOther
	})
	names := table.Quote(slices.Sorted(maps.Keys(others))...)
	switch {
	case len(others) == 0, len(known) == 0 && len(others) == 1 && len(e.Items) == 1 && (e.Items[0].Name == "" || others[""]): // a lone item needs no name
		return answers, warnings, nil
	case len(known) == 0:
		return nil, nil, Unusable.Errorf("this scorer has learned none of the file's questions (%s); choose another scorer, "+
			"or set %v to none to score every answer for the chosen question", names, setting.AnswerItemColumn)
	}
	return known, append(warnings, fmt.Sprintf("%d of the %d answers were not scored, since this scorer has not learned their questions: %s",
		len(answers)-len(known), len(answers), names)), nil
}

type ScoredAnswer struct {
	ID    string   `json:"id"`
	Item  string   `json:"item"`
	Human *float64 `json:"human_score"`
	scorer.Prediction
	Words []Piece `json:"words"`
}

// submitted returns a scorer, and the answers that it is to score.
func (p *Project) submitted(id string, s Submission) (entry Scorer, answers []scorer.Answer, warnings []string, err error) {
	if entry, err = p.findScorer(id); err == nil {
		answers, warnings, err = s.read()
	}
	if _, hasDefault := s.Fields["default_item"]; len(answers) > mostAnswers {
		err = TooLarge.Errorf("at most %d answers can be scored at once; split them, or use score predict", mostAnswers)
	} else if err == nil && hasDefault && s.Name != "" {
		answers, warnings, err = entry.keepKnown(answers, warnings)
	}
	return entry, answers, warnings, err
}

// ScoreTable scores answers into a CSV file, without explaining them.
func (p *Project) ScoreTable(ctx context.Context, id string, s Submission) (Download, error) {
	entry, answers, _, err := p.submitted(id, s)
	if err != nil {
		return Download{}, err
	}
	predictions, err := entry.model.Predict(ctx, answers)
	if err != nil {
		return Download{}, unusable(err)
	}
	name := fileName(strings.TrimSuffix(s.Name, filepath.Ext(s.Name)), "") + "-scores.csv"
	return Download{strings.TrimPrefix(name, "-"), "text/csv; charset=utf-8", scoreout.Predictions(answers, predictions)}, nil
}

// Scored is answers with their scores, and the weights of their words.
type Scored struct {
	Answers  []ScoredAnswer `json:"answers"`
	Method   scorer.Method  `json:"method"`
	Warnings []string       `json:"warnings"`
}

// Score scores answers and explains each. It stores nothing.
func (p *Project) Score(ctx context.Context, id string, s Submission, method scorer.Method) (Scored, error) {
	entry, answers, warnings, err := p.submitted(id, s)
	if err != nil {
		return Scored{}, err
	}
	explanations, err := entry.model.Explain(ctx, answers, scorer.ExplainOptions{Method: method})
	if err != nil {
		return Scored{}, unusable(err)
	}
	scored := make([]ScoredAnswer, len(answers))
	for i, a := range answers {
		words := explanations[i].Words
		scored[i] = ScoredAnswer{a.ID, a.Item, a.Score, explanations[i].Prediction, pieces(a.Text, len(words), func(k int) (int, int, Piece) {
			return words[k].Start, words[k].End, Piece{Weight: &words[k].Weight, Seen: words[k].Seen, Rare: words[k].Rare, Unseen: words[k].Seen == 0}
		})}
	}
	return Scored{scored, method, append(warnings, entry.caveats.list()...)}, nil
}

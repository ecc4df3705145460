package project

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// fewestToJudge is the number of held-out turns of each kind below which no interval is worth giving.
const fewestToJudge = 5

type Scores struct {
	ID    int64    `json:"id"`
	Name  string   `json:"name"`
	AUC   *float64 `json:"auc"`
	Kappa *float64 `json:"kappa"`
	Brier *float64 `json:"brier"`
}

type Interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A Comparison is the model in use against another, on the held-out labels.
type Comparison struct {
	Old      Scores    `json:"old"`
	New      Scores    `json:"new"`
	Turns    int       `json:"turns"`
	Evidence int       `json:"evidence"`
	Change   *Interval `json:"auc_change"`
	Verdict  string    `json:"verdict"`
	// Spent counts the held-out labels that cannot test these models, since one of them trained on them.
	Spent int              `json:"spent"`
	Codes []CodeComparison `json:"codes"`
}

// A CodeComparison has each model's AUC for one code, on the held-out turns that are labelled for it. It is nil for a model that lacks the code.
type CodeComparison struct {
	Dimension string   `json:"dimension"`
	Name      string   `json:"name"`
	Turns     int      `json:"turns"`
	Given     int      `json:"given"`
	Old       *float64 `json:"old"`
	New       *float64 `json:"new"`
}

// A trial is one question put to both models: the truth, and the probabilities of each that can answer.
type trial struct {
	truth   []bool
	answers [2][]float64
}

func (t trial) auc(model int) *float64 {
	if len(t.answers[model]) != len(t.truth) || slices.ContainsFunc(t.answers[model], math.IsNaN) {
		return nil
	}
	return metrics.AUC(t.answers[model], t.truth).Pointer()
}

// saw reports whether the model may have learned from a conversation's held-out labels.
func (m *runner) saw(c transcript.Conversation) bool { return !m.HeldOut && m.model.TrainedOn(c) }

// CompareModel tests a stored model against the one in use, on the held-out labels.
func (p *Project) CompareModel(ctx context.Context, id int64) (Comparison, error) {
	old := p.active.Load()
	candidate, err := p.loadModel(id, old.scheme)
	if err != nil {
		return Comparison{}, err
	}
	defer candidate.retire()
	models := [2]*runner{old, candidate}
	for _, m := range models {
		if m.model.Settings().Feedback != pipeline.FeedbackClassifier {
			return Comparison{}, unusable(fmt.Errorf("%s has no classifier, so it cannot be tested on labels that it is not shown", m.Name))
		}
	}
	codes := tables.MatchCodes(old.scheme.Codebook, old.scheme.Codebook)
	evidence, trials, spent, err := p.tryOnHeldOut(ctx, models, codes)
	if err != nil {
		return Comparison{}, err
	}
	c := compare(evidence.truth, evidence.answers)
	c.Codes = []CodeComparison{}
	for k, t := range trials {
		given := len(slices.DeleteFunc(slices.Clone(t.truth), func(has bool) bool { return !has }))
		if len(t.truth) > 0 {
			c.Codes = append(c.Codes, CodeComparison{codes[k].Name, codes[k].Code, len(t.truth), given, t.auc(0), t.auc(1)})
		}
	}
	if c.Spent = spent; spent > 0 && c.Change == nil {
		c.Verdict = fmt.Sprintf("They cannot be compared fairly here. One of them learned from the conversations that hold %d of your held-out labels, "+
			"so more labels there will not help. Add and label a conversation that neither has seen, or retrain without the held-out labels.", spent)
	}
	c.Old.ID, c.Old.Name, c.New.ID, c.New.Name = old.ID, old.currentName(), candidate.ID, candidate.Name
	return c, nil
}

// tryOnHeldOut tries the models on the held-out labels that neither trained on: for evidence, and for each of the labels' codes.
func (p *Project) tryOnHeldOut(ctx context.Context, models [2]*runner, codes []tables.LabelledCode) (evidence trial, trials []trial, spent int, err error) {
	book := models[0].scheme.Codebook
	trials = make([]trial, len(codes))
	err = p.eachLabelled(book, func(e workspace.Entry, c *workspace.Record) error {
		var turns, students []int
		for t, turn := range c.Turns {
			if turn.Annotations != nil && c.Marks[t].HeldOut && !isExample(e) {
				if turns = append(turns, t); turn.Label() != transcript.Unlabelled && c.RoleAt(t) == transcript.Student {
					students = append(students, t)
				}
			}
		}
		saw := func(m *runner) bool { return m.saw(c.Conversation) || slices.Contains(m.Saw, c.ID) }
		if len(turns) == 0 || c.Seen || slices.ContainsFunc(models[:], saw) {
			spent += len(students)
			return nil
		}
		for i, m := range models {
			result, record, err := m.resultOf(ctx, c.ID)
			if err != nil {
				return err
			} else if record.Revision != c.Revision {
				return workspace.ErrRevised
			}
			for _, t := range students {
				evidence.add(i, c.Turns[t].Label(), result.Evidence, t)
			}
			own := tables.MatchCodes(m.model.Codebook(), book)
			for k, code := range codes {
				var probabilities []float64
				if at := slices.IndexFunc(own, code.SameLabels); at >= 0 && result.Codes != nil {
					probabilities = result.Codes[at].Probability
				}
				for _, t := range turns {
					if label := code.Label(book, &c.Conversation, t); label != transcript.Unlabelled && code.Covers(c.RoleAt(t)) {
						trials[k].add(i, label, probabilities, t)
					}
				}
			}
		}
		return nil
	})
	return evidence, trials, spent, err
}

// add takes the truth along with the first model's answer.
func (t *trial) add(model, label int, probabilities []float64, turn int) {
	if model == 0 {
		t.truth = append(t.truth, label > 0)
	}
	if probabilities != nil {
		t.answers[model] = append(t.answers[model], probabilities[turn])
	}
}

func compare(truth []bool, evidence [2][]float64) Comparison {
	c := Comparison{Old: measure(truth, evidence[0]), New: measure(truth, evidence[1]), Turns: len(truth)}
	counts := metrics.AtHalf(evidence[0], truth)
	if c.Evidence = counts.Row(1); min(counts.Row(0), c.Evidence) < fewestToJudge {
		c.Verdict = fmt.Sprintf("Too few labels to tell. A fair test needs at least %d held-out turns with reasoning and %[1]d without, "+
			"which neither model trained on; there are %d and %d. Label more turns.", fewestToJudge, c.Evidence, counts.Row(0))
		return c
	}
	change := metrics.AUCChange(evidence[0], evidence[1], truth)
	low, high := change.Interval[0], change.Interval[1]
	c.Change = &Interval{change.Value, low, high}
	switch {
	case low > 0:
		c.Verdict = "Yes. The new model ranks the turns that you labelled as reasoning higher than the old one does."
	case high < 0:
		c.Verdict = "No. The old model ranks your held-out turns better."
	default:
		c.Verdict = "No clear difference in how they rank your held-out turns: the gap is within chance. More labels would make the test sharper."
	}
	return c
}

func measure(truth []bool, evidence []float64) Scores {
	return Scores{
		AUC:   metrics.AUC(evidence, truth).Pointer(),
		Kappa: metrics.AtHalf(evidence, truth).Kappa().Pointer(),
		Brier: metrics.Brier(evidence, truth).Pointer(),
	}
}

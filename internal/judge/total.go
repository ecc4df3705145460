package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Total gives an answer a score: Base, plus for each step up the scale its Rise times the probability of having taken it.
type Total struct {
	Base  float64            `json:"base"`
	Rises []float64          `json:"rises"`
	Steps []answerRegression `json:"steps"`
}

const (
	// A scale of more steps is cut into this many, which an answer may take in part.
	mostSteps = 8
	// Expected scores huddle round the mean, so that once rounded few are at the ends of the scale. They are
	// stretched, by at most mostStretch, until those of held-out answers vary as people's scores do.
	mostStretch    = 3
	leastToStretch = 3 * folds
)

// FitTotal learns the answers' scores. There must be one.
func FitTotal(ctx context.Context, answers []*Answer, scores []float64) (*Total, error) {
	answers, scores = dealt(answers, scores)
	knots := slices.Compact(slices.Sorted(slices.Values(scores)))
	if len(knots) > mostSteps+1 {
		knots = floats.Span(make([]float64, mostSteps+1), knots[0], knots[len(knots)-1])
	}
	total := &Total{Base: knots[0]}
	var steps []*question
	for k, from := range knots[:len(knots)-1] {
		rise, taken := knots[k+1]-from, make([]float64, len(scores))
		for i, score := range scores {
			taken[i] = min(max((score-from)/rise, 0), 1)
		}
		total.Rises, steps = append(total.Rises, rise), append(steps, questionOf(taken, nil))
	}
	t, err := newAnswerCorpus(answers, false).ask(ctx, nil, flat, folds, steps...)
	if err == nil {
		err = t.traceFits(new(Model))
	}
	if err != nil {
		return nil, err
	}
	heldOut := slices.Repeat([]float64{total.Base}, len(scores))
	for k, q := range steps {
		for i, logOdds := range q.strips[0].columns[byRegression] {
			heldOut[i] += total.Rises[k] * sigmoid(float64(logOdds))
		}
		total.Steps = append(total.Steps, q.forAnswers())
	}
	if len(scores) >= leastToStretch {
		stretch := min(max(stat.PopStdDev(scores, nil)*perSpread(heldOut), 1), mostStretch)
		total.Base = stat.Mean(scores, nil) + stretch*(total.Base-stat.Mean(heldOut, nil))
		floats.Scale(stretch, total.Rises)
	}
	return total, nil
}

// dealt orders the answers so that each of the folds, which are runs, has a like mix of scores.
func dealt(answers []*Answer, scores []float64) (ordered []*Answer, theirs []float64) {
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	for fold := range folds {
		for i := fold; i < len(order); i += folds {
			ordered, theirs = append(ordered, answers[order[i]]), append(theirs, scores[order[i]])
		}
	}
	return ordered, theirs
}

// Score may lie outside the scale.
func (t *Total) Score(a *Answer) float64 {
	score := t.Base
	for k, step := range t.Steps {
		score += t.Rises[k] * sigmoid(step.logOdds(a))
	}
	return score
}

// Weights divides among an answer's words how far they raise its score.
func (t *Total) Weights(a *Answer) (weights []Word) {
	for k, step := range t.Steps {
		weights = addRise(weights, step.shareOut(a), step.logOdds(a), t.Rises[k])
	}
	return weights
}

// Validate reports whether a total that was read from a file is whole.
func (t *Total) Validate(dim int) error {
	if len(t.Rises) != len(t.Steps) || !allInRange(t.Rises) || !allInRange([]float64{t.Base}) {
		return errors.New("a total is incomplete")
	}
	for _, step := range t.Steps {
		if err := step.validate(dim); err != nil {
			return err
		}
	}
	return nil
}

package judge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// A Code is one class of one of a codebook's dimensions, which a turn has or lacks.
type Code struct {
	Dimension int `json:"dimension"`
	Class     int `json:"class"`
	// Students and Teachers say whose turns can have it.
	Students bool `json:"students,omitempty"`
	Teachers bool `json:"teachers,omitempty"`
	// Reasoning is set if it counts as evidence, so that its regression starts from the rule.
	Reasoning bool `json:"reasoning,omitempty"`
	// Level, if it is above 0, is the class of evidence that is this code. It then needs no regression.
	Level int `json:"level,omitempty"`
	// Regression is also nil if the code has neither labels nor examples.
	Regression *Regression `json:"regression,omitempty"`
}

func (code Code) covers(c *Conversation, turn int) bool {
	if c.isTeacher(turn) {
		return code.Teachers
	}
	return code.Students
}

// CodePrediction has an entry for each turn. Probability is NaN where the code does not apply or was not learned.
type CodePrediction struct {
	Probability []float64
	Predicted   []bool
}

// fitCodes gives each code its regression, and returns the held-out log-odds of the turns that are labelled for it.
func (c *corpus) fitCodes(ctx context.Context, o Options) (codes []Code, all []heldOut, err error) {
	codes, all = slices.Clone(o.Codes), make([]heldOut, len(o.Codes))
	places, answers := make([][]place, len(codes)), make([][]float64, len(codes))
	var batches [][]int // of codes that are labelled on the same turns, as a dimension's mostly are
	for k, code := range codes {
		if code.Level > 0 {
			continue
		}
		places[k], answers[k] = c.labelledFor(code, k)
		switch same := slices.IndexFunc(batches, func(batch []int) bool { return slices.Equal(places[batch[0]], places[k]) }); {
		case places[k] == nil && o.examples(k).With != nil:
			codes[k].Regression = o.examples(k).regression(c.dim)
		case same >= 0:
			batches[same], places[k] = append(batches[same], k), nil
		case places[k] != nil:
			batches = append(batches, []int{k})
		}
	}
	for done, batch := range batches {
		t, questions := c.newTable(places[batch[0]], shared), make([]*question, len(batch))
		err := parallel.Try(len(batch), func(i int) (err error) {
			k := batch[i]
			questions[i], err = t.ask(ctx, answers[k], c.beliefs(nil, o.examples(k), codes[k].Reasoning))
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		solutions, err := t.solve(ctx, folds, questions...)
		if err != nil {
			return nil, nil, err
		}
		err = parallel.Try(len(batch), func(i int) (err error) {
			k := batch[i]
			if codes[k].Regression, all[k], err = questions[i].learn(ctx, solutions[i], nil); err == nil {
				codes[k].Regression.Threshold = questions[i].threshold(thresholdForF1(all[k].logOdds, answers[k]))
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		if o.Progress != nil {
			o.Progress(done+1, len(batches))
		}
	}
	return codes, all, nil
}

func hasBoth(answers []float64) bool {
	return slices.Contains(answers, 0) && slices.Contains(answers, 1)
}

func (c *corpus) labelledFor(code Code, k int) (places []place, answers []float64) {
	for i, conversation := range c.settings {
		for turn := 0; conversation.Codes != nil && turn < len(conversation.Codes[k]); turn++ {
			if label := conversation.Codes[k][turn]; label >= 0 && code.covers(conversation.Conversation, turn) {
				places, answers = append(places, place{i, turn}), append(answers, float64(label))
			}
		}
	}
	return places, answers
}

// thresholdForF1 is at half the best F1. For calibrated probabilities the best cut lies there, and it is steadier than the cut that was found.
func thresholdForF1(logOdds, answers []float64) float64 {
	const lowest = 0.1 // or a code that cannot be learned would be predicted everywhere
	order, positives := make([]int, len(answers)), 0.0
	for i, answer := range answers {
		order[i], positives = i, positives+answer
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(logOdds[b], logOdds[a]), a-b) })
	var found, best float64
	for taken, i := range order {
		found += answers[i]
		best = max(best, 2*found/(float64(taken+1)+positives))
	}
	return logit(max(best/2, lowest))
}

// predictCode takes the log-odds of the code's regression, if it has one.
func (m *Model) predictCode(c *Conversation, code Code, logOdds []float64, p *Prediction) CodePrediction {
	out := CodePrediction{slices.Repeat([]float64{math.NaN()}, len(c.Speakers)), make([]bool, len(c.Speakers))}
	for turn := range c.Speakers {
		switch {
		case !code.covers(c, turn):
		case code.Level > 0:
			out.Probability[turn], out.Predicted[turn] = p.Evidence[turn]*m.sharesAt(p, turn)[code.Level-1], p.Class[turn] == code.Level
		case code.Regression != nil:
			out.Probability[turn], out.Predicted[turn] = sigmoid(logOdds[turn]), logOdds[turn] > code.Regression.Threshold
		}
	}
	return out
}

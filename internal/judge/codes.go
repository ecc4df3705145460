package judge

import (
	"cmp"
	"context"
	"math"
	"slices"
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
	var t *table
	codes, all = slices.Clone(o.Codes), make([]heldOut, len(o.Codes))
	for k, code := range codes {
		places, answers := c.labelledFor(code, k)
		beliefs := c.beliefs(nil, o.examples(k), code.Reasoning)
		if code.Level > 0 {
			continue
		}
		if o.examples(k).With != nil && !hasBoth(answers) {
			codes[k].Regression = beliefs[0].Regression
			continue
		}
		if places == nil {
			continue
		}
		if t == nil || !slices.Equal(t.places, places) { // a dimension's codes mostly share their turns
			t = c.newTable(places, shared)
		}
		q, err := t.ask(ctx, answers, beliefs)
		if err != nil {
			return nil, nil, err
		}
		if codes[k].Regression, all[k], err = q.learn(ctx, nil); err != nil {
			return nil, nil, err
		}
		if codes[k].Regression.Threshold = thresholdForF1(all[k].logOdds, answers); o.Progress != nil {
			o.Progress(k+1, len(codes))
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
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(logOdds[b], logOdds[a]) })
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

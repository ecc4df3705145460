package judge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/classifier"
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
	// Level, if it is above 0, is the class of the network that is this code. It then needs no regression.
	Level int `json:"level,omitempty"`
	// Regression is also nil if no turn was labelled for the code.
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

// fitCodes gives each code its regression, and returns the out-of-fold log-odds of the turns that are labelled for it.
func (c *corpus) fitCodes(ctx context.Context, codes []Code, progress func(done, total int)) ([]heldOut, error) {
	var t *table
	all := make([]heldOut, len(codes))
	for k := range codes {
		places, answers := c.labelledFor(codes[k], k)
		if codes[k].Level > 0 || places == nil {
			continue
		}
		if t == nil || !slices.Equal(t.places, places) { // a dimension's codes mostly share their turns
			t = c.newTable(places, shared)
		}
		q := t.ask(answers, codes[k].Reasoning)
		whole, outOfFold, err := q.solveWithFolds(ctx)
		if err != nil {
			return nil, err
		}
		b, err := q.fitBlend(ctx, blend{regression: 1}, outOfFold, make([]float64, len(places)), func(int) bool { return true })
		if err != nil {
			return nil, err
		}
		for i := range outOfFold {
			outOfFold[i] = b.logOdds(outOfFold[i], 0)
		}
		codes[k].Regression, all[k] = q.assemble(whole, b, 0), heldOut{places, outOfFold}
		if codes[k].Regression.Threshold = thresholdForF1(outOfFold, answers); progress != nil {
			progress(k+1, len(codes))
		}
	}
	return all, nil
}

// heldOut holds labelled turns' log-odds from fits that did not see their labels.
type heldOut struct {
	places  []place
	logOdds []float64
}

func (c *corpus) labelledFor(code Code, k int) (places []place, answers []float64) {
	for i := range c.conversations {
		conversation := &c.conversations[i]
		for turn := 0; conversation.Codes != nil && turn < len(conversation.Codes[k]); turn++ {
			if label := conversation.Codes[k][turn]; label >= 0 && code.covers(conversation, turn) {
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
func (m *Model) predictCode(c *Conversation, code Code, logOdds []float64, p Prediction) CodePrediction {
	out := CodePrediction{slices.Repeat([]float64{math.NaN()}, len(c.Speakers)), make([]bool, len(c.Speakers))}
	for turn := range c.Speakers {
		switch {
		case !code.covers(c, turn):
		case code.Level > 0:
			out.Probability[turn], out.Predicted[turn] = p.Evidence[turn]*m.levelShare(p.Network, turn, code.Level), p.Class[turn] == code.Level
		case code.Regression != nil:
			out.Probability[turn], out.Predicted[turn] = sigmoid(logOdds[turn]), logOdds[turn] > code.Regression.Threshold
		}
	}
	return out
}

// levelShare is the network's probability of a class, given that the turn shows evidence.
func (m *Model) levelShare(alone classifier.Prediction, turn, level int) float64 {
	classes := len(m.Network.Counts)
	p := alone.Probability[turn*classes:][:classes]
	if sum := floats.Sum(p[1:]); sum > 0 {
		return p[level] / sum
	}
	return 1 / float64(classes-1)
}

package judge

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/classifier"
)

// A Level gives one class its log-odds among the turns that show evidence. Its Regression is nil if nothing is known of the class.
type Level struct{ *Regression }

// fitLevels learns each class of evidence from the turns that show evidence. It returns nil if there is only one.
func (c *Corpus) fitLevels(ctx context.Context, counts []int) (levels []Level, err error) {
	if c.classes == 2 {
		return nil, nil
	}
	o, levels := c.options, make([]Level, c.classes-1)
	var questions []*question
	var asked []int
	for i := range levels {
		var trained *Regression
		var examples Examples
		if o.Start != nil {
			trained = o.Start.Levels[i].Regression
		}
		if k := slices.IndexFunc(o.Codes, func(code Code) bool { return code.Level == i+1 }); k >= 0 {
			examples = o.examples(k)
		}
		beliefs := c.beliefs(trained, examples, false)
		if counts[i+1] == 0 { // a class that a few labels happen to lack is still possible
			if beliefs != nil {
				levels[i].Regression = beliefs[0].Regression
			}
			continue
		}
		answer := func(s *sheet, turn int) float32 {
			if label := c.label(s.Conversation, turn); label > 0 {
				return answerOf(label == i+1)
			}
			return unanswered
		}
		questions, asked = append(questions, &question{answer: answer, beliefs: beliefs}), append(asked, i)
	}
	// On the host: these have few rows and few weights, which take less time to fit than to compile.
	if _, err := c.ask(ctx, nil, unworded, 0, questions...); err != nil {
		return nil, err
	}
	for n, q := range questions {
		levels[asked[n]].Regression = q.assemble(q.fits[0], blend{regression: 1}, 0)
	}
	return levels, nil
}

func (m *Model) levelRegressions() (all []*Regression) {
	for _, level := range m.Levels {
		all = append(all, level.Regression)
	}
	return all
}

// knows reports whether anything was learned of a class of evidence.
func (m *Model) knows(level int) bool {
	if m.Levels != nil {
		return m.Levels[level-1].Regression != nil
	}
	return m.Network == nil || m.Network.Counts[level] > 0
}

// levelShares fills shares with the probability of each class from 1, given that the turn shows evidence.
// levels has each turn's log-odds by each of levelRegressions.
func (m *Model) levelShares(shares []float64, c *Conversation, turn int, levels [][]float64, alone classifier.Prediction) {
	switch classes := m.Classes(); {
	case m.Levels != nil:
		for i, logOdds := range levels {
			if logOdds != nil {
				shares[i] = sigmoid(max(logOdds[turn], never))
			}
		}
	case m.Network != nil:
		copy(shares, alone.Probability[turn*classes+1:])
	}
	if sum := floats.Sum(shares); sum > 0 {
		for i := range shares {
			shares[i] /= sum
		}
	} else {
		floats.AddConst(1/float64(len(shares)), shares)
	}
	if m.Tuned != nil && m.levelTargets() > 0 && c.Tuned[turn] != nil {
		floats.Scale(1-m.Tuned.Levels, shares)
		floats.AddScaled(shares, m.Tuned.Levels, m.tunedShares(c.Tuned[turn]))
	}
}

func (m *Model) sharesAt(p *Prediction, turn int) []float64 {
	levels := m.Classes() - 1
	return p.shares[turn*levels:][:levels]
}

// likeliestLevel weighs the network's classes equally, as its training did.
func (m *Model) likeliestLevel(shares []float64) (likeliest int) {
	best := -1.0
	for i, share := range shares {
		if m.Levels == nil && m.Network != nil {
			share /= float64(m.Network.Counts[i+1])
		}
		if m.knows(i+1) && share > best {
			likeliest, best = i+1, share
		}
	}
	return likeliest
}

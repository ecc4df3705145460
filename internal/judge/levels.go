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
func (c *corpus) fitLevels(ctx context.Context, o Options) (levels []Level, err error) {
	if c.classes == 2 {
		return nil, nil
	}
	places := slices.DeleteFunc(slices.Clone(c.labelled), func(at place) bool { return c.label(at) == 0 })
	t := c.newTable(places, unworded)
	levels = make([]Level, c.classes-1)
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
		answers := make([]float64, len(places))
		for row, at := range places {
			answers[row] = indicator(c.label(at) == i+1)
		}
		beliefs := c.beliefs(trained, examples, false)
		if !slices.Contains(answers, 1) { // a class that a few labels happen to lack is still possible
			if beliefs != nil {
				levels[i].Regression = beliefs[0].Regression
			}
			continue
		}
		q, err := t.ask(ctx, answers, beliefs)
		if err != nil {
			return nil, err
		}
		questions, asked = append(questions, q), append(asked, i)
	}
	solutions, err := t.solve(ctx, 0, questions...)
	for n, s := range solutions {
		levels[asked[n]].Regression = questions[n].assemble(s.weights, blend{regression: 1}, 0)
	}
	return levels, err
}

// knows reports whether anything was learned of a class of evidence.
func (m *Model) knows(level int) bool {
	if m.Levels != nil {
		return m.Levels[level-1].Regression != nil
	}
	return m.Network == nil || m.Network.Counts[level] > 0
}

// levelShares fills shares with the probability of each class from 1, given that the turn shows evidence.
func (m *Model) levelShares(shares []float64, s *setting, turn int, alone classifier.Prediction) {
	switch classes := m.Classes(); {
	case m.Levels != nil:
		v := s.view(turn)
		for i, r := range m.Levels {
			if r.Regression != nil {
				shares[i] = sigmoid(max(r.own(v, 0), never))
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
	if m.Tuned != nil && m.levelTargets() > 0 && s.Tuned[turn] != nil {
		floats.Scale(1-m.Tuned.Levels, shares)
		floats.AddScaled(shares, m.Tuned.Levels, m.tunedShares(s.Tuned[turn]))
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

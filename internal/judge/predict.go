package judge

import (
	"cmp"
	"context"
	"math"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/judge/logistic"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// Score implements Judge, with a conversation on each core.
func (m *Model) Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error) {
	all, faults := make([]Prediction, len(conversations)), make([]error, len(conversations))
	parallel.Each(len(conversations), func(i int) {
		if faults[i] = ctx.Err(); faults[i] != nil {
			return
		}
		if all[i], faults[i] = m.Predict(conversations[i]); faults[i] != nil {
			faults[i] = &ConversationError{i, faults[i]}
		}
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, err
	}
	return all, nil
}

// Close implements Judge.
func (m *Model) Close() error { return nil }

// Predict judges every turn of c, in time linear in its size.
func (m *Model) Predict(c *Conversation) (Prediction, error) {
	if err := m.checkInput(c); err != nil {
		return Prediction{}, err
	}
	return m.judge(&newSetting(c, m.Version).sheet)
}

func (m *Model) checkInput(c *Conversation) error {
	if err := c.check(m.Dim()); err != nil {
		return err
	}
	return m.checkTuned(c)
}

func (m *Model) askNetwork(vectors []float32) (classifier.Prediction, error) {
	if m.Network == nil {
		return classifier.Prediction{}, nil
	}
	return m.Network.Predict(vectors)
}

// judge joins what the network says alone with the other terms.
func (m *Model) judge(s *sheet) (Prediction, error) {
	alone, err := m.askNetwork(s.Vectors)
	if err != nil {
		return Prediction{}, err
	}
	turns, regressions := len(s.Speakers), m.regressions()
	own, logOdds := s.ownLogOdds(regressions, networkLogOdds(alone.Evidence)), make([][]float64, len(regressions))
	for k, r := range regressions {
		if r != nil {
			logOdds[k] = r.Surroundings.revise(own[k], s.Causal)
		}
	}
	m.addTuned(s.Conversation, own)
	m.addTuned(s.Conversation, logOdds)
	p := Prediction{Class: alone.Class, Evidence: alone.Evidence, Network: alone, shares: make([]float64, turns*(m.Classes()-1))}
	p.Feedback = Feedback{alone.Class, alone.Evidence}
	if m.Regression != nil {
		p.Class, p.Evidence = make([]int, turns), make([]float64, turns)
		p.Feedback = Feedback{p.Class, make([]float64, turns)}
	}
	levels := s.ownLogOdds(m.levelRegressions(), nil)
	for turn := range turns {
		if m.KnowsRoles() && s.isTeacher(turn) {
			if m.Network != nil {
				alone.Evidence[turn] = 0
			}
			continue
		}
		if m.levelShares(m.sharesAt(&p, turn), s.Conversation, turn, levels, alone); m.Regression != nil {
			m.decide(&p, turn, own[0][turn], logOdds[0][turn])
		}
	}
	for k, code := range m.Codes {
		p.Codes = append(p.Codes, m.predictCode(s.Conversation, code, logOdds[k+1], &p))
	}
	return p, nil
}

// decide records a turn's log-odds, which settle whether it has evidence.
func (m *Model) decide(p *Prediction, turn int, own, logOdds float64) {
	p.Feedback.Evidence[turn], p.Evidence[turn], p.Class[turn] = sigmoid(own), sigmoid(logOdds), 0
	if logOdds > m.Regression.Threshold {
		p.Class[turn] = m.likeliestLevel(m.sharesAt(p, turn))
	}
}

// networkLimit bounds the network's log-odds, which are far too sure after training on few turns.
const networkLimit = 10

func networkLogOdds(evidence []float64) (logOdds []float64) {
	for _, p := range evidence {
		logOdds = append(logOdds, min(max(logit(p), -networkLimit), networkLimit))
	}
	return logOdds
}

func logit(p float64) float64   { return math.Log(p) - math.Log1p(-p) }
func sigmoid(z float64) float64 { return logistic.Sigmoid(z) }

package judge

import (
	"context"
	"math"

	"github.com/mechtrace/mechtrace/classifier"
)

// Score implements Judge.
func (m *Model) Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error) {
	return scoreEach(ctx, conversations, m.Predict)
}

// Close implements Judge.
func (m *Model) Close() error { return nil }

// Predict judges every turn of c, in time linear in its size.
func (m *Model) Predict(c *Conversation) (Prediction, error) {
	if err := m.checkInput(c); err != nil {
		return Prediction{}, err
	}
	alone, err := m.askNetwork(c.Vectors)
	if err != nil {
		return Prediction{}, err
	}
	return m.judge(newSetting(c, m.Version), alone), nil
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
func (m *Model) judge(s *setting, alone classifier.Prediction) Prediction {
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
	for turn := range turns {
		if m.KnowsRoles() && s.isTeacher(turn) {
			if m.Network != nil {
				alone.Evidence[turn] = 0
			}
			continue
		}
		if m.levelShares(m.sharesAt(&p, turn), s, turn, alone); m.Regression != nil {
			m.decide(&p, turn, own[0][turn], logOdds[0][turn])
		}
	}
	for k, code := range m.Codes {
		p.Codes = append(p.Codes, m.predictCode(s.Conversation, code, logOdds[k+1], &p))
	}
	return p
}

// decide records a turn's log-odds, which settle whether it has evidence.
func (m *Model) decide(p *Prediction, turn int, own, logOdds float64) {
	p.Feedback.Evidence[turn], p.Evidence[turn], p.Class[turn] = sigmoid(own), sigmoid(logOdds), 0
	if logOdds > m.Regression.Threshold {
		p.Class[turn] = m.likeliestLevel(m.sharesAt(p, turn))
	}
}

// ownLogOdds has each turn's for each regression that is not nil. byNetwork may be nil.
func (s *setting) ownLogOdds(regressions []*Regression, byNetwork []float64) [][]float64 {
	all := make([][]float64, len(regressions))
	for turn := range s.Speakers {
		v, network := s.view(turn), 0.0
		if byNetwork != nil {
			network = byNetwork[turn]
		}
		for k, r := range regressions {
			if r != nil {
				all[k] = append(all[k], r.own(v, network))
			}
		}
	}
	return all
}

// own is a turn's log-odds without its surroundings.
func (r *Regression) own(v view, byNetwork float64) float64 {
	return r.wording(v) + r.turnBefore(v) + (r.Baseline + r.meaning(v, byNetwork) + apply(r.Context, v.features[:]))
}

func (r *Regression) meaning(v view, byNetwork float64) float64 {
	return apply(r.Vector, v.vector) + r.Network.part(0, byNetwork)
}

func (r *Regression) wording(v view) float64 {
	return r.Weighing.wording(r.Wording, v.own) - r.WordingMean
}

func (r *Regression) turnBefore(v view) float64 {
	return shared.wording(r.Before, v.before) - r.BeforeMean + apply(r.Previous, v.previous)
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
func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

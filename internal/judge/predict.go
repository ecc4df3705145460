package judge

import (
	"math"

	"github.com/mechtrace/mechtrace/classifier"
)

// Prediction has an entry for each turn of a conversation.
type Prediction struct {
	// Class is the feedback class that steers the switching model.
	Class []int
	// Evidence is the calibrated P(class > 0). It is also the signal that moments are ranked by:
	// its mean over a window is the share of turns there that are expected to show evidence.
	Evidence []float64
	// Network is what the DE-ELBO network says alone, without wording or context. A Tuned has a say in its classes of evidence.
	Network classifier.Prediction
	// Codes has an entry for each of the model's.
	Codes []CodePrediction
}

// Predict judges every turn of c, in time linear in its size.
func (m *Model) Predict(c Conversation) (Prediction, error) {
	if err := m.checkInput(&c); err != nil {
		return Prediction{}, err
	}
	alone, err := m.Network.Predict(c.Vectors)
	if err != nil {
		return Prediction{}, err
	}
	m.tuneLevels(&c, 0, alone.Probability)
	return m.judge(c, alone), nil
}

func (m *Model) checkInput(c *Conversation) error {
	if err := c.check(m.Network.Dim); err != nil {
		return err
	}
	return m.checkTuned(c)
}

// judge joins what the network says alone with the other terms.
func (m *Model) judge(c Conversation, alone classifier.Prediction) Prediction {
	logOdds := m.logOdds(c, alone)
	m.addTuned(&c, logOdds)
	p := Prediction{Class: alone.Class, Evidence: alone.Evidence, Network: alone}
	if m.Regression != nil {
		p.Class, p.Evidence = make([]int, len(c.Speakers)), make([]float64, len(c.Speakers))
		for turn, z := range logOdds[0] {
			if m.KnowsRoles() && c.isTeacher(turn) {
				alone.Evidence[turn] = 0
			} else {
				m.decide(p, turn, z)
			}
		}
	}
	for k, code := range m.Codes {
		p.Codes = append(p.Codes, m.predictCode(&c, code, logOdds[k+1], p))
	}
	return p
}

// logOdds has each turn's for each of the model's regressions.
func (m *Model) logOdds(c Conversation, alone classifier.Prediction) [][]float64 {
	regressions := m.regressions()
	all, used := make([][]float64, len(regressions)), []int{}
	for k, r := range regressions {
		if r != nil {
			all[k], used = make([]float64, len(c.Speakers)), append(used, k)
		}
	}
	if len(used) == 0 {
		return all
	}
	s := newSetting(c, m.Version, func(turn int, own, before []uint16) {
		for _, k := range used {
			r := regressions[k]
			all[k][turn] = r.Weighing.wording(r.Wording, own) - r.WordingMean + r.wordingBefore(before)
		}
	})
	for turn := range c.Speakers {
		features := s.features(turn)
		for _, k := range used {
			r := regressions[k]
			all[k][turn] += r.Baseline + r.meaning(c.vector(turn, m.Network.Dim), alone.Evidence[turn]) + apply(r.Context, features[:len(r.Context.Weights)])
		}
	}
	return all
}

func (r *Regression) wordingBefore(buckets []uint16) float64 {
	if r.Before == nil {
		return 0
	}
	return shared.wording(r.Before, buckets) - r.BeforeMean
}

func (r *Regression) meaning(vector []float32, networkEvidence float64) float64 {
	return apply(r.Vector, vector) + r.Network.part(0, networkLogOdds(networkEvidence))
}

// decide records a turn's log-odds. They settle whether it has evidence, and the network settles
// of which class, with all classes weighed equally as in its training.
func (m *Model) decide(p Prediction, turn int, logOdds float64) {
	p.Evidence[turn], p.Class[turn] = sigmoid(logOdds), 0
	if logOdds <= m.Regression.Threshold {
		return
	}
	counts, best := m.Network.Counts, -1.0
	for class := 1; class < len(counts); class++ {
		if counts[class] == 0 {
			continue
		}
		if balanced := p.Network.Probability[turn*len(counts)+class] / float64(counts[class]); balanced > best {
			p.Class[turn], best = class, balanced
		}
	}
}

// networkLimit bounds the network's log-odds, which are far too sure after training on few turns.
const networkLimit = 10

func networkLogOdds(evidence float64) float64 {
	return min(max(logit(evidence), -networkLimit), networkLimit)
}

func logit(p float64) float64   { return math.Log(p) - math.Log1p(-p) }
func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

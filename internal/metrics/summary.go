package metrics

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A member's states, in the model's order.
const (
	s0 = iota
	s1
	t0
	t1
	memberStates
)

// summary is all that the figures, but for the AUC, need to know of some conversations.
type summary struct {
	h1, group                       pairs
	speaker, nextSpeaker, listeners byEvidence
	confusion                       Confusion
	codes                           []Confusion
	elbo                            series
	episodes                        episodeCounts
	randomYield                     series
	signals                         []signalSummary
}

// byEvidence holds the values after turns with no evidence, and then those after turns with some.
type byEvidence [2]series

// signalSummary has a value for each conversation whose windows count.
type signalSummary struct{ yield, rho, yieldLead, rhoLead series }

func (a *Accumulator) emptySummary() *summary {
	s := &summary{confusion: NewConfusion(len(a.options.Classes)), signals: make([]signalSummary, len(a.contents().signals))}
	for range a.options.Codes {
		s.codes = append(s.codes, NewConfusion(2))
	}
	return s
}

func (a *Accumulator) contents() contents {
	if a.given == nil {
		return contents{reasoning: true, group: true, predicted: true, evidence: true}
	}
	return *a.given
}

// addStates takes in H(i) to H(iii), and returns H(i) for each member and state.
func (s *summary) addStates(c Conversation) [][memberStates]pairs {
	members := len(c.Members)
	byMember := make([][memberStates]pairs, members)
	for t, label := range c.Labels[:len(c.Labels)-1] {
		if label < 0 {
			continue
		}
		speaker, nextSpeaker, next := c.Speakers[t], c.Speakers[t+1], c.Reasoning[(t+1)*members:][:members]
		states := [memberStates]float64{s0: 1 - next[speaker], s1: next[speaker]}
		if nextSpeaker == speaker {
			states = [memberStates]float64{t0: 1 - next[speaker], t1: next[speaker]}
		}
		for k, q := range states {
			byMember[speaker][k].add(float64(label), q)
		}
		side := min(label, 1)
		s.h1.add(float64(label), states[s1])
		s.speaker[side].add(states[s1])
		if !c.isOther(nextSpeaker) {
			s.nextSpeaker[side].add(next[nextSpeaker])
		}
		for j, q := range next {
			if j != speaker && j != nextSpeaker && !c.isOther(j) {
				s.listeners[side].add(q)
			}
		}
	}
	return byMember
}

// addWindows takes in a fully labelled conversation, if it is long enough and has enough evidence.
func (s *summary) addWindows(c Conversation, window int) {
	evidence, found := make([]float64, len(c.Labels)), 0
	for t, label := range c.Labels {
		evidence[t] = float64(min(label, 1))
		found += min(label, 1)
	}
	if len(evidence)/3 < window || found < 3 {
		return
	}
	truth, _ := movingAverage(evidence, window)
	best := slices.Max(truth)
	s.randomYield.add(floats.Sum(truth) / float64(len(truth)) / best)

	var firstYield, firstRho float64
	for i, signal := range c.Signals {
		averages, order := rankWindows(signal.Values, window)
		yield, rho := truth[order[0]]/best, Spearman(averages, truth).Or(0)
		if i == 0 {
			firstYield, firstRho = yield, rho
		}
		s.signals[i].yield.add(yield)
		s.signals[i].yieldLead.add(firstYield - yield)
		if best > slices.Min(truth) { // otherwise there is no order to recover
			s.signals[i].rho.add(rho)
			s.signals[i].rhoLead.add(firstRho - rho)
		}
	}
}

func (s *summary) merge(other *summary, times int) {
	weight := float64(times)
	s.h1.merge(other.h1, weight)
	s.group.merge(other.group, weight)
	for side := range 2 {
		s.speaker[side].merge(other.speaker[side], weight)
		s.nextSpeaker[side].merge(other.nextSpeaker[side], weight)
		s.listeners[side].merge(other.listeners[side], weight)
	}
	s.confusion.merge(other.confusion, times)
	for k, code := range other.codes {
		s.codes[k].merge(code, times)
	}
	s.elbo.merge(other.elbo, weight)
	floats.AddScaled(s.episodes[:], weight, other.episodes[:])
	s.randomYield.merge(other.randomYield, weight)
	for i, signal := range other.signals {
		s.signals[i].yield.merge(signal.yield, weight)
		s.signals[i].rho.merge(signal.rho, weight)
		s.signals[i].yieldLead.merge(signal.yieldLead, weight)
		s.signals[i].rhoLead.merge(signal.rhoLead, weight)
	}
}

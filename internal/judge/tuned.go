package judge

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Tuned joins a fine-tuned network, which the caller keeps and runs, to the rest of a model. The network has a target for
// each regression that the model has, and then, if there are several classes of evidence, one for each of those.
type Tuned struct {
	Blends []TunedBlend `json:"blends"`
	// Levels is the network's share of the say in which class of evidence a turn has.
	Levels float64 `json:"levels,omitempty"`
}

// A TunedBlend turns a regression's log-odds z into Shift + Own z + Weight (the target's log-odds - Mean).
type TunedBlend struct {
	Shift  float64 `json:"shift"`
	Own    float64 `json:"own"`
	Weight float64 `json:"weight"`
	Mean   float64 `json:"mean"`
}

func (b TunedBlend) term(tuned float64) float64 { return b.Weight * (tuned - b.Mean) }

// targeted lists, by their places in regressions, those that have a target.
func (m *Model) targeted() (places []int) {
	for k, r := range m.regressions() {
		if r != nil {
			places = append(places, k)
		}
	}
	return places
}

func (m *Model) levelTargets() int {
	if classes := m.Classes(); classes > 2 {
		return classes - 1
	}
	return 0
}

// Targets is the number of log-odds that a tuned network gives this model for a turn.
func (m *Model) Targets() int { return len(m.targeted()) + m.levelTargets() }

// needsTuned reports whether the model reads that turn's entry of Conversation.Tuned.
func (m *Model) needsTuned(c *Conversation, turn int) bool {
	return !c.isTeacher(turn) || slices.ContainsFunc(m.Codes, func(code Code) bool { return code.Teachers && code.Regression != nil })
}

func (m *Model) validateTuned() error {
	t := m.Tuned
	if t == nil {
		return nil
	}
	outOfRange := func(b TunedBlend) bool { return !allInRange([]float64{b.Shift, b.Own, b.Weight, b.Mean}) }
	if !m.KnowsRoles() || len(t.Blends) != len(m.targeted()) || slices.ContainsFunc(t.Blends, outOfRange) || !(t.Levels >= 0 && t.Levels <= 1) {
		return errors.New("the tuned network's weights in the evidence model are missing or out of range")
	}
	return nil
}

func (m *Model) checkTuned(c *Conversation) error {
	if m.Tuned == nil {
		return nil
	}
	targets := m.Targets()
	for turn := range c.Speakers {
		if len(c.Tuned) != len(c.Speakers) || len(c.Tuned[turn]) != targets && (c.Tuned[turn] != nil || m.needsTuned(c, turn)) {
			return fmt.Errorf("turn %d lacks the tuned network's %d log-odds", turn+1, targets)
		}
	}
	return nil
}

// addTuned revises the log-odds of each regression.
func (m *Model) addTuned(c *Conversation, logOdds [][]float64) {
	if m.Tuned == nil {
		return
	}
	for target, k := range m.targeted() {
		b := m.Tuned.Blends[target]
		for turn, tuned := range c.Tuned {
			if tuned != nil {
				logOdds[k][turn] = b.Shift + b.Own*logOdds[k][turn] + b.term(tuned[target])
			}
		}
	}
}

// tunedShares is the tuned network's probability of each class from 1, given that the turn shows evidence.
func (m *Model) tunedShares(tuned []float64) []float64 {
	shares := slices.Clone(tuned[len(tuned)-m.levelTargets():])
	for i, logOdds := range shares {
		shares[i] = sigmoid(max(logOdds, never)) * indicator(m.knows(i+1))
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// explainTuned does to a regression's explanation what addTuned does to its log-odds.
func (m *Model) explainTuned(e *Explanation, r *Regression, c *Conversation, turn int) {
	if m.Tuned == nil {
		return
	}
	e.target = slices.Index(m.targeted(), slices.Index(m.regressions(), r))
	b := m.Tuned.Blends[e.target]
	e.rescale(b.Shift, b.Own)
	e.targetWeight = b.Weight
	e.add(Term{"tuned", "What it says, in its context", "as the fine-tuned encoder reads it after the turn before", b.term(c.Tuned[turn][e.target])})
}

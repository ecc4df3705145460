// Package judge judges, for each turn of a conversation, whether it shows evidence of a student's reasoning, and which codes it has.
//
// A turn's log-odds are a sum of terms that can be shown to a reader:
//
//	baseline + meaning + wording + context
//
// Meaning comes from the turn's vector, through the DE-ELBO network and a linear term. Wording has
// a weight for each word and pair of words. Context describes the turn's length, its cues of
// explaining, the turns before it and its speaker's part so far. Each code has a sum of its own.
// Nothing depends on a later turn, or on any other conversation.
package judge

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
)

// Version names the definition of the wording and context features. Stored models depend on every
// constant and hash behind them, so a change needs a new Version, with the old behaviour kept.
// Version 1 knows no roles.
const Version = 2

// Conversation is T turns, in order.
type Conversation struct {
	// Speakers numbers each turn's speaker from 0. Only who is the same as whom matters.
	Speakers []int
	// Texts may be nil, or hold placeholders, where only vectors are known.
	Texts []string
	// Vectors is T x D, row by row.
	Vectors []float32
	// Members describes the speakers by their numbers. If it is nil, all are students.
	Members []Member
	// Labels holds each turn's class, or a negative number if it has none. Only Fit reads it.
	Labels []int
	// Codes, if it is not nil, holds for each of Options.Codes each turn's 1, 0 or -1. Only Fit reads it.
	Codes [][]int8
	// Tuned holds, for a model with a Tuned, each turn's log-odds for each target, or nil where it does not need them.
	Tuned [][]float64
	// Causal keeps a model of version 1 from looking at later turns.
	Causal bool
}

// Member is a speaker. An unnamed one may be another person at each turn.
type Member struct {
	Name             string
	Teacher, Unnamed bool
}

// Model is plain data, safe for concurrent use. It holds no text and no speakers.
type Model struct {
	Version int                    `json:"version"`
	Network *classifier.Classifier `json:"network"`
	// Regression is nil if the network judges alone, as published.
	Regression *Regression `json:"regression,omitempty"`
	Codes      []Code      `json:"codes,omitempty"`
	Tuned      *Tuned      `json:"tuned,omitempty"`
}

// KnowsRoles reports whether teachers' turns are only context, with no evidence of their own.
func (m *Model) KnowsRoles() bool { return m.Version > 1 && m.Regression != nil }

// WithoutCodes returns a model that is quicker, where only the evidence is wanted.
func (m *Model) WithoutCodes() *Model {
	bare := *m
	bare.Codes = nil
	return &bare
}

// regressions lists that of the evidence and then each code's. Some may be nil.
func (m *Model) regressions() []*Regression {
	all := []*Regression{m.Regression}
	for _, code := range m.Codes {
		all = append(all, code.Regression)
	}
	return all
}

// Regression is the logistic regression that joins the network's opinion with the other terms.
// All its weights are in log-odds.
type Regression struct {
	// Baseline is the log-odds of a turn in which every feature has its training mean.
	Baseline float64 `json:"baseline"`
	// Threshold is the log-odds above which a turn is given an evidence class.
	Threshold float64 `json:"threshold"`
	// Network weighs the network's log-odds.
	Network Linear `json:"network"`
	Vector  Linear `json:"vector"`
	Context Linear `json:"context"`
	// Wording has a weight for each bucket of hashed words and word pairs; WordingMean is the
	// term's training mean.
	Wording     []float32 `json:"wording,omitempty"`
	WordingMean float64   `json:"wording_mean"`
	Weighing    weighing  `json:"weighing,omitempty"`
	// Before and BeforeMean are the same for the wording of the turn before. Version 1 has none.
	Before     []float32 `json:"before,omitempty"`
	BeforeMean float64   `json:"before_mean,omitempty"`
}

// Linear is the term: sum over i of Weights[i] (x[i] - Means[i]).
type Linear struct {
	Weights []float64 `json:"weights"`
	Means   []float64 `json:"means"`
}

func (l Linear) part(i int, x float64) float64 { return l.Weights[i] * (x - l.Means[i]) }

func apply[T float32 | float64](l Linear, x []T) (sum float64) {
	for i, v := range x {
		sum += l.part(i, float64(v))
	}
	return sum
}

// Validate reports whether m is whole. Call it on a Model that was read from a file.
func (m *Model) Validate() error {
	if m.Version < 1 || m.Version > Version {
		return fmt.Errorf("the evidence model has version %d, but this program reads up to %d; update mechtrace", m.Version, Version)
	}
	if m.Network == nil {
		return errors.New("the evidence model has no network")
	}
	if err := m.Network.Validate(); err != nil {
		return err
	}
	if m.Network.Counts[0] == 0 {
		return errors.New("the evidence model knows no turn without evidence")
	}
	if slices.ContainsFunc(m.Codes, func(c Code) bool { return c.Level >= len(m.Network.Counts) }) {
		return errors.New("the evidence model has a code whose level is out of range")
	}
	for _, r := range m.regressions() {
		if err := m.validateRegression(r); err != nil {
			return err
		}
	}
	return m.validateTuned()
}

func (m *Model) validateRegression(r *Regression) error {
	if r == nil {
		return nil
	}
	width, before := contextWidth, wordingBuckets
	if m.Version == 1 {
		width, before = contextWidth1, 0
	}
	for _, term := range []struct {
		name string
		Linear
		size int
	}{{"network", r.Network, 1}, {"vector", r.Vector, m.Network.Dim}, {"context", r.Context, width}} {
		if len(term.Weights) != term.size || len(term.Means) != term.size {
			return fmt.Errorf("the evidence model's %s term has %d weights and %d means, but needs %d of each",
				term.name, len(term.Weights), len(term.Means), term.size)
		}
		if !allInRange(term.Weights) || !allInRange(term.Means) {
			return fmt.Errorf("the evidence model's %s term holds a number that is out of range", term.name)
		}
	}
	if len(r.Wording) != wordingBuckets || len(r.Before) != before {
		return fmt.Errorf("the evidence model has %d wording weights, but needs %d", len(r.Wording)+len(r.Before), wordingBuckets+before)
	}
	if !allInRange(r.Wording) || !allInRange(r.Before) || !allInRange([]float64{r.Baseline, r.Threshold, r.WordingMean, r.BeforeMean}) {
		return errors.New("the evidence model holds a number that is out of range")
	}
	return nil
}

// allInRange keeps to float32's finite range, so that no sum of products overflows a float64.
func allInRange[T float32 | float64](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}

func (c Conversation) check(dim int) error {
	turns := len(c.Speakers)
	switch {
	case len(c.Vectors) != turns*dim:
		return fmt.Errorf("%d turns with %d dimensions need %d numbers, not %d", turns, dim, turns*dim, len(c.Vectors))
	case c.Texts != nil && len(c.Texts) != turns:
		return fmt.Errorf("%d turns have %d texts", turns, len(c.Texts))
	case turns > 0 && slices.Min(c.Speakers) < 0:
		return errors.New("a speaker's number is negative")
	case turns > 0 && c.Members != nil && slices.Max(c.Speakers) >= len(c.Members):
		return errors.New("a speaker is not among the members")
	}
	return nil
}

func (c Conversation) text(turn int) string {
	if c.Texts == nil {
		return ""
	}
	return c.Texts[turn]
}

func (c Conversation) vector(turn, dim int) []float32 { return c.Vectors[turn*dim:][:dim] }

func (c *Conversation) isTeacher(turn int) bool {
	return c.Members != nil && c.Members[c.Speakers[turn]].Teacher
}

func (c *Conversation) isUnnamed(turn int) bool {
	return c.Members != nil && c.Members[c.Speakers[turn]].Unnamed
}

// continues reports whether a turn after the first has the same speaker as the one before.
func (c *Conversation) continues(turn int) bool { return c.Speakers[turn] == c.Speakers[turn-1] }

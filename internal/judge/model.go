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
// Version 1 knows no roles, and version 2 no phenomenon, surroundings or Levels.
const Version = 3

// Model is a Judge that was learned. It is plain data, and holds no text and no speakers.
type Model struct {
	Version int `json:"version"`
	// Network is nil if the labels were too few for one.
	Network *classifier.Classifier `json:"network"`
	// Regression is nil if the network judges alone, as published.
	Regression *Regression `json:"regression,omitempty"`
	// Levels tell the classes of evidence apart, if there are several. Without them, the network does that.
	Levels []Level `json:"levels,omitempty"`
	Codes  []Code  `json:"codes,omitempty"`
	Tuned  *Tuned  `json:"tuned,omitempty"`
	// FromExamples records that the regression for evidence began from a codebook's examples.
	FromExamples bool `json:"from_examples,omitempty"`
}

// KnowsRoles reports whether teachers' turns are only context, with no evidence of their own.
func (m *Model) KnowsRoles() bool { return m.Version > 1 && m.Regression != nil }

// ReadsPhenomenon reports whether Conversation.Phenomenon has any weight.
func (m *Model) ReadsPhenomenon() bool {
	return m.Version > 2 && slices.ContainsFunc(m.regressions(), func(r *Regression) bool { return r != nil && r.Context.Weights[likePhenomenon] != 0 })
}

// Dim is the length of the vectors that the model takes.
func (m *Model) Dim() int {
	if m.Network == nil {
		return len(m.Regression.Vector.Weights)
	}
	return m.Network.Dim
}

// Classes counts "no evidence" too.
func (m *Model) Classes() int {
	if m.Network == nil {
		return max(len(m.Levels), 1) + 1
	}
	return len(m.Network.Counts)
}

// ForFeedback returns a model that is quicker, where only Prediction.Feedback is wanted, and that needs no tuned network.
func (m *Model) ForFeedback() *Model {
	bare := *m
	bare.Codes, bare.Tuned = nil, nil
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
// All its weights are in log-odds. A term that it lacks is empty.
type Regression struct {
	// Baseline is the own log-odds of a turn in which every feature has its training mean.
	Baseline float64 `json:"baseline"`
	// Threshold is the log-odds above which a turn is given an evidence class.
	Threshold float64 `json:"threshold"`
	// Network weighs the network's log-odds.
	Network Linear `json:"network"`
	Vector  Linear `json:"vector"`
	// Previous weighs the vector of the turn before.
	Previous Linear `json:"previous,omitzero"`
	Context  Linear `json:"context"`
	// Wording has a weight for each bucket of hashed words and word pairs; WordingMean is the
	// term's training mean.
	Wording     []float32 `json:"wording,omitempty"`
	WordingMean float64   `json:"wording_mean"`
	Weighing    weighing  `json:"weighing,omitempty"`
	// Before and BeforeMean are the same for the wording of the turn before.
	Before       []float32     `json:"before,omitempty"`
	BeforeMean   float64       `json:"before_mean,omitempty"`
	Surroundings *Surroundings `json:"surroundings,omitempty"`
}

// Linear is the term: sum over i of Weights[i] (x[i] - Means[i]).
type Linear struct {
	Weights []float64 `json:"weights"`
	Means   []float64 `json:"means"`
}

func (l Linear) part(i int, x float64) float64 { return l.Weights[i] * (x - l.Means[i]) }

// apply reads as much of x as l has weights for.
func apply[T float32 | float64](l Linear, x []T) (sum float64) {
	for i := range l.Weights {
		sum += l.part(i, float64(x[i]))
	}
	return sum
}

// Validate reports whether m is whole. Call it on a Model that was read from a file.
func (m *Model) Validate() error {
	if m.Version < 1 || m.Version > Version {
		return fmt.Errorf("the evidence model has version %d, but this program reads up to %d; update mechtrace", m.Version, Version)
	}
	if err := m.validateNetwork(); err != nil {
		return err
	}
	if slices.ContainsFunc(m.Codes, func(c Code) bool { return c.Level >= m.Classes() }) {
		return errors.New("the evidence model has a code whose level is out of range")
	}
	if m.Levels != nil && (m.Regression == nil || len(m.Levels) != m.Classes()-1) {
		return errors.New("the evidence model's levels are not its classes")
	}
	for _, r := range append(m.regressions(), m.levelRegressions()...) {
		if err := m.validateRegression(r); err != nil {
			return err
		}
	}
	return m.validateTuned()
}

func (m *Model) validateNetwork() error {
	if m.Network == nil {
		if m.Version < 3 || m.Regression == nil {
			return errors.New("the evidence model has no network")
		}
		return nil
	}
	if err := m.Network.Validate(); err != nil {
		return err
	}
	if m.Network.Counts[0] == 0 {
		return errors.New("the evidence model knows no turn without evidence")
	}
	return nil
}

func (m *Model) validateRegression(r *Regression) error {
	if r == nil {
		return nil
	}
	previous := min(len(r.Previous.Weights), 1) * m.Dim()
	for _, term := range []struct {
		name string
		Linear
		size int
	}{{"network", r.Network, 1}, {"vector", r.Vector, m.Dim()}, {"previous turn's", r.Previous, previous}, {"context", r.Context, contextWidths[m.Version]}} {
		if len(term.Weights) != term.size || len(term.Means) != term.size {
			return fmt.Errorf("the evidence model's %s term has %d weights and %d means, but needs %d of each",
				term.name, len(term.Weights), len(term.Means), term.size)
		}
		if !allInRange(term.Weights) || !allInRange(term.Means) {
			return fmt.Errorf("the evidence model's %s term holds a number that is out of range", term.name)
		}
	}
	own, before := wordingBuckets, wordingBuckets*min(m.Version-1, 1)
	if r.Weighing == unworded {
		own, before = 0, 0
	}
	if len(r.Wording) != own || len(r.Before) != before {
		return fmt.Errorf("the evidence model has %d wording weights, but needs %d", len(r.Wording)+len(r.Before), own+before)
	}
	numbers := []float64{r.Baseline, r.Threshold, r.WordingMean, r.BeforeMean}
	if s := r.Surroundings; s != nil {
		numbers = slices.Concat(numbers, []float64{s.Centre}, s.Both[:], s.Earlier[:])
	}
	if !allInRange(r.Wording) || !allInRange(r.Before) || !allInRange(numbers) {
		return errors.New("the evidence model holds a number that is out of range")
	}
	return nil
}

// allInRange keeps to float32's finite range, so that no sum of products overflows a float64.
func allInRange[T float32 | float64](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}

// Arrays names the model's bulky fields, which are better stored as binary.
func (m *Model) Arrays() map[string]*[]float32 {
	fields := map[string]*[]float32{}
	if m.Network != nil {
		fields["network"] = &m.Network.Weights
	}
	for k, r := range m.regressions() {
		if prefix := fmt.Sprintf("code-%d/", k-1); r != nil {
			if k == 0 {
				prefix = ""
			}
			fields[prefix+"wording"], fields[prefix+"before"] = &r.Wording, &r.Before
		}
	}
	return fields
}

// Copy returns a model whose Arrays can be set without changing m's.
func (m *Model) Copy() *Model {
	c := *m
	c.Network, c.Regression, c.Codes = copyOf(m.Network), copyOf(m.Regression), slices.Clone(m.Codes)
	for k, code := range c.Codes {
		c.Codes[k].Regression = copyOf(code.Regression)
	}
	return &c
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

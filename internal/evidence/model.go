// Package evidence judges, for each turn of a conversation, whether it shows evidence of reasoning.
//
// A turn's log-odds are a sum of terms that can be shown to a reader:
//
//	baseline + meaning + wording + context
//
// Meaning comes from the turn's vector, through the DE-ELBO network and a linear term. Wording has
// a weight for each word and pair of words. Context describes the turn's length, the turn before
// it and its speaker's part in the conversation. Nothing depends on who the speakers are, or on
// any other conversation.
package evidence

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
)

// Version names the definition of the wording and context features. Stored models depend on every
// constant and hash behind them, so a change needs a new Version, with the old behaviour kept.
const Version = 1

// Conversation is T turns, in order.
type Conversation struct {
	// Speakers numbers each turn's speaker from 0. Only who is the same as whom matters.
	Speakers []int
	// Texts may be nil, or hold placeholders, where only vectors are known.
	Texts []string
	// Vectors is T x D, row by row.
	Vectors []float32
	// Labels holds each turn's class, or a negative number if it has none. Only Fit reads it.
	Labels []int
}

// Model is plain data, safe for concurrent use. It holds no text and no speakers.
type Model struct {
	Version int                    `json:"version"`
	Network *classifier.Classifier `json:"network"`
	// Regression is nil if the network judges alone, as published.
	Regression *Regression `json:"regression,omitempty"`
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
	if m.Version != Version {
		return fmt.Errorf("the evidence model has version %d, but this program reads version %d; update mechtrace", m.Version, Version)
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
	r := m.Regression
	if r == nil {
		return nil
	}
	for _, term := range []struct {
		name string
		Linear
		size int
	}{{"network", r.Network, 1}, {"vector", r.Vector, m.Network.Dim}, {"context", r.Context, contextWidth}} {
		if len(term.Weights) != term.size || len(term.Means) != term.size {
			return fmt.Errorf("the evidence model's %s term has %d weights and %d means, but needs %d of each",
				term.name, len(term.Weights), len(term.Means), term.size)
		}
		if !allInRange(term.Weights) || !allInRange(term.Means) {
			return fmt.Errorf("the evidence model's %s term holds a number that is out of range", term.name)
		}
	}
	if len(r.Wording) != wordingBuckets {
		return fmt.Errorf("the evidence model has %d wording weights, but needs %d", len(r.Wording), wordingBuckets)
	}
	if !allInRange(r.Wording) || !allInRange([]float64{r.Baseline, r.Threshold, r.WordingMean}) {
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

package engine

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas32"
)

// A Conversation is T turns among J members. Nothing in it is ever modified.
type Conversation struct {
	Members  int       // J
	Speakers []int32   // the speaker of each turn, in 0..J-1
	Vectors  []float32 // the embeddings, T x Dim
	Labels   []int8    // the human class of each turn, or -1; may be nil
	Feedback []int8    // the feedback class of each turn; may be nil under NoFeedback
	// Soft is each turn's probability of showing reasoning, by any calibrated classifier.
	// Under SoftFeedback the model needs only this and Speakers.
	Soft []float64
}

// A Source gives a corpus in shards. A single shard stays loaded for a whole
// fit; several are loaded and freed in turn in every round that needs the vectors.
type Source interface {
	Shards() int
	// Shard returns the same conversations whenever it is given the same i.
	// They need stay valid only until the next call.
	Shard(ctx context.Context, i int) ([]Conversation, error)
}

// InMemory returns a source with one shard.
func InMemory(conversations []Conversation) Source { return memory(conversations) }

type memory []Conversation

func (m memory) Shards() int { return 1 }

func (m memory) Shard(context.Context, int) ([]Conversation, error) { return m, nil }

func (c *Conversation) label(t int) int8 {
	if c.Labels == nil {
		return -1
	}
	return c.Labels[t]
}

func (c *Conversation) vector(t, dim int) []float32 { return c.Vectors[t*dim : (t+1)*dim] }

// maxNorm keeps sums of squares far from float32's largest number.
const maxNorm = 1e12

func (c *Conversation) validate(s *Structure) error {
	turns := len(c.Speakers)
	switch {
	case turns == 0:
		return fmt.Errorf("it has no turns")
	case s.SoftFeedback:
		return c.validateSoft()
	case len(c.Vectors) != turns*s.Dim:
		return fmt.Errorf("%d turns of %d dimensions need %d numbers, not %d", turns, s.Dim, turns*s.Dim, len(c.Vectors))
	case c.Labels != nil && len(c.Labels) != turns:
		return fmt.Errorf("it has %d turns but %d labels", turns, len(c.Labels))
	case !s.NoFeedback && len(c.Feedback) != turns:
		return fmt.Errorf("it has %d turns but %d feedback classes", turns, len(c.Feedback))
	}
	for t, speaker := range c.Speakers {
		x := blas32.Vector{N: s.Dim, Inc: 1, Data: c.vector(t, s.Dim)}
		switch square := float64(blas32.Dot(x, x)); {
		case speaker < 0 || int(speaker) >= c.Members:
			return fmt.Errorf("turn %d: speaker %d is not one of the %d members", t+1, speaker, c.Members)
		case c.label(t) < -1 || int(c.label(t)) >= s.Classes:
			return fmt.Errorf("turn %d: label %d is not one of the %d classes", t+1, c.label(t), s.Classes)
		case !s.NoFeedback && (c.Feedback[t] < 0 || int(c.Feedback[t]) >= s.Classes):
			return fmt.Errorf("turn %d: feedback %d is not one of the %d classes", t+1, c.Feedback[t], s.Classes)
		case math.IsNaN(square) || square > maxNorm*maxNorm:
			return fmt.Errorf("turn %d: its vector is NaN, infinite or huge; give vectors of about unit length", t+1)
		}
	}
	return nil
}

func (c *Conversation) validateSoft() error {
	if len(c.Soft) != len(c.Speakers) {
		return fmt.Errorf("it has %d turns but %d probabilities", len(c.Speakers), len(c.Soft))
	}
	for t, speaker := range c.Speakers {
		switch {
		case speaker < 0 || int(speaker) >= c.Members:
			return fmt.Errorf("turn %d: speaker %d is not one of the %d members", t+1, speaker, c.Members)
		case !(c.Soft[t] >= 0 && c.Soft[t] <= 1):
			return fmt.Errorf("turn %d: its probability is %v, which is not from 0 to 1", t+1, c.Soft[t])
		}
	}
	return nil
}

// validateAll numbers the conversations from before + 1 in its errors.
func validateAll(conversations []Conversation, s *Structure, before int) error {
	for i := range conversations {
		if err := conversations[i].validate(s); err != nil {
			return fmt.Errorf("conversation %d: %w", before+i+1, err)
		}
	}
	return nil
}

package judge

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/transcript"
)

// unexplained is the rest of a judge that learned nothing.
type unexplained struct{}

func (unexplained) Explain(*Conversation, int, int) (*Explanation, error) { return nil, nil }
func (unexplained) Close() error                                          { return nil }

// None says nothing of any turn.
type None struct{ unexplained }

// Score implements Judge.
func (None) Score(_ context.Context, conversations []*Conversation) ([]Prediction, error) {
	return make([]Prediction, len(conversations)), nil
}

// Labels steers by people's labels, and predicts nothing.
type Labels struct{ unexplained }

// Score implements Judge.
func (Labels) Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error) {
	return scoreEach(ctx, conversations, func(c *Conversation) (Prediction, error) {
		return Prediction{Feedback: Feedback{Class: c.Labels}}, nil
	})
}

// Given takes each turn's probability from a program's own classifier. Its conversations must come from From.
type Given struct {
	unexplained
	Probabilities func(transcript.Conversation) ([]float64, error)
}

// Score implements Judge.
func (g Given) Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error) {
	return scoreEach(ctx, conversations, func(c *Conversation) (Prediction, error) {
		given, err := g.Probabilities(*c.source)
		if err != nil {
			return Prediction{}, err
		}
		if len(given) != len(c.Speakers) {
			return Prediction{}, fmt.Errorf("the feedback has %d probabilities for %d turns", len(given), len(c.Speakers))
		}
		given = slices.Clone(given)
		for turn, p := range given {
			if c.isTeacher(turn) {
				given[turn] = 0
			} else if !(p >= 0 && p <= 1) {
				return Prediction{}, fmt.Errorf("the feedback gives turn %d the probability %v", turn+1, p)
			}
		}
		return Prediction{Evidence: given, Feedback: Feedback{Evidence: given}}, nil
	})
}

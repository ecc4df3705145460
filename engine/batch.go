package engine

import (
	"context"
	"slices"
)

// A Batch is a set of loaded conversations, used by one goroutine at a time. Its per-turn slices hold the
// conversations one after another.
//
// It keeps each turn's evidence, q(s) and marginals where it computes, so that a round moves only parameters
// and sums. It starts with no evidence and a uniform q(s).
type Batch interface {
	// Prepare says what is to come, so that the batch may get ready in the background.
	Prepare(Plan)
	// Store replaces what the batch keeps with the slices that are not nil, and Fetch fills them.
	Store(ctx context.Context, from PerTurn) error
	Fetch(ctx context.Context, into PerTurn) error
	// Observe sets each turn's evidence to the form's value at its features.
	Observe(ctx context.Context, f Form) error
	// Update is one sweep: it updates the members' chains given q(s), and then the group's chain.
	Update(ctx context.Context, p *Transitions) (*Tally, error)
	// Moments sums the turns' features under one weight, at least 0, for each turn.
	Moments(ctx context.Context, weights []float64) (*Moments, error)
	// SpeakerMoments sums the features of the turns t >= 1, each weighted by the last
	// update's probability that its speaker is in the given state, T0 or T1.
	SpeakerMoments(ctx context.Context, state int) (*Moments, error)
	// Posteriors runs the given number of sweeps from a uniform q(s). It may overwrite the q(s) that is kept.
	Posteriors(ctx context.Context, p *Transitions, sweeps int) ([]Posterior, error)
	// Close frees the batch's memory.
	Close() error
}

// A Plan is what a batch is loaded for.
type Plan struct {
	Classes int
	Coupled bool // as in Transitions
	Fitting bool // and not applying a model
	Given   bool // the evidence is stored, and the turns have no features
}

// PerTurn holds a number for each turn of a batch.
type PerTurn struct {
	Evidence []float64 // its log emission in T1 less that in T0; a first turn's is ignored
	Group    []float64 // q(s_t = 1)
}

// A Tally is what an update sums over the turns.
type Tally struct {
	Counts
	// Reasoning is the sum of q(the speaker of t is in T1 at t), over t >= 1.
	Reasoning float64
	// Member and Group are over the labelled turns t that have a next. x is the label,
	// and y is q(the speaker of t is in S1 at t+1) or q(s_t+1 = 1).
	Member, Group Correlation
}

// load readies conversations on any engine. It hides feedback that the model ignores, since that was never validated.
func load(ctx context.Context, e Engine, s *Structure, frame Frame, conversations []Conversation, fitting bool) (Batch, error) {
	if s.NoFeedback {
		conversations = slices.Clone(conversations)
		for i := range conversations {
			conversations[i].Feedback = nil
		}
	}
	batch, err := e.Load(ctx, frame, conversations)
	if err != nil {
		return nil, err
	}
	plan := Plan{Classes: s.Classes, Coupled: s.coupled(), Fitting: fitting, Given: s.SoftFeedback}
	if s.SoftFeedback {
		plan.Classes = softClasses
	}
	batch.Prepare(plan)
	return batch, nil
}

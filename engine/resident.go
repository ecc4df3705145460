package engine

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Resident is a Batch that keeps each turn's evidence, q(s) and marginals where it computes,
// so that a round moves only parameters and sums. It is optional: [Fit] and [Apply] keep them
// on the host for a batch that is not one.
//
// It starts with no evidence and a uniform q(s). Evaluate, Sweep and Infer may overwrite what it keeps.
type Resident interface {
	Batch
	// Prepare says what is to come, so that the batch may get ready in the background.
	Prepare(Plan)
	// Store replaces what the batch keeps with the slices that are not nil, and Fetch fills them.
	Store(ctx context.Context, from PerTurn) error
	Fetch(ctx context.Context, into PerTurn) error
	// Observe sets each turn's evidence to the form's value at its features.
	Observe(ctx context.Context, f Form) error
	// Update is Sweep on what the batch keeps.
	Update(ctx context.Context, p *Transitions) (*Tally, error)
	// SpeakerMoments sums the features of the turns t >= 1, each weighted by the last
	// update's probability that its speaker is in the given state, T0 or T1.
	SpeakerMoments(ctx context.Context, state int) (*Moments, error)
	// Posteriors is Infer on the evidence that the batch keeps.
	Posteriors(ctx context.Context, p *Transitions, sweeps int) ([]Posterior, error)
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
	Evidence []float64
	Group    []float64 // q(s_t = 1)
}

// A Tally is what an update sums over the turns.
type Tally struct {
	Counts
	// Reasoning is the sum of Marginals.Speaker.
	Reasoning float64
	// Member and Group hold the sums of 1, x, y, xx, yy and xy over the labelled turns that have a next.
	// x is the label, and y the next turn's Marginals.Previous or Marginals.Group.
	Member, Group [6]float64
}

// load readies conversations on any engine. It hides feedback that the model ignores, since that was never validated.
func load(ctx context.Context, e Engine, s *Structure, frame Frame, conversations []Conversation, fitting bool) (Resident, error) {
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
	resident, ok := batch.(Resident)
	if !ok {
		resident = &hosted{Batch: batch, conversations: conversations}
	}
	plan := Plan{Classes: s.Classes, Coupled: s.coupled(), Fitting: fitting, Given: s.SoftFeedback}
	if s.SoftFeedback {
		plan.Classes = softClasses
	}
	resident.Prepare(plan)
	return resident, nil
}

// hosted makes a Resident of any batch.
type hosted struct {
	Batch
	conversations []Conversation
	evidence      []float64
	marginals     Marginals
}

func (h *hosted) Prepare(plan Plan) {
	turns := countTurns(h.conversations)
	h.evidence = make([]float64, turns)
	if plan.Fitting {
		h.marginals = Marginals{Group: slices.Repeat([]float64{0.5}, turns), Speaker: make([]float64, turns), Previous: make([]float64, turns)}
	}
}

func (h *hosted) Store(_ context.Context, from PerTurn) error {
	copy(h.evidence, from.Evidence)
	copy(h.marginals.Group, from.Group)
	return nil
}

func (h *hosted) Fetch(_ context.Context, into PerTurn) error {
	copy(into.Evidence, h.evidence)
	copy(into.Group, h.marginals.Group)
	return nil
}

func (h *hosted) Observe(ctx context.Context, f Form) error { return h.Evaluate(ctx, f, h.evidence) }

func (h *hosted) Update(ctx context.Context, p *Transitions) (*Tally, error) {
	m := h.marginals
	counts, err := h.Sweep(ctx, p, h.evidence, m)
	if err != nil {
		return nil, err
	}
	var member, group correlation
	next := 1
	for _, conv := range h.conversations {
		for t := range len(conv.Labels) - 1 {
			if y := conv.Labels[t]; y >= 0 {
				member.observe(float64(y), m.Previous[next+t])
				group.observe(float64(y), m.Group[next+t])
			}
		}
		next += len(conv.Speakers)
	}
	return &Tally{Counts: *counts, Reasoning: floats.Sum(m.Speaker), Member: member, Group: group}, nil
}

func (h *hosted) SpeakerMoments(ctx context.Context, state int) (*Moments, error) {
	weights := h.marginals.Speaker
	if state == T0 {
		weights = slices.Clone(weights)
		rest := weights
		for _, conv := range h.conversations {
			for t := 1; t < len(conv.Speakers); t++ {
				rest[t] = max(0, 1-rest[t])
			}
			rest = rest[len(conv.Speakers):]
		}
	}
	return h.Moments(ctx, weights)
}

func (h *hosted) Posteriors(ctx context.Context, p *Transitions, sweeps int) ([]Posterior, error) {
	return h.Infer(ctx, p, h.evidence, sweeps)
}

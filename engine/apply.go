package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// A Posterior is what a model infers about one conversation.
type Posterior struct {
	// Group[t] is q(s_t = 1). It is nil under NoSystem.
	Group []float64
	// Reasoning[t*J+j] is the probability that member j is reasoning at turn t:
	// in T1 if j speaks then, and in S1 otherwise. T0 or S0 has the rest.
	Reasoning []float64
}

// sweeps is how many a model is applied with.
func (p *Params) sweeps() int {
	if !p.coupled() {
		return 1 // q(s) cannot move
	}
	return 20
}

// Apply infers the states of each conversation, independently of the others.
// Labels play no part.
func Apply(ctx context.Context, e Engine, p *Params, conversations []Conversation) (posteriors []Posterior, err error) {
	form, frame, err := p.prepare(conversations)
	if err != nil || len(conversations) == 0 {
		return nil, err
	}
	loaded, evidence := conversations, []float64(nil)
	if p.SoftFeedback {
		loaded, evidence, _ = p.Soft.layOut(conversations)
	}
	batch, err := load(ctx, e, &p.Structure, frame, loaded, false)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	if p.SoftFeedback {
		err = batch.Store(ctx, PerTurn{Evidence: evidence})
	} else {
		err = batch.Observe(ctx, form)
	}
	if err != nil {
		return nil, err
	}
	if posteriors, err = batch.Posteriors(ctx, p.transitions(), p.sweeps()); err != nil {
		return nil, err
	}
	for i := range posteriors {
		q := &posteriors[i]
		if p.SoftFeedback {
			*q = withoutOpening(*q, &conversations[i])
		}
		if !clampProbabilities(q.Group) || !clampProbabilities(q.Reasoning) {
			return nil, fmt.Errorf("conversation %d: its densities overflow under this model; %s", i+1, scaleRemedy)
		}
		if p.NoSystem {
			q.Group = nil
		}
	}
	return posteriors, nil
}

// prepare validates its inputs, and returns the form that gives a turn's evidence.
func (p *Params) prepare(conversations []Conversation) (Form, Frame, error) {
	if err := p.validateShapes(); err != nil {
		return Form{}, Frame{}, err
	}
	if err := validateAll(conversations, &p.Structure, 0); err != nil {
		return Form{}, Frame{}, err
	}
	if p.SoftFeedback {
		return Form{}, noFeatures, nil
	}
	frame := p.ownFrame()
	densities, err := p.emissions(frame)
	if err != nil {
		return Form{}, Frame{}, err
	}
	return densities.evidence, frame, nil
}

// clampProbabilities undoes rounding above 1, and is false for anything worse.
func clampProbabilities(q []float64) bool {
	for i, v := range q {
		if !(v >= 0 && v < 1+1e-9) {
			return false
		}
		q[i] = min(v, 1)
	}
	return true
}

// An Explanation gives the terms through which one turn moves the states. Each
// is in log odds, and is positive when it favours reasoning.
//
// Under soft feedback a turn moves its own states, and so the next. Emission and Member are then its log
// likelihood ratio, and Group what that says of the group if the speaker was not reasoning before.
type Explanation struct {
	// Emission is the turn's log density under T1 less that under T0; 0 for a first turn.
	Emission float64
	// Group is the push of the turn's feedback class on the next group state:
	// Lambda[1, c] - Lambda[0, c].
	Group float64
	// Member[l] is its push on the speaker's next state, if silent then and the
	// group is in state l: Psi_l[S1, c] - Psi_l[S0, c].
	Member [2]float64
}

// Explain returns the terms of one turn, counted from 0.
func Explain(p *Params, c Conversation, turn int) (Explanation, error) {
	var out Explanation
	form, frame, err := p.prepare([]Conversation{c})
	if err != nil {
		return out, err
	}
	if turn < 0 || turn >= len(c.Speakers) {
		return out, fmt.Errorf("there is no turn %d in a conversation of %d turns", turn+1, len(c.Speakers))
	}
	if p.SoftFeedback {
		_, out.Emission = p.Soft.emission(c.Soft[turn])
		likelihood := func(l int) float64 { return 1 + p.Soft.Rate[l][0]*math.Expm1(out.Emission) }
		out.Group, out.Member = math.Log(likelihood(1)/likelihood(0)), [2]float64{out.Emission, out.Emission}
		return out, nil
	}
	if turn > 0 {
		out.Emission = form.at(frame, &c, turn)
	}
	if !p.NoFeedback {
		class := int(c.Feedback[turn])
		lambda := p.lambda(class)
		out.Group = lambda[1] - lambda[0]
		for l := range 2 {
			psi := p.psi(l, class)
			out.Member[l] = psi[S1] - psi[S0]
		}
	}
	return out, nil
}

package pipeline

import (
	"context"
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/transcript"
)

// inferStates gives the results their group's and members' probabilities.
func (a *Analyzer) inferStates(ctx context.Context, results []*Result) (err error) {
	var inputs []engine.Conversation
	var heard []*Result
	for _, r := range results {
		if input := r.forEngine(); input.Speakers != nil {
			inputs, heard = append(inputs, input), append(heard, r)
		}
	}
	var posteriors []engine.Posterior
	if a.options.Causal {
		posteriors, err = filter(ctx, a.model.content.Params, inputs)
	} else {
		posteriors, err = engine.Apply(ctx, a.engine, a.model.content.Params, inputs)
	}
	if err != nil {
		return err
	}
	for i, r := range heard {
		r.posterior = posteriors[i]
	}
	for _, r := range results {
		r.setStates(a.model.KnowsRoles())
	}
	return nil
}

func filter(ctx context.Context, p *engine.Params, conversations []engine.Conversation) (posteriors []engine.Posterior, err error) {
	f, err := engine.NewFilter(p)
	for i := 0; err == nil && i < len(conversations); i++ {
		var q engine.Posterior
		f.Reset()
		for t := range conversations[i].Speakers {
			if err := f.Step(conversations[i].Turn(t)); err != nil {
				return nil, err
			}
			if !p.NoSystem {
				q.Group = append(q.Group, f.Group())
			}
			for member := range conversations[i].Members {
				q.Reasoning = append(q.Reasoning, f.Reasoning(member))
			}
		}
		posteriors, err = append(posteriors, q), ctx.Err()
	}
	return posteriors, err
}

// forEngine returns the turns that the switching model sees.
func (r *Result) forEngine() engine.Conversation {
	if r.params.SoftFeedback {
		return studentsTurns(r.input)
	}
	return r.input
}

func (r *Result) setStates(knowsRoles bool) {
	turns, members := len(r.Conversation.Turns), len(r.Conversation.Speakers)
	r.Group, r.reasoning = r.posterior.Group, r.posterior.Reasoning
	switch {
	case r.reasoning == nil: // no student spoke
		if r.reasoning = make([]float64, turns*members); !r.params.NoSystem {
			r.Group = make([]float64, turns)
		}
	case r.params.SoftFeedback:
		latest := latestStudents(r.input.Soft)
		r.Group, r.reasoning = spreadOver(latest, r.Group, 1), spreadOver(latest, r.reasoning, members)
	case knowsRoles:
		for i := range r.reasoning {
			if r.Conversation.Members[i%members].Role != transcript.Student {
				r.reasoning[i] = 0
			}
		}
	}
	r.posterior.Reasoning = nil
}

// infer returns nil if no student spoke.
func (r *Result) infer() (*engine.Inference, error) {
	input, from := r.forEngine(), &r.posterior
	if input.Speakers == nil {
		return nil, nil
	}
	if r.causal {
		from = nil
	}
	return engine.Infer(r.params, input, from)
}

// ELBO returns each turn's share of the conversation's ELBO, as [engine.Inference.ELBO] defines it.
// A turn that the model takes as context has 0.
func (r *Result) ELBO() ([]float64, error) {
	all := make([]float64, len(r.Conversation.Turns))
	inference, err := r.infer()
	if inference == nil {
		return all, err
	}
	terms, err := inference.ELBO()
	for t := range all {
		if r.input.Soft == nil || r.input.Soft[t] != teachersTurn {
			all[t], terms = terms[0], terms[1:]
		}
	}
	return all, err
}

// MostLikely returns the most likely path of the group's and of each member's states, given the whole conversation.
func (r *Result) MostLikely() (engine.Paths, error) { return r.paths((*engine.Inference).MostLikely) }

// Sample draws such paths from the posterior.
func (r *Result) Sample(random *rand.Rand) (engine.Paths, error) {
	return r.paths(func(inference *engine.Inference) (engine.Paths, error) { return inference.Sample(random) })
}

func (r *Result) paths(pick func(*engine.Inference) (engine.Paths, error)) (paths engine.Paths, err error) {
	inference, err := r.infer()
	if inference != nil {
		paths, err = pick(inference)
	}
	if err != nil || !r.params.SoftFeedback {
		return paths, err
	}
	latest := latestStudents(r.input.Soft)
	all := engine.Paths{Group: spreadOver(latest, paths.Group, 1)}
	if inference == nil && !r.params.NoSystem {
		all.Group = make([]int, len(latest))
	}
	for member := range r.Conversation.Speakers {
		path := make([]int, len(latest))
		for t, n := range latest {
			if n >= 0 {
				path[t] = paths.Members[member][n] % 2
			}
			if r.Conversation.Turns[t].Speaker == member {
				path[t] += engine.T0
			}
		}
		all.Members = append(all.Members, path)
	}
	return all, nil
}

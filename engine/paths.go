package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/engine/chain"
	"github.com/mechtrace/mechtrace/engine/internal/meanfield"
)

// Paths gives the group and each member one state at each turn.
type Paths struct {
	// Group[t] is 0 or 1. It is nil if the model has no group chain, or no feedback.
	Group []int
	// Members[j][t] is S0, S1, T0 or T1.
	Members [][]int
}

// An Inference is the whole approximate posterior of one conversation: a Markov chain for the group and
// one for each member, of which a Posterior has only the marginals. It is not safe for concurrent use.
type Inference struct {
	sweeper   meanfield.Sweeper
	opening   int       // 1 if the sweeper has a turn before the first
	baselines []float64 // each turn's part of the ELBO that no state affects
}

// Infer is Apply for one conversation, on the host. If from is what Apply gave, it needs one sweep and not twenty.
func Infer(p *Params, c Conversation, from *Posterior) (*Inference, error) {
	if err := errors.Join(p.validateShapes(), c.validate(&p.Structure)); err != nil {
		return nil, err
	}
	in := &Inference{baselines: make([]float64, len(c.Speakers))}
	evidence, err := in.observe(p, &c)
	if err != nil {
		return nil, err
	}
	group, sweeps := slices.Repeat([]float64{0.5}, len(c.Speakers)), p.sweeps()
	if from != nil && len(from.Group) == len(in.baselines) {
		copy(group[in.opening:], from.Group)
		sweeps = 1
	}
	in.sweeper.Start(meanfield.Model(*p.transitions()), meanfield.Talk{Members: c.Members, Speakers: c.Speakers, Feedback: c.Feedback, Evidence: evidence})
	for range sweeps {
		if bound := in.sweeper.Sweep(group, nil); math.IsNaN(bound) {
			return nil, errors.New("the conversation's densities overflow under this model; " + scaleRemedy)
		}
	}
	return in, nil
}

// observe lays c out for the sweeper, and returns its turns' evidence.
func (in *Inference) observe(p *Params, c *Conversation) ([]float64, error) {
	if p.SoftFeedback {
		for t, probability := range c.Soft {
			in.baselines[t], _ = p.Soft.emission(probability)
		}
		opened, evidence, _ := p.Soft.layOut([]Conversation{*c})
		*c, in.opening = opened[0], 1
		return evidence, nil
	}
	frame := p.ownFrame()
	densities, err := p.emissions(frame)
	if err != nil {
		return nil, err
	}
	if p.NoFeedback {
		c.Feedback = nil
	}
	evidence := make([]float64, len(c.Speakers))
	in.baselines[0] = c.opening(p.Dim)
	for t := 1; t < len(evidence); t++ {
		in.baselines[t], evidence[t] = densities.baseline.at(frame, c, t), densities.evidence.at(frame, c, t)
	}
	return evidence, nil
}

// ELBO returns each turn's share of the conversation's ELBO: what it adds to the chains' log likelihoods, given the turns before it.
// Under soft feedback, 0 is what turns that are independent at the base rate would score.
func (in *Inference) ELBO() ([]float64, error) {
	terms, err := in.sweeper.BoundByTurn()
	for t, baseline := range in.baselines {
		terms[in.opening+t] += baseline
	}
	return terms[in.opening:], err
}

// MostLikely returns the Viterbi path of each chain.
func (in *Inference) MostLikely() (Paths, error) {
	return in.paths(func(c chain.Chain) ([]int, error) {
		path, _, err := c.Viterbi()
		return path, err
	})
}

// Sample draws a path from each chain.
func (in *Inference) Sample(random *rand.Rand) (Paths, error) {
	return in.paths(func(c chain.Chain) ([]int, error) { return c.Sample(random) })
}

func (in *Inference) paths(pick func(chain.Chain) ([]int, error)) (paths Paths, err error) {
	err = in.sweeper.EachChain(func(member int, c chain.Chain) error {
		path, err := pick(c)
		if err != nil {
			return err
		}
		for t, speaker := range in.sweeper.Speakers {
			if int(speaker) == member {
				path[t] += T0
			}
		}
		if member < 0 {
			paths.Group = path[in.opening:]
		} else {
			paths.Members = append(paths.Members, path[in.opening:])
		}
		return nil
	})
	return paths, err
}

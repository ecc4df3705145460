package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// noFeatures is the frame of a batch whose evidence is given.
var noFeatures = Frame{Centre: []float32{0}}

// fitSoft is Fit under soft feedback. It needs a few numbers for each turn, so it reads the source once.
func (f *fitter) fitSoft(ctx context.Context) (*Fitted, error) {
	if f.KMeans {
		return nil, errors.New("k-means starts Gaussians, which a model of soft feedback does not have")
	}
	prior, start, err := f.surveySoft(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.restore(); err != nil {
		return nil, err
	}
	state, coupled := &f.state, f.structure.coupled()
	if state.Round == 0 {
		state.Next, state.Group = &Params{Structure: *f.structure, Soft: start}, slices.Repeat([]float64{0.5}, f.turns)
	}
	for state.Round <= f.Rounds {
		swept := state.Next
		st := &statistics{counts: NewCounts(softClasses)}
		if err := f.sweep(ctx, st, swept.transitions(), nil, state.Group, pass{snapshot: f.AfterRound != nil}); err != nil {
			return nil, err
		}
		next := &Params{Structure: swept.Structure, Soft: prior.maximise(*swept.Soft, st.counts, coupled)}
		st.elbo = st.counts.Bound + f.openings + prior.logDensity(swept.Soft, coupled)
		if err := f.endRound(st, swept, next); err != nil {
			return nil, err
		}
	}
	return &state.Run, state.Run.Params.Validate()
}

// surveySoft validates the data, lays it out in shards, and returns the prior and the first parameters.
func (f *fitter) surveySoft(ctx context.Context) (*softPrior, *SoftParams, error) {
	given, seen := make([][]Conversation, f.source.Shards()), 0
	var sum, turns float64
	for i := range given {
		conversations, err := f.source.Shard(ctx, i)
		if err != nil {
			return nil, nil, err
		}
		if err := validateAll(conversations, f.structure, seen); err != nil {
			return nil, nil, err
		}
		for _, c := range conversations {
			given[i] = append(given[i], Conversation{Members: c.Members, Speakers: slices.Clone(c.Speakers), Soft: slices.Clone(c.Soft)})
			for _, probability := range c.Soft {
				sum, turns = sum+bounded(probability), turns+1
			}
		}
		seen += len(conversations)
	}
	if err := (&sums{scalars: []*float64{&sum, &turns}}).reduce(f.sum); err != nil {
		return nil, nil, err
	}
	if turns == 0 {
		return nil, nil, errors.New("there is no student's turn to train on; check the roles")
	}
	coupled := f.structure.coupled()
	prior := newSoftPrior(sum/turns, cmp.Or(f.Stickiness, DefaultStickiness), turns, coupled)
	start := prior.maximise(SoftParams{Base: sum / turns, Strength: cmp.Or(f.Strength, 1)}, NewCounts(softClasses), coupled)
	for i := range given {
		opened, evidence, baseline := start.layOut(given[i])
		f.shards = append(f.shards, &shard{first: f.turns, turns: len(evidence), evidence: evidence, bare: opened, conversations: opened})
		f.turns, f.openings, given[i] = f.turns+len(evidence), f.openings+baseline, nil
	}
	f.frame = noFeatures
	return &prior, start, (&sums{scalars: []*float64{&f.openings}}).reduce(f.sum)
}

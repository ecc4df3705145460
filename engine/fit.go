package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// DefaultRounds is the published number of rounds after round 0.
const DefaultRounds = 15

// Options controls a fit. The zero value runs round 0 alone, from the informed start.
type Options struct {
	// Rounds is the number of rounds after round 0.
	Rounds int
	// KeepLast keeps the parameters after the last M-step, not those of the best sweep.
	KeepLast bool
	// KMeans starts from clusters of the vectors, drawn with Seed, in place of the labels.
	KMeans bool
	Seed   uint64
	// Shrink, from 0 to 1, moves both covariances that share of the way to their weighted pool.
	Shrink float64
	// Anchor, from 0 to 100, is the strength of a prior that keeps each row of Pi and P near zero.
	Anchor float64
	// Hold keeps the Gaussians as the labels gave them, and learns only Pi and P. KMeans ignores it.
	Hold bool

	// Under soft feedback, a fit keeps its last round and has no use for KeepLast, Shrink, Anchor or Hold.
	// Strength, above 0 and at most 10, multiplies each turn's log likelihood; 0 means 1.
	Strength float64
	// Stickiness, above 0 and at most 100, is how many times the data the prior on the group's staying put is worth; 0 means DefaultStickiness.
	Stickiness float64

	Warn     func(string)
	Progress func(done, total int) // in rounds

	// Sum replaces each value with its sum over all ranks, the same on each. It is
	// nil for a lone process. Every rank makes the same calls, even one with no data.
	Sum func([]float64) error
	// AfterRound is called after each round; an error ends the fit. The snapshot
	// must not be modified, and is valid only during the call.
	AfterRound func(*Snapshot) error
	// Resume goes on from a snapshot taken with the same data, shards and options.
	Resume *Snapshot
}

// Fitted is the result of a fit.
type Fitted struct {
	Params *Params `json:"params"`
	// ELBO and Score hold a value for each round's sweep, from round 0. Score is
	// the mean of pooled H(i) and the group correlation; it is nil without labels.
	// Under soft feedback, ELBO includes the log prior and Score is nil.
	ELBO  []float64 `json:"elbo"`
	Score []float64 `json:"score,omitempty"`
	// KeptRound is the round whose sweep ran with Params, or the last round if
	// they are those after its M-step.
	KeptRound int `json:"kept_round"`
}

// A Snapshot is a fit between two rounds. All but Group is the same on every
// rank, and encoding/json restores it exactly.
type Snapshot struct {
	Start int     `json:"start"` // which of the starts is running; k-means has ten
	Round int     `json:"round"` // the rounds it has finished
	Next  *Params `json:"next"`  // what its next sweep runs with
	// Run is its result so far, and Best that of the best finished start. Starts
	// are compared by merit: the kept round's H(i), or its ELBO without labels.
	Run       Fitted  `json:"run"`
	RunMerit  float64 `json:"run_merit"`
	Best      *Fitted `json:"best,omitempty"`
	BestMerit float64 `json:"best_merit"`
	// Group is q(s_t = 1) for each of this rank's turns. Store it separately.
	Group []float64 `json:"-"`
}

// Fit trains a model by variational EM.
func Fit(ctx context.Context, e Engine, source Source, s Structure, o Options) (fitted *Fitted, err error) {
	if err := errors.Join(s.validate(), o.validate()); err != nil {
		return nil, err
	}
	f := &fitter{Options: o, corpus: corpus{engine: e, source: source, structure: &s, sum: o.Sum}, warned: map[string]bool{}}
	defer func() { err = errors.Join(err, f.close()) }()
	if s.SoftFeedback {
		return f.fitSoft(ctx)
	}
	// An engine may compile on its first ascent. A trial lets it do so while the host reads the data.
	var trial errgroup.Group
	trial.Go(func() error { return (&Params{Structure: s}).ascend(ctx, e, NewCounts(s.Classes), 0, 0) })
	defer func() { err = cmp.Or(err, trial.Wait()) }()
	if err := f.survey(ctx); err != nil {
		return nil, err
	}
	if err := f.restore(); err != nil {
		return nil, err
	}
	if f.labelled, err = f.split(ctx, byLabel); err != nil {
		return nil, err
	}
	for state := &f.state; state.Start < f.starts(); state.Start++ {
		if state.Round == 0 {
			if err := f.begin(ctx); errors.Is(err, errNoClusters) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		for state.Round <= o.Rounds {
			if err := f.round(ctx); err != nil {
				return nil, err
			}
		}
		if run := state.Run; state.Best == nil || state.RunMerit > state.BestMerit {
			state.Best, state.BestMerit = &run, state.RunMerit
		}
		state.Round = 0
	}
	if f.state.Best == nil {
		return nil, errNoClusters
	}
	// The last M-step's covariances have not been factorised yet.
	if err := f.state.Best.Params.Validate(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, scaleRemedy)
	}
	return f.state.Best, nil
}

func (o *Options) validate() error {
	if o.Rounds < 0 {
		return fmt.Errorf("the number of rounds cannot be negative, but is %d", o.Rounds)
	}
	if !(o.Shrink >= 0 && o.Shrink <= 1) {
		return fmt.Errorf("shrink must be from 0 to 1, not %v", o.Shrink)
	}
	if !(o.Anchor >= 0 && o.Anchor <= 100) {
		return fmt.Errorf("anchor must be from 0 to 100, not %v", o.Anchor)
	}
	if !(o.Strength >= 0 && o.Strength <= maxStrength && o.Stickiness >= 0 && o.Stickiness <= 100) {
		return fmt.Errorf("strength must be from 0 to %d and stickiness from 0 to 100, not %v and %v", maxStrength, o.Strength, o.Stickiness)
	}
	return nil
}

type fitter struct {
	Options
	corpus
	state    Snapshot
	labelled [2]*Moments
	clusters clusters
	warned   map[string]bool
}

func (f *fitter) restore() error {
	r := f.Resume
	if r == nil {
		f.state.Group = make([]float64, f.turns)
		return nil
	}
	if !r.fits(f.structure) || r.Start >= f.starts() || r.Round > f.Rounds+1 || len(r.Group) != f.turns {
		return errors.New("the snapshot is damaged, or comes from other data or settings; start the fit afresh")
	}
	f.state = *r
	f.state.Group = slices.Clone(r.Group)
	f.state.Run.ELBO, f.state.Run.Score = slices.Clone(r.Run.ELBO), slices.Clone(r.Run.Score)
	return nil
}

// fits reports whether the snapshot is whole, and is of a model with this structure.
func (r *Snapshot) fits(s *Structure) bool {
	models := []*Params{r.Next, r.Run.Params}
	if r.Best != nil {
		models = append(models, r.Best.Params)
	}
	for _, p := range models {
		if p == nil || p.validateShapes() != nil || p.Dim != s.Dim || p.Classes != s.Classes ||
			p.KeepRows != s.KeepRows || p.NoSystem != s.NoSystem || p.NoFeedback != s.NoFeedback || p.SoftFeedback != s.SoftFeedback {
			return false
		}
	}
	run := &r.Run
	return r.Start >= 0 && len(run.ELBO) == r.Round && (len(run.Score) == 0 || len(run.Score) == r.Round) &&
		run.KeptRound >= 0 && run.KeptRound < r.Round && within(r.Group, 1+1e-9)
}

// round does one sweep and one M-step.
func (f *fitter) round(ctx context.Context) error {
	state := &f.state
	swept := state.Next
	hold := f.Hold && !f.KMeans
	// Keeping the best sweep makes no use of the last round's Gaussians.
	unused := state.Round == f.Rounds && !f.KeepLast && len(state.Run.Score) > 0
	refit := !hold && !unused
	st, err := f.expect(ctx, swept, state.Group, pass{hold: hold, refit: refit, snapshot: f.AfterRound != nil})
	if err != nil {
		return err
	}
	next := *swept
	if err := next.ascend(ctx, f.engine, st.counts, state.Round, f.Anchor); err != nil {
		return err
	}
	if refit {
		if err := f.fitEmissions(&next, [2]*Moments(st.moments)); err != nil {
			return err
		}
	}
	return f.endRound(st, swept, &next)
}

func (f *fitter) endRound(st *statistics, swept, next *Params) error {
	state := &f.state
	f.record(st, swept, next)
	state.Next = next
	state.Round++
	if f.Progress != nil {
		f.Progress(state.Start*(f.Rounds+1)+state.Round, f.starts()*(f.Rounds+1))
	}
	if f.AfterRound != nil {
		return f.AfterRound(state)
	}
	return nil
}

// record notes the round's figures, and keeps its parameters if they are the best yet.
func (f *fitter) record(st *statistics, swept, next *Params) {
	run, round := &f.state.Run, f.state.Round
	run.ELBO = append(run.ELBO, st.elbo)
	keep, merit := next, st.elbo
	if labelled := st.member[0] > 0; labelled {
		merit = st.member.r()
		run.Score = append(run.Score, (merit+st.group.r())/2)
		if !f.KeepLast {
			if round > 0 && run.Score[round] <= run.Score[run.KeptRound] {
				return
			}
			keep = swept
		}
	}
	run.Params, run.KeptRound, f.state.RunMerit = keep, round, merit
}

// fitEmissions is the M-step for the Gaussians. It replaces their slices, which
// earlier parameters share, and never writes to them.
func (f *fitter) fitEmissions(p *Params, moments [2]*Moments) error {
	both := true
	for k, g := range p.gaussians() {
		if moments[k].Weight < minWeight {
			f.warn(fmt.Sprintf("state T%d holds fewer than %d turns, so it keeps its earlier mean and covariance", k, minWeight))
			both = false
			continue
		}
		var ok bool
		if *g, ok = fitGaussian(moments[k], f.frame); !ok {
			return fmt.Errorf("the regression of state T%d on the previous turn is singular; %s", k, scaleRemedy)
		}
	}
	if both && f.Shrink > 0 {
		shrink(p.gaussians(), moments, f.Shrink)
	}
	return nil
}

// warn gives each message once.
func (f *fitter) warn(message string) {
	if f.Warn != nil && !f.warned[message] {
		f.warned[message] = true
		f.Warn(message)
	}
}

package judge

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// DefaultShare is the share of the labelled conversations that the network trains on.
const DefaultShare = 0.5

// Options controls Fit. The zero value is the default.
type Options struct {
	// Network is passed to classifier.Train. Its Seed also picks the network's conversations.
	Network classifier.Options
	// Share, above 0 and at most 1, replaces DefaultShare. The regression learns from every label
	// whatever it is, and weighs the network by how it does on the remaining conversations.
	Share float64
	// Alone leaves out the regression for evidence and ignores roles there, which gives the published classifier.
	Alone bool
	// Start, if it is not nil, is a model for the same classes and vectors, which the labels then revise.
	Start *Model
	// MadeUp is the share of the labels that are not of real talk.
	MadeUp float64
	// Codes are those to learn, without their regressions.
	Codes []Code
	// Examples, if it is not nil, has those of the evidence and then each code's.
	Examples []Examples
	// Thorough fits the regressions until rounding stops them, so that backends can be compared closely.
	Thorough bool
	// Progress counts the batches of codes.
	Progress func(done, total int)
}

func (o Options) examples(code int) Examples {
	if o.Examples == nil {
		return Examples{}
	}
	return o.Examples[code+1]
}

// madeUpShift, in log-odds, allows for made-up talk holding about three times the reasoning of real lessons.
const madeUpShift = -0.8

// revisingFreedom holds back the terms that a few labels fit by chance, where there is a trained model to lose.
const revisingFreedom = 0.2

// Fitted is the result of Fit. Its methods work until the Corpus is closed.
type Fitted struct {
	Model *Model
	// Report describes the network's training.
	Report *classifier.Report

	corpus *Corpus
	// outOfFold is for the regression for evidence, and then for each code's. Some have no trace.
	outOfFold []heldOut
	seen      []bool // by the network, for each conversation
}

// Fit is [Corpus.Fit] for conversations that one process has in memory.
func Fit(ctx context.Context, d *device.Device, conversations []Conversation, classes int, o Options) (*Fitted, error) {
	c, err := NewCorpus(parallel.Site{}, classes, o)
	turns := make([]int, len(conversations))
	for i := range conversations {
		turns[i] = len(conversations[i].Speakers)
	}
	for cuts := Parts(turns); err == nil && len(cuts) > 1; cuts = cuts[1:] {
		err = c.Add(cuts[0], conversations[cuts[0]:cuts[1]])
	}
	if err != nil {
		return nil, err
	}
	return c.Fit(ctx, d)
}

// Fit learns from the labelled turns; unlabelled ones count as context. The network and the regressions are trained on d.
// Every rank must call it, and gets the same model.
func (c *Corpus) Fit(ctx context.Context, d *device.Device) (*Fitted, error) {
	o := c.options
	share := cmp.Or(o.Share, DefaultShare)
	if !(share > 0 && share <= 1) {
		return nil, fmt.Errorf("the classifier's share of the conversations is %v; it must be above 0 and at most 1", share)
	}
	d, err := device.OrFastest(d)
	if err != nil {
		return nil, err
	}
	counts, err := c.shareTallies()
	if err != nil {
		return nil, err
	}
	m := &Model{Version: Version, FromExamples: o.examples(Evidence).With != nil && o.Start == nil && !o.Alone}
	f := &Fitted{Model: m, corpus: c, seen: c.pickForNetwork(counts, share, o.Network.Seed)}
	batches, err := c.batches(d)
	if err != nil {
		return nil, err
	}
	m.Codes, f.outOfFold = c.codesFromExamples(), make([]heldOut, 1+len(o.Codes))
	ctx, cancel := context.WithCancel(ctx)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	defer cancel()
	var steps []func() error
	for _, batch := range batches {
		steps = append(steps, sync.OnceValue(func() error { return c.fitCodes(ctx, d, batch, m.Codes, f.outOfFold[1:]) }))
	}
	// The codes fill the gaps that the network's small steps and compiling leave. Ranks must keep to one order, and memory may be short.
	if c.Ranks().Size() == 1 && c.Folder == "" {
		ahead.Go(func() {
			for i := 0; i < len(steps) && steps[i]() == nil; i++ {
			}
		})
	}
	err = f.fitReasoning(ctx, d, counts)
	for i := 0; err == nil && i < len(steps); i++ {
		if err = steps[i](); err == nil && o.Progress != nil {
			o.Progress(i+1, len(steps))
		}
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// fitReasoning fits all but the codes.
func (f *Fitted) fitReasoning(ctx context.Context, d *device.Device, counts []int) (err error) {
	c, m := f.corpus, f.Model
	if counts[0] > 0 && sum(counts[1:]) > 0 {
		trained, err := c.trainNetwork(ctx, d, f.seen)
		if err != nil {
			return err
		}
		m.Network, f.Report = trained.Network, trained.Report
	}
	if c.options.Alone {
		return nil
	}
	if m.Regression, f.outOfFold[0], err = c.fitEvidence(ctx, d, m, f.seen, sum(counts)); err == nil {
		m.Levels, err = c.fitLevels(ctx, counts)
	}
	return err
}

func (c *Corpus) fitEvidence(ctx context.Context, d *device.Device, m *Model, seen []bool, labelled int) (*Regression, heldOut, error) {
	var trained *Regression
	if c.options.Start != nil {
		trained = c.options.Start.Regression
	}
	q := &question{beliefs: c.beliefs(trained, c.options.examples(Evidence), true), answer: func(s *sheet, turn int) float32 {
		return float32(min(max(c.label(s.Conversation, turn), unanswered), 1))
	}}
	if labelled == 0 {
		return q.beliefs[0].Regression, heldOut{}, nil
	}
	t, err := c.ask(ctx, d, flat, folds, q)
	if err == nil {
		err = t.traceFits(m)
	}
	if err != nil {
		return nil, heldOut{}, err
	}
	prior := priorBlend(c.freedom * (1 - c.options.MadeUp) * float64(labelled))
	if m.Network == nil {
		prior, seen = blend{regression: 1}, nil
	}
	r, held, err := q.learn(ctx, prior, seen)
	if err != nil {
		return nil, heldOut{}, err
	}
	shift := madeUpShift * c.options.MadeUp
	r.Baseline, r.Surroundings.Centre, held.blend.shift = r.Baseline+shift, r.Surroundings.Centre+shift, held.blend.shift+shift
	// Halfway, in log-odds, between "more likely than not" and "more likely than usual". The
	// first misses much of what is rare, and the second flags two turns for each true one.
	r.Threshold = q.threshold((logit(q.rate) + shift) / 2)
	return r, held, nil
}

// EachPrediction gives use that of each of this rank's conversations, without codes, several at a time. At a labelled turn
// it comes from a regression that did not see that label, so the switching model meets realistic mistakes.
func (f *Fitted) EachPrediction(use func(conversation int, p Prediction)) error {
	m, held := f.Model.ForFeedback(), f.outOfFold[0]
	return f.corpus.eachPart(func(i int, sheets []sheet) error {
		predictions := make([]Prediction, len(sheets))
		err := parallel.Try(len(sheets), func(n int) (err error) {
			if predictions[n], err = m.judge(&sheets[n]); err != nil {
				return &ConversationError{sheets[n].number, err}
			}
			return nil
		})
		if err == nil && held.trace != nil {
			err = held.withStrip(i, func(s *strip) {
				for n := range sheets {
					own := held.own(s, n)
					for turn, logOdds := range held.surroundings.revise(own, false) {
						if s.answers[s.starts[n]+turn] != unanswered {
							m.decide(&predictions[n], turn, own[turn], logOdds)
						}
					}
				}
			})
		}
		for n := 0; err == nil && n < len(sheets); n++ {
			use(sheets[n].number, predictions[n])
		}
		return err
	})
}

// Predictions lists what EachPrediction gives.
func (f *Fitted) Predictions() ([]Prediction, error) {
	all := make([]Prediction, len(f.seen))
	return all, f.EachPrediction(func(conversation int, p Prediction) { all[conversation] = p })
}

package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/transcript"
)

// Comparison is how far one device's fit lies from the reference's.
type Comparison struct {
	Device *device.Device
	// Seconds is the time of the fit, compiling included.
	Seconds float64
	// ELBO is the largest relative difference over the rounds. Parameters and Posteriors are the largest
	// absolute differences after the last round, and in applying the result to the same data.
	ELBO, Parameters, Posteriors float64
	// Judge is the largest difference in a turn's probability, of evidence or of a code, by a classifier that was trained on this device.
	// It is 0 for a model that has none.
	Judge float64
	// The tolerances follow from the device's precision. Tolerance is for Parameters and Posteriors.
	ELBOTolerance, Tolerance float64
}

// JudgeTolerance is for Comparison.Judge. It does not follow from the precision, since the regressions are always in float32.
const JudgeTolerance = 2e-3

// Agrees reports whether every difference is within its tolerance.
func (c Comparison) Agrees() bool {
	return c.ELBO <= c.ELBOTolerance && c.Parameters <= c.Tolerance && c.Posteriors <= c.Tolerance && c.Judge <= JudgeTolerance
}

// Compare trains the classifier and fits the switching model on each device, and compares each with those of the last, the reference.
// The vectors and the feedback are made once, on the first device, so that every fit gets the same.
// Each keeps its last round, and the regressions are fitted to the end, since rounding alone can decide where they would stop.
func Compare(ctx context.Context, devices []*device.Device, data Data, options TrainOptions) ([]Comparison, error) {
	if len(devices) == 0 || options.Checkpoint != "" || options.Peers != nil {
		return nil, errors.New("comparing needs a device, and takes no checkpoint and no peers")
	}
	options.Keep = KeepLast
	t := &trainer{TrainOptions: options, device: devices[0], data: data, comparing: true}
	defer t.close()
	structure, err := t.prepare(ctx)
	if err != nil {
		return nil, err
	}
	comparisons, fits := make([]Comparison, len(devices)), make([]*engine.Fitted, len(devices))
	for i, d := range devices {
		if d, err = device.OrFastest(d); err != nil {
			return nil, err
		}
		started := time.Now()
		if fits[i], err = t.fit(ctx, d, structure); err != nil {
			return nil, err
		}
		t.Warn = nil // the other fits would repeat them
		comparisons[i] = Comparison{Device: d, Seconds: time.Since(started).Seconds(), ELBOTolerance: 1e-6, Tolerance: 1e-6}
		if d.Precision() == device.F32 {
			comparisons[i].ELBOTolerance, comparisons[i].Tolerance = 1e-5, 2e-3
		}
	}
	reference := fits[len(fits)-1]
	for i, fit := range fits {
		for round, elbo := range reference.ELBO {
			comparisons[i].ELBO = max(comparisons[i].ELBO, math.Abs(fit.ELBO[round]-elbo)/max(math.Abs(elbo), 1))
		}
		comparisons[i].Parameters = largestDifference(flatten(fit.Params), flatten(reference.Params))
	}
	if err := t.compareJudges(ctx, comparisons); err != nil {
		return nil, err
	}
	return comparisons, comparePosteriors(ctx, t.corpus.source(structure), fits, comparisons)
}

// compareJudges leaves out a tuned encoder, which not every backend trains.
func (t *trainer) compareJudges(ctx context.Context, comparisons []Comparison) error {
	if t.model.Evidence == nil {
		return nil
	}
	l, models := t.lessons(), []*judge.Model{t.model.Evidence.Copy()}
	models[0].Tuned = nil
	for _, c := range comparisons[1:] {
		err := t.teach(ctx, c.Device, l, func(fitted *judge.Fitted) error {
			models = append(models, fitted.Model)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return t.eachBatch(ctx, l.numbers, l.cuts, func(_ int, _ []transcript.Conversation, inputs []judge.Conversation) error {
		for n := range inputs {
			var reference []float64
			for i, m := range slices.Backward(models) {
				p, err := m.Predict(&inputs[n])
				if err != nil {
					return err
				}
				all := slices.Clone(p.Evidence)
				for _, code := range p.Codes {
					all = append(all, slices.DeleteFunc(code.Probability, math.IsNaN)...) // where it does not apply
				}
				if reference == nil {
					reference = all
				}
				comparisons[i].Judge = max(comparisons[i].Judge, largestDifference(all, reference))
			}
		}
		return nil
	})
}

func comparePosteriors(ctx context.Context, source engine.Source, fits []*engine.Fitted, comparisons []Comparison) (err error) {
	engines := make([]engine.Engine, len(fits))
	for i := range engines {
		if engines[i], err = newEngine(comparisons[i].Device); err != nil {
			return err
		}
		defer engines[i].Close()
	}
	for shard := range source.Shards() {
		conversations, err := source.Shard(ctx, shard)
		if err != nil {
			return err
		}
		var reference []engine.Posterior
		for i, fit := range slices.Backward(fits) {
			posteriors, err := engine.Apply(ctx, engines[i], fit.Params, conversations)
			if err != nil {
				return err
			}
			if reference == nil {
				reference = posteriors
			}
			for j, p := range posteriors {
				comparisons[i].Posteriors = max(comparisons[i].Posteriors,
					largestDifference(p.Group, reference[j].Group), largestDifference(p.Reasoning, reference[j].Reasoning))
			}
		}
	}
	return nil
}

func flatten(p *engine.Params) []float64 {
	if s := p.Soft; s != nil {
		return slices.Concat([]float64{s.Start, s.Persist}, s.Stay[:], s.Rate[0][:], s.Rate[1][:])
	}
	values := slices.Concat(p.Pi[0][:], p.Pi[1][:], p.T0.Mu, p.T0.A, p.T0.Q, p.T1.Mu, p.T1.A, p.T1.Q)
	for _, half := range p.P {
		for _, row := range half {
			values = append(values, row[:]...)
		}
	}
	return values
}

// largestDifference is NaN if any value is, which fails every tolerance.
func largestDifference(a, b []float64) (largest float64) {
	if len(a) != len(b) {
		return math.NaN()
	}
	for i := range a {
		largest = max(largest, math.Abs(a[i]-b[i]))
	}
	return largest
}

package finetune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// The recipe. A stored Snapshot counts its steps by it.
const (
	stepCells = 1024 // tokens in a step: some 35 rows of classroom talk
	// Few examples get more epochs, since a network learns next to nothing in a few steps.
	usualEpochs, mostEpochs, leastSteps = 2, 8, 200
	warmUp                              = 0.1 // of the steps; the rate then falls to 0
	// The rate is MiniLM-L6's, and falls as an encoder's layers times its width grows.
	usualRate, usualSize, highestRate = 1.5e-4, 6 * 384, 3e-3
)

const (
	saveInterval = 2 * time.Minute
	timedSteps   = 4
)

// Options control Train. The zero value is the default, and any function may be nil.
type Options struct {
	Seed uint64
	// Epochs replaces the recipe's number.
	Epochs int
	// Estimate is told, after the first few steps, how long the rest will take.
	Estimate func(left time.Duration)
	Progress func(done, total int)
	// Save is given a snapshot every two minutes, after the last step, and when the context ends.
	Save func(*Snapshot) error
	// Resume is a snapshot of a run with the same examples and options. The run then gives the same model.
	Resume *Snapshot
}

// A Snapshot is a run after some steps.
type Snapshot struct {
	Done   int                  `json:"done"`
	Total  int                  `json:"total"`
	Arrays map[string][]float32 `json:"-"`
}

// stateNames go with the parts of a tuner's State.
var stateNames = []string{"weights/", "average/", "second_moment/", "first_moment/"}

// A run is the steps of all the epochs.
type run struct {
	Options
	base    *Base
	network trainable.Network
	pairs   []pair
	steps   []batch
	// weight is that of each example in a step's loss. It is the same however full the step is.
	weight float64
	done   int
}

// Train tunes the encoder on the examples, which must all have the same number of targets.
func (b *Base) Train(ctx context.Context, d *device.Device, examples []Example, o Options) (model *Model, err error) {
	r, err := b.newRun(ctx, examples, o)
	if err != nil {
		return nil, err
	}
	runner := graphs.NewRunner(d)
	defer runner.Close()
	err = graphs.Try(func() error {
		tuner, err := r.start(runner)
		if err != nil {
			return err
		}
		defer tuner.Close()
		if err := r.learn(ctx, tuner); err != nil {
			return err
		}
		model = &Model{Version, r.network.Head.Outputs(), name(map[string][]float32{}, "", tuner.Weights())}
		return nil
	})
	return model, err
}

func (b *Base) newRun(ctx context.Context, examples []Example, o Options) (*run, error) {
	if len(examples) == 0 || len(examples[0].Targets) == 0 ||
		slices.ContainsFunc(examples, func(e Example) bool { return len(e.Targets) != len(examples[0].Targets) }) {
		return nil, errors.New("fine-tuning needs examples, all with the same number of targets")
	}
	pairs, err := b.readAll(ctx, examples)
	if err != nil {
		return nil, err
	}
	r := &run{Options: o, base: b, network: b.network(len(examples[0].Targets)), pairs: pairs}
	random, epochs := rand.New(rand.NewPCG(o.Seed, 1)), 0
	for ; epochs < cmp.Or(o.Epochs, usualEpochs) || o.Epochs == 0 && epochs < mostEpochs && len(r.steps) < leastSteps; epochs++ {
		steps := plan(pairs, random.Perm(len(pairs)), stepCells)
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		r.steps = append(r.steps, steps...)
	}
	r.weight = float64(len(r.steps)) / float64(epochs*len(pairs))
	return r, nil
}

func (r *run) start(runner *graphs.Runner) (*trainable.Tuner, error) {
	if r.Resume == nil {
		weights, err := r.firstWeights()
		if err != nil {
			return nil, err
		}
		return trainable.NewTuner(runner, r.network, weights), nil
	}
	if r.done = r.Resume.Done; r.Resume.Total != len(r.steps) || r.done < 0 || r.done > len(r.steps) {
		return nil, fmt.Errorf("the saved fine-tuning is at step %d of %d, but this run has %d steps", r.done, r.Resume.Total, len(r.steps))
	}
	var state []trainable.Weights
	for _, prefix := range stateNames {
		part, err := find(r.Resume.Arrays, prefix, r.network)
		if err != nil {
			return nil, err
		}
		state = append(state, part)
	}
	return trainable.ResumeTuner(runner, r.network, state, r.done), nil
}

// firstWeights starts each head at its target's share of the examples.
func (r *run) firstWeights() (trainable.Weights, error) {
	body, err := r.base.pretrained()
	if err != nil {
		return nil, err
	}
	weights := r.network.Start(body, 0, rand.New(rand.NewPCG(r.Seed, 2)))
	bias := weights[len(weights)-1][1].Data
	for k := range bias {
		counts := [2]float64{0.5, 0.5}
		for _, p := range r.pairs {
			if target := p.targets[k]; target != Missing {
				counts[int(target)]++
			}
		}
		bias[k] = float32(math.Log(counts[1] / counts[0]))
	}
	return weights, nil
}

func (r *run) learn(ctx context.Context, tuner *trainable.Tuner) error {
	if err := tuner.Compile(shapesOf(r.steps)); err != nil {
		return err
	}
	first, lastSave := r.done, time.Now()
	var times []time.Duration
	for r.done < len(r.steps) {
		if err := ctx.Err(); err != nil {
			return cmp.Or(r.save(tuner), err) // callers take the context's error to mean that the steps were saved
		}
		started := time.Now()
		sheet, err := r.base.sheet(r.pairs, r.steps[r.done])
		if err != nil {
			return err
		}
		if loss := tuner.Step(sheet, r.rate(), r.weight); !finite(loss) {
			return fmt.Errorf("fine-tuning gave a loss that is not a number at step %d; get a fresh copy of the encoder, or choose another", r.done+1)
		}
		r.done, times = r.done+1, append(times, time.Since(started))
		if r.Estimate != nil && r.done == min(first+timedSteps, len(r.steps)) {
			slices.Sort(times)
			r.Estimate(times[(len(times)-1)/2] * time.Duration(len(r.steps)-r.done))
		}
		if r.Progress != nil {
			r.Progress(r.done, len(r.steps))
		}
		if time.Since(lastSave) >= saveInterval || r.done == len(r.steps) {
			if err := r.save(tuner); err != nil {
				return err
			}
			lastSave = time.Now()
		}
	}
	return nil
}

func (r *run) rate() float64 {
	config, along := r.base.model.BERT.Config, (float64(r.done)+0.5)/float64(len(r.steps))
	peak := min(usualRate*usualSize/float64(config.Layers*config.Hidden), highestRate)
	return peak * min(along/warmUp, (1-along)/(1-warmUp))
}

func (r *run) save(tuner *trainable.Tuner) error {
	if r.Save == nil {
		return nil
	}
	s := &Snapshot{r.done, len(r.steps), map[string][]float32{}}
	for i, part := range tuner.State() {
		name(s.Arrays, stateNames[i], part)
	}
	return r.Save(s)
}

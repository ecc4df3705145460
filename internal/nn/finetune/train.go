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
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

var saveInterval = 2 * time.Minute

const timedSteps = 4

// Options control Train. The zero value is the default, and any function may be nil.
type Options struct {
	Seed uint64
	// Epochs replaces the recipe's number.
	Epochs   int
	Products Products
	// Peers, if set, all call Train with the same examples and options, and all get the same model.
	// Each has its own Save and Resume.
	Peers cluster.Peers
	// Estimate is told, after the first few steps, how long the rest will take.
	Estimate func(left time.Duration, d Division)
	Progress func(done, total int)
	// Save is given a snapshot every two minutes and after the last step. A process that is alone also saves when the
	// context ends, but ranks save only as they meet.
	Save func(*Snapshot) error
	// Resume is a snapshot of a run with the same examples and options. The run then gives the same model.
	Resume *Snapshot
}

// A Snapshot is one rank's run after some steps.
type Snapshot struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	// Division is zero in a checkpoint of version 2, for one rank and the least cells.
	Division
	Arrays map[string][]float32 `json:"-"`
}

var stateNames = [...]string{
	trainable.Current: "weights/", trainable.Average: "average/", trainable.SecondMoment: "second_moment/", trainable.FirstMoment: "first_moment/",
}

// A run is the steps of all the epochs.
type run struct {
	Options
	Division
	trainable.Tuning
	base  *Base
	pairs []pair // whose ids are rows of Words
	steps []batch
	// Each rank counts to total. It takes every so many of the steps.
	done, total int
	tuner       trainable.Tuner
}

// Train tunes the encoder on the examples, which must all have the same number of targets.
func (b *Base) Train(ctx context.Context, d *device.Device, examples []Example, o Options) (model *Model, err error) {
	runner := graphs.NewRunner(d)
	defer runner.Close()
	r, err := b.newRun(ctx, examples, o)
	if err != nil {
		return nil, err
	}
	return r.train(ctx, d, runner)
}

func (r *run) train(ctx context.Context, d *device.Device, runner *graphs.Runner) (model *Model, err error) {
	err = graphs.Try(func() error {
		if r.learns() {
			r.tuner = r.newTuner(d, runner)
			defer r.tuner.Close()
			if err := r.start(); err != nil {
				return err
			}
		}
		if err := r.learn(ctx); err != nil {
			return err
		}
		average, err := r.mean(trainable.Average)
		if err != nil {
			return err
		}
		model = &Model{Version, r.Head.Outputs(), name(map[string][]float32{}, "", r.Split(average))}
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
	r := &run{Options: o, base: b, pairs: pairs}
	r.Network, r.Peers = b.network(len(examples[0].Targets)), cmp.Or[cluster.Peers](o.Peers, cluster.Alone{})
	if err := errors.Join(r.agreeOnStart(), r.readWords()); err != nil {
		return nil, err
	}
	r.MarkPace = markPace(r.Words.Data, r.peakRate())
	tokens := 0
	for _, p := range pairs {
		tokens += len(p.ids)
	}
	r.Division = divide(tokens*cmp.Or(o.Epochs, usualEpochs), r.Peers.Size())
	saved := r.Resume
	if saved != nil {
		r.done, r.Division = saved.Done, cmp.Or(saved.Division, Division{1, leastCells})
		if r.Ranks < 1 || r.Ranks > r.Peers.Size() || r.Cells < leastCells || r.Cells > mostCells {
			return nil, fmt.Errorf("the saved fine-tuning has steps of %d tokens on %d ranks, which a run on %d cannot take", r.Cells, r.Ranks, r.Peers.Size())
		}
	}
	if r.planSteps(); saved != nil && (saved.Total != r.total || r.done < 0 || r.done > r.total) {
		return nil, fmt.Errorf("the saved fine-tuning is at step %d of %d, but this run has %d steps", r.done, saved.Total, r.total)
	}
	return r, nil
}

// readWords makes a table of only the words that are used, which can be a small part of a model's.
func (r *run) readWords() error {
	var used []int32
	rows := make([]int32, r.base.model.BERT.Config.Vocabulary) // counting from 1
	for _, p := range r.pairs {
		for i, id := range p.ids {
			if rows[id] == 0 {
				used = append(used, id)
				rows[id] = int32(len(used))
			}
			p.ids[i] = rows[id] - 1
		}
	}
	r.Words = trainable.NewArray(len(used), r.Width())
	for row, id := range used {
		if err := r.base.model.BERT.Words.ReadAt(r.Words.Row(row), int(id)*r.Width()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) newTuner(d *device.Device, runner *graphs.Runner) trainable.Tuner {
	if set := kernelsFor(d); set != nil {
		return trainable.NewKernelTuner(set, r.Tuning, r.Products.halved(d))
	}
	return trainable.NewGraphTuner(runner, r.Tuning, r.Products.halved(d))
}

func (r *run) start() error {
	if r.Resume == nil {
		weights, err := r.firstWeights()
		if err != nil {
			return err
		}
		flat := weights.Flat()
		r.tuner.Write(trainable.Current, flat)
		r.tuner.Write(trainable.Average, flat)
		return r.tuner.Compile(shapesOf(r.steps))
	}
	for kind, prefix := range stateNames {
		part, err := find(r.Resume.Arrays, prefix, r.Network)
		if err != nil {
			return err
		}
		r.tuner.Write(trainable.Kind(kind), part.Flat())
	}
	return r.tuner.Compile(shapesOf(r.steps))
}

// firstWeights starts each head at its target's share of the examples.
func (r *run) firstWeights() (trainable.Weights, error) {
	body, err := r.base.pretrained()
	if err != nil {
		return nil, err
	}
	weights := r.Start(body, 0, rand.New(rand.NewPCG(r.Seed, 2)))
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

func (r *run) learn(ctx context.Context) error {
	first, lastSave, alone := r.done, time.Now(), r.Peers.Size() == 1
	var times []time.Duration
	for r.done < r.total {
		if err := ctx.Err(); err != nil && alone {
			return cmp.Or(r.save(), err) // callers take the context's error to mean that the steps were saved
		} else if err != nil {
			return err
		}
		started := time.Now()
		if err := r.step(); err != nil {
			return err
		}
		r.done, times = r.done+1, append(times, time.Since(started))
		if r.Estimate != nil && r.done == min(first+timedSteps, r.total) {
			slices.Sort(times)
			r.Estimate(times[(len(times)-1)/2]*time.Duration(r.total-r.done), r.Division)
		}
		if r.Progress != nil {
			r.Progress(r.done, r.total)
		}
		if !alone && r.done%stepsApart != 0 && r.done < r.total {
			continue
		}
		due, err := r.meet(time.Since(lastSave) >= saveInterval || r.done == r.total)
		if err == nil && due {
			err, lastSave = r.save(), time.Now()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) step() error {
	own := r.done*r.Ranks + r.Peers.Rank()
	if r.learns() && own < len(r.steps) && !finite(r.tuner.Step(r.sheet(r.steps[own]), r.rate(), r.done+1)) {
		return fmt.Errorf("fine-tuning gave a loss that is not a number at step %d; get a fresh copy of the encoder, or choose another", r.done+1)
	}
	return nil
}

// meet averages the ranks' weights, and says whether rank 0 finds that a snapshot is due.
func (r *run) meet(due bool) (bool, error) {
	if r.Ranks > 1 {
		mean, err := r.mean(trainable.Current)
		if err != nil {
			return false, err
		}
		if r.learns() {
			r.tuner.Write(trainable.Current, mean)
		}
	}
	return r.firstRankSays(due)
}

func (r *run) sheet(of batch) trainable.Sheet {
	s := trainable.Sheet{Rows: make([][]trainable.Text, len(of.rows)), Height: of.height, Columns: of.columns}
	for row, pairs := range of.rows {
		for _, i := range pairs {
			p := r.pairs[i]
			s.Rows[row] = append(s.Rows[row], trainable.Text{IDs: p.ids, Marks: p.marks, PooledFrom: p.turn, Targets: p.targets})
		}
	}
	return s
}

func (r *run) save() error {
	if r.Save == nil {
		return nil
	}
	s := &Snapshot{r.done, r.total, r.Division, map[string][]float32{}}
	for kind := 0; r.learns() && kind < len(stateNames); kind++ {
		name(s.Arrays, stateNames[kind], r.Split(r.tuner.Read(trainable.Kind(kind))))
	}
	return r.Save(s)
}

package finetune

import (
	"context"
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func set[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// openOneLayer halves the time of compiling.
func openOneLayer(t *testing.T) *Base {
	b := open(t)
	b.model.BERT.Config.Layers, b.model.BERT.Groups = 1, b.model.BERT.Groups[:2]
	return b
}

func same(a, b *Model) bool { return maps.EqualFunc(a.Weights, b.Weights, slices.Equal) }

// distance is that between two sets of arrays, as a share of the second's length.
func distance(got, want map[string][]float32) float64 {
	var apart, length float64
	for name, values := range want {
		for i, v := range values {
			apart, length = math.Hypot(apart, float64(got[name][i]-v)), math.Hypot(length, float64(v))
		}
	}
	return apart / length
}

func TestRanksComeFirstAndThenLargerSteps(t *testing.T) {
	for given, want := range map[[2]int]Division{
		{100, 1}: {1, 1024}, {2e6, 8}: {1, 1024}, {21e5, 1}: {1, 2048}, {21e5, 8}: {2, 1024},
		{1e7, 1}: {1, 8192}, {1e7, 4}: {4, 2048}, {2e9, 1}: {1, 16384}, {2e9, 64}: {64, 16384},
	} {
		if got := divide(given[0], given[1]); got != want {
			t.Errorf("%d tokens on %d ranks give %v, want %v", given[0], given[1], got, want)
		}
	}
}

func TestMarksKeepPaceWithTheWords(t *testing.T) {
	for name, c := range map[string]struct {
		size, want float32
		rate       float64
	}{"MiniLM": {0.056, 1, 1.5e-4}, "multilingual MiniLM": {0.021, 1, 7.5e-5}, "RoBERTa": {0.131, 9, 3.75e-5}} {
		if got := markPace([]float32{c.size, -c.size, c.size}, c.rate); got != c.want {
			t.Errorf("%s has a pace of %v, want %v", name, got, c.want)
		}
	}
}

func TestThePaceMovesTheMarksAndNothingElse(t *testing.T) {
	b := openOneLayer(t)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		firstStep := func(pace float32) (moved map[string][]float32) {
			r, runner := must(b.newRun(t.Context(), madeUp(20, 1), Options{Products: Float32})), graphs.NewRunner(d)
			defer runner.Close()
			r.MarkPace = pace
			r.tuner = r.newTuner(d, runner)
			defer r.tuner.Close()
			before := must(r.firstWeights()).Flat()
			r.tuner.Write(trainable.Current, slices.Clone(before))
			r.tuner.Step(r.sheet(r.steps[0]), 0.01, 1)
			after := r.tuner.Read(trainable.Current)
			trainable.AddScaled(after, -1, before)
			return name(map[string][]float32{}, "", r.Split(after))
		}
		got, want := firstStep(9), firstStep(1)
		trainable.AddScaled(want["embeddings/marks"], 8, slices.Clone(want["embeddings/marks"]))
		if off := distance(got, want); !(off < 1e-5) {
			t.Errorf("the step is off by %g", off)
		}
	})
}

func TestAStepOnAGPUDoesNotGrowWithTheData(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
	b, d := openOneLayer(t), devicetest.GPUGeometry(t, device.F32)
	step := func(examples int) graphs.Usage {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		runner := graphs.NewRunner(d)
		defer runner.Close()
		var after []graphs.Usage
		r := must(b.newRun(ctx, madeUp(examples, 1), Options{Epochs: 1, Progress: func(done, _ int) {
			if after = append(after, runner.Usage()); done == 2 {
				stop()
			}
		}}))
		if _, err := r.train(ctx, d, runner); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		was, is := after[0], after[1]
		return graphs.Usage{Compiles: is.Compiles - was.Compiles, Calls: is.Calls - was.Calls, BytesTo: is.BytesTo - was.BytesTo, BytesFrom: is.BytesFrom - was.BytesFrom}
	}
	set(t, &enoughSteps, 3) // so that both have steps of the largest size
	few, many := step(8_000), step(80_000)
	if few != many || few.Compiles > 0 || few.Calls > 5 || few.BytesTo > 25*mostCells || few.BytesFrom > 4 {
		t.Errorf("a step asks %+v of the device, and with ten times the data %+v", few, many)
	}
}

// A GPU takes a large step whole, and a processor in pieces.
func TestEveryBackendTakesTheSameLargeSteps(t *testing.T) {
	set(t, &enoughSteps, 3)
	b, examples := openOneLayer(t), halfKnown(1500)
	last := func(d *device.Device) (s *Snapshot) {
		must(b.Train(t.Context(), d, examples, Options{Products: Float32, Epochs: 2, Save: func(saved *Snapshot) error { s = saved; return nil }}))
		return s
	}
	cores := runtime.GOMAXPROCS(5)
	want := last(devicetest.CPU(t))
	runtime.GOMAXPROCS(cores)
	if want.Cells != 4*leastCells {
		t.Fatalf("a step has %d cells", want.Cells)
	}
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		got, tolerance := last(d), 1e-3
		if d.Name() == device.CPU {
			tolerance = 0 // on any number of cores
		}
		for _, prefix := range stateNames {
			part := maps.Clone(want.Arrays)
			maps.DeleteFunc(part, func(name string, _ []float32) bool { return !strings.HasPrefix(name, prefix) })
			if off := distance(got.Arrays, part); !(off <= tolerance) {
				t.Errorf("%s is off by %g", prefix, off)
			}
		}
	})
}

func TestHalvedProductsAreNearAndOnlyWhereTheyAreMeant(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
	b, cpu, d, examples := openOneLayer(t), devicetest.CPU(t), devicetest.GPUGeometry(t, device.F32), madeUp(100, 1)
	model := must(b.Train(t.Context(), cpu, examples, Options{}))
	off := distance(must(b.Gradients(t.Context(), d, model, examples, Halved)), must(b.Gradients(t.Context(), cpu, model, examples, Float32)))
	if !(off > 1e-4 && off < 2e-2) {
		t.Errorf("the gradient is off by %g of its length", off)
	}
	if where := (Options{}).Where(d); where != device.XLA {
		t.Errorf("by default it runs on %s", where)
	}
	off = distance(must(b.Gradients(t.Context(), cpu, model, examples, Fastest)), must(b.Gradients(t.Context(), cpu, model, examples, Float32)))
	if !(off < 1e-3) || (off > 0) != strings.Contains(Options{}.Where(cpu), "16-bit") {
		t.Errorf("on %s, the gradient is off by %g of its length", Options{}.Where(cpu), off)
	}
	if exact := must(device.Open(device.Options{Precision: device.F64})); Fastest.halved(exact) {
		t.Errorf("f64 runs on %s", Options{}.Where(exact))
	}
}

func TestRanksLearnTogetherAndResume(t *testing.T) {
	set(t, &enoughSteps, 450)
	set(t, &saveInterval, time.Duration(0))
	b, d, examples := open(t), devicetest.CPU(t), halfKnown(7000)
	var saved [3][]*Snapshot
	train := func(resume [3]*Snapshot) *Model {
		var models [3]*Model
		must(0, clustertest.Run(3, func(peers cluster.Peers) (err error) {
			rank := peers.Rank()
			models[rank], err = b.Train(t.Context(), d, examples, Options{Epochs: 20, Peers: peers, Resume: resume[rank], Save: func(s *Snapshot) error {
				saved[rank] = append(saved[rank], s)
				return nil
			}})
			return err
		}))
		if !same(models[0], models[1]) || !same(models[0], models[2]) {
			t.Error("the ranks have different models")
		}
		return models[0]
	}
	whole := train([3]*Snapshot{})
	wantLearned(t, b, whole)
	first, second := saved[0][2], saved[1][2]
	if first.Ranks != 2 || first.Done != 3*stepsApart || first.Total > 600 || len(saved[2][2].Arrays) > 0 {
		t.Fatalf("%d ranks learn, and met at step %d of %d", first.Ranks, first.Done, first.Total)
	}
	if !slices.Equal(first.Arrays["weights/layer0/up"], second.Arrays["weights/layer0/up"]) ||
		slices.Equal(first.Arrays["first_moment/layer0/up"], second.Arrays["first_moment/layer0/up"]) {
		t.Error("the ranks must meet with the same weights, from different steps")
	}
	if !same(train([3]*Snapshot{first, second, saved[2][2]}), whole) {
		t.Error("resuming gave another model")
	}
	if !same(train([3]*Snapshot{saved[0][1], second, nil}), train([3]*Snapshot{second, second, second})) {
		t.Error("ranks that were saved at different steps did not go on from the furthest")
	}
	if _, err := b.Train(t.Context(), d, examples, Options{Epochs: 20, Resume: first}); err == nil || !strings.Contains(err.Error(), "on 2 ranks") {
		t.Errorf("one process went on from two ranks' snapshot: %v", err)
	}
}

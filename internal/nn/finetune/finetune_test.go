package finetune

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const tinyBERT = "../trainable/testdata/tinybert"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T) *Base {
	b := must(Open(t.Context(), tinyBERT, hub.Options{}))
	t.Cleanup(func() { b.Close() })
	return b
}

func wantNear[T float32 | float64](t *testing.T, what string, got []T, want []float32) {
	t.Helper()
	if len(want) == 0 || !slices.EqualFunc(got, want, func(a T, b float32) bool { return math.Abs(float64(a)-float64(b)) <= 1e-5 }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// The reference is from benchmarks/finetune/finetune_peer.py, given tinyBERT and examples.json.
func TestAgainstPyTorch(t *testing.T) {
	var examples []Example
	if err := json.Unmarshal(must(os.ReadFile("testdata/examples.json")), &examples); err != nil {
		t.Fatal(err)
	}
	file := must(weights.Open("testdata/reference.safetensors"))
	defer file.Close()
	b, results := open(t), must(file.ReadUnder("results/"))
	model := &Model{Version, 3, must(file.ReadUnder("weights/"))}
	for name, got := range name(map[string][]float32{}, "", b.network(3).Start(must(b.pretrained()), 0, rand.New(rand.NewPCG(1, 1)))) {
		if name == "embeddings/marks" {
			wantNear(t, "the turn's first mark", got[:8], model.Weights[name][:8])
		} else if !strings.HasPrefix(name, "head/") {
			wantNear(t, name, got, model.Weights[name])
		}
	}
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		got := must(b.Gradients(t.Context(), d, model, examples, Float32))
		for name, want := range must(file.ReadUnder("gradients/")) {
			wantNear(t, "the gradient of "+name, got[name], want)
		}
		p := must(b.NewPredictor(t.Context(), d, model))
		defer p.Close()
		wantNear(t, "log-odds", slices.Concat(must(p.Predict(t.Context(), examples, nil))...), results["log_odds"])
		var shares []float64
		var pieces []string
		for _, s := range must(p.Saliency(examples[0], 2)) {
			shares, pieces = append(shares, s.LogOdds), append(pieces, examples[0].Text[s.Start:s.End])
		}
		wantNear(t, "saliency", shares, results["saliency"])
		if got := strings.Join(pieces, "|"); got != "so|the|water|fall|s|,|cool|ing|the|air" {
			t.Errorf("the tokens are %s", got)
		}
	})
}

// madeUp has a target for each thing that the network is shown: a word of the turn, one of the context, who spoke before.
func madeUp(n int, seed uint64) []Example {
	random, words := rand.New(rand.NewPCG(seed, 0)), strings.Fields("gas water heat air cold")
	text := func() string { return words[random.IntN(5)] + " " + words[random.IntN(5)] }
	examples := make([]Example, n)
	for i := range examples {
		e := Example{Previous: text(), Text: text(), After: Speaker(random.IntN(4))}
		for _, holds := range []bool{strings.Contains(e.Text, "heat"), strings.Contains(e.Previous, "cold"), e.After == Teacher} {
			e.Targets = append(e.Targets, map[bool]int8{true: 1}[holds])
		}
		examples[i] = e
	}
	return examples
}

// halfKnown leaves out half of the first target.
func halfKnown(n int) []Example {
	examples := madeUp(n, 1)
	for i := 0; i < n; i += 2 {
		examples[i].Targets[0] = Missing
	}
	return examples
}

func wantLearned(t *testing.T, b *Base, m *Model) {
	t.Helper()
	test, p := madeUp(200, 2), must(b.NewPredictor(t.Context(), devicetest.CPU(t), m))
	defer p.Close()
	var wrong [3]int
	for i, logOdds := range must(p.Predict(t.Context(), test, nil)) {
		for k, v := range logOdds {
			if (v > 0) != (test[i].Targets[k] == 1) {
				wrong[k]++
			}
		}
	}
	if slices.Max(wrong[:]) > 10 {
		t.Errorf("%v of %d are wrong", wrong, len(test))
	}
}

func TestLearnsFromTheTurnItsContextAndItsSpeakers(t *testing.T) {
	learn := func(t *testing.T, d *device.Device, products Products) {
		b, estimates := open(t), 0
		wantLearned(t, b, must(b.Train(t.Context(), d, halfKnown(7000), Options{
			Epochs: 10, Products: products, Estimate: func(time.Duration, Division) { estimates++ },
		})))
		if estimates != 1 {
			t.Errorf("%d estimates", estimates)
		}
	}
	t.Run("cpu", func(t *testing.T) { learn(t, devicetest.CPU(t), Fastest) })
	t.Run("as a GPU does", func(t *testing.T) {
		if testing.Short() {
			t.Skip("compiling is slow")
		}
		learn(t, devicetest.GPUGeometry(t, device.F32), Halved)
	})
}

func TestResumesToTheSameModel(t *testing.T) {
	b, d, examples := open(t), devicetest.CPU(t), madeUp(200, 1)
	whole := must(b.Train(t.Context(), d, examples, Options{Epochs: 2}))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var saved *Snapshot
	_, err := b.Train(ctx, d, examples, Options{Epochs: 2, Save: func(s *Snapshot) error { saved = s; return nil }, Progress: func(done, _ int) {
		if done == 2 {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) || saved == nil || saved.Done != 2 {
		t.Fatalf("got %v", err)
	}
	steps := 0
	resumed := must(b.Train(t.Context(), d, examples, Options{Epochs: 2, Resume: saved, Progress: func(int, int) { steps++ }}))
	if steps != saved.Total-2 || steps == 0 || !maps.EqualFunc(resumed.Weights, whole.Weights, slices.Equal) {
		t.Errorf("%d more steps of %d gave another model", steps, saved.Total)
	}
	if _, err := b.Train(t.Context(), d, examples, Options{Epochs: 3, Resume: saved}); err == nil {
		t.Error("it went on from another run's snapshot")
	}

	whole.Weights["layer1/up"] = whole.Weights["layer1/up"][1:]
	if _, err := b.NewPredictor(t.Context(), d, whole); err == nil || !strings.Contains(err.Error(), "layer1/up") {
		t.Errorf("a short array gave %v", err)
	}
	resumed.Weights["layer0/key"][3] = float32(math.NaN())
	if err := resumed.Validate(); err == nil || !strings.Contains(err.Error(), "layer0/key") {
		t.Errorf("NaN gave %v", err)
	}
}

func TestPlanPlacesEveryPairOnceWithLittlePadding(t *testing.T) {
	random, pairs := rand.New(rand.NewPCG(1, 1)), make([]pair, 3000)
	tokens, cells := 0, 0
	for i := range pairs {
		pairs[i].ids = make([]int32, min(longRow, 3+int(math.Exp(3+0.7*random.NormFloat64()))))
		tokens += len(pairs[i].ids)
	}
	var placed []int
	for _, b := range plan(pairs, random.Perm(len(pairs)), leastCells) {
		cells += b.height * b.columns
		for _, row := range b.rows {
			used := 0
			for _, i := range row {
				used, placed = used+len(pairs[i].ids), append(placed, i)
			}
			if used > b.columns || len(b.rows) > b.height {
				t.Fatalf("%d tokens in a row of %d", used, b.columns)
			}
		}
	}
	if slices.Sort(placed); len(placed) != len(pairs) || len(slices.Compact(placed)) != len(pairs) || float64(tokens) < 0.92*float64(cells) {
		t.Errorf("placed %d pairs, with %d tokens in %d cells", len(placed), tokens, cells)
	}
}

func TestRefusesAnotherArchitecture(t *testing.T) {
	if _, err := Open(t.Context(), "../../../encoder/testdata/tiny-gemma", hub.Options{}); err == nil || !strings.Contains(err.Error(), "cannot be fine-tuned; choose a BERT") {
		t.Errorf("got %v", err)
	}
}

func TestAStopThatCannotSaveIsAFailure(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	full := errors.New("the disk is full")
	_, err := open(t).Train(ctx, devicetest.CPU(t), madeUp(8, 1), Options{
		Progress: func(int, int) { stop() }, Save: func(*Snapshot) error { return full },
	})
	if !errors.Is(err, full) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want only %v", err, full)
	}
}

// The graph's gradient must be the slope of the loss that the predictor gives, which on cpu comes from the kernels.
func TestBERTsRelativesAreTuned(t *testing.T) {
	for family, array := range map[string]string{
		"roberta": "embeddings/positions", "xlm-roberta": "layer0/query", "distilbert": "embeddings/type", "mpnet": "layer1/distances",
	} {
		t.Run(family, func(t *testing.T) {
			b, d, examples := must(Open(t.Context(), "../../../encoder/testdata/tiny-"+family, hub.Options{})), devicetest.CPU(t), madeUp(6, 1)
			defer b.Close()
			model := must(b.Train(t.Context(), d, examples, Options{Epochs: 2}))
			for i := range model.Weights["head/matrix"] { // a fresh head passes little back
				model.Weights["head/matrix"][i] *= 30
			}
			gradient, start := must(b.Gradients(t.Context(), d, model, examples, Float32))[array], model.Weights[array]
			if slices.Equal(start, name(map[string][]float32{}, "", b.network(3).Start(must(b.pretrained()), 0, rand.New(rand.NewPCG(1, 1))))[array]) {
				t.Errorf("%s has not moved", array)
			}
			length := 0.0
			for _, g := range gradient {
				length = math.Hypot(length, float64(g))
			}
			lossAt := func(step float64) (loss float64) {
				model.Weights[array] = slices.Clone(start)
				trainable.AddScaled(model.Weights[array], float32(step/length), gradient)
				p := must(b.NewPredictor(t.Context(), d, model))
				defer p.Close()
				for i, logOdds := range must(p.Predict(t.Context(), examples, nil)) {
					for k, z := range logOdds {
						loss += (math.Log1p(math.Exp(z)) - z*float64(examples[i].Targets[k])) / float64(len(examples))
					}
				}
				return loss
			}
			const step = 0.02
			if slope := (lossAt(step) - lossAt(-step)) / (2 * step); !(math.Abs(slope/length-1) < 0.01) {
				t.Errorf("the loss has the slope %g along a gradient of length %g", slope, length)
			}
		})
	}
}

package trainable

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const tolerance = 1e-4

// fixture is a network and PyTorch's float64 results, from testdata/make_network_fixtures.py.
type fixture struct {
	Answers                   [][]int32
	Targets                   []float32
	Weights, Gradients        Weights // the word table is the last group
	Outputs, Integrated       []float64
	Saliency, HalfwaySaliency [][]float64
	TrainedOutputs            []float64
	TrainedWords              []float64

	body      Network
	optimiser Optimiser
	weights   Weights
	words     Array
	run       *graphs.Runner
}

func loadFixture(t *testing.T, name string) *fixture {
	f := &fixture{body: Network{GRU{Inputs: 5, Units: 7}, Regression{}}, optimiser: RMSProp}
	data, err := os.ReadFile("testdata/" + name + ".json")
	must(t, err)
	must(t, json.Unmarshal(data, f))
	f.Weights, f.Gradients = headApart(f.Weights), headApart(f.Gradients)
	last := len(f.Weights) - 1
	f.weights, f.words = f.Weights[:last], f.Weights[last][0]
	if name == "bert" { // all but the head comes from the checkpoint, as it does for users
		repo, err := hub.Open("testdata/tinybert", hub.Options{})
		must(t, err)
		model, err := bert.Open(t.Context(), repo)
		must(t, err)
		defer model.Close()
		f.body.Body, f.words.Data, f.weights, err = ReadBERT(model)
		must(t, err)
		f.weights, f.optimiser = append(f.weights, f.Weights[last-1]), Adam
	}
	return f
}

// headApart gives the head, which the fixtures hold as a vector, a group of its own and a column's shape.
func headApart(w Weights) Weights {
	if len(w) == 2 {
		w = Weights{w[0][:4], w[0][4:], w[1]}
	}
	head := &w[len(w)-2][0]
	head.Dims = []int{len(head.Data), 1}
	return w
}

func (f *fixture) tokens(words Array) [][]Token {
	answers := make([][]Token, len(f.Answers))
	for i, answer := range f.Answers {
		for _, row := range answer {
			answers[i] = append(answers[i], Token{Vector: words.Row(int(row))})
		}
	}
	return answers
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near reports a difference above limit, and returns the largest.
func near[A, B float32 | float64](t *testing.T, what string, got []A, want []B, limit float64) (worst float64) {
	t.Helper()
	if len(got) < len(want) || len(want) == 0 {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		worst = max(worst, math.Abs(float64(got[i])-float64(want[i])))
	}
	if !(worst <= limit) {
		t.Errorf("%s is off by %g", what, worst)
	}
	return worst
}

func TestAgainstPyTorch(t *testing.T) {
	for _, name := range []string{"gru", "bert"} {
		t.Run(name, func(t *testing.T) {
			devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
				f := loadFixture(t, name)
				f.run = graphs.NewRunner(d)
				defer f.run.Close()
				t.Run("outputs and saliency", f.testSaliency)
				t.Run("gradients", f.testGradients)
				t.Run("gradients without a tape", func(t *testing.T) {
					defer func(cells int) { tapeCells = cells }(tapeCells)
					tapeCells = 0
					f.testGradients(t)
				})
				t.Run("training", f.testTraining)
				t.Run("padding", f.testPadding)
				t.Run("integrated gradients", f.testIntegrated)
			})
		})
	}
}

func (f *fixture) testSaliency(t *testing.T) {
	p := NewPredictor(f.run, f.body, f.weights)
	defer p.Close()
	outputs, err := p.Predict(t.Context(), f.tokens(f.words))
	must(t, err)
	t.Log("outputs:", near(t, "an output", outputs, f.Outputs, tolerance))

	attributions, err := p.Gradients(t.Context(), f.tokens(f.words))
	must(t, err)
	halfway := wholeProbes(f.tokens(f.words))
	for _, probe := range halfway {
		probe.scale = 0.5
	}
	must(t, p.evaluate(t.Context(), halfway, true))
	worst := 0.0
	for i := range f.Answers {
		worst = max(worst, near(t, "saliency", attributions[i].Tokens, f.Saliency[i], tolerance),
			near(t, "saliency halfway to the baseline", halfway[i].slopes, f.HalfwaySaliency[i], tolerance))
	}
	t.Log("saliency:", worst)
}

func (f *fixture) testGradients(t *testing.T) {
	trainer := NewTrainer(f.run, f.body, f.weights, f.words, f.optimiser, 0.01)
	defer trainer.Close()
	checked, worst := 0, 0.0
	trainer.gradients(f.Answers, f.Targets, func(group int, gradients []*tensor) {
		for i, want := range f.Gradients[group] {
			worst = max(worst, near(t, fmt.Sprint("gradient ", group, i), graphs.Get[float32](f.run, gradients[i]), want.Data, tolerance))
			checked++
		}
		f.run.Free(gradients...)
	})
	if want := len(slices.Concat(f.Gradients...)); checked != want {
		t.Errorf("%d arrays got a gradient, want %d", checked, want)
	}
	t.Log("gradients:", worst)
}

// PyTorch trained the whole word table; here the last three rows, which no answer uses, are left out.
func (f *fixture) testTraining(t *testing.T) {
	used := Array{[]int{f.words.Dims[0] - 3, f.words.Dims[1]}, f.words.Data[:len(f.words.Data)-3*f.words.Dims[1]]}
	trainer := NewTrainer(f.run, f.body, f.weights, used, f.optimiser, 0.01)
	defer trainer.Close()
	for step := 1; step <= 5; step++ {
		targets := slices.Clone(f.Targets)
		for i := 0; step == 2 && i < len(targets); i++ {
			targets[i] += 30
		}
		trainer.Step(f.Answers, targets)
	}
	words := trainer.Words()
	near(t, "the word table", slices.Concat(words.Data, f.words.Data[len(used.Data):]), f.TrainedWords, tolerance)
	p := NewPredictor(f.run, f.body, trainer.Weights())
	defer p.Close()
	outputs, err := p.Predict(t.Context(), f.tokens(words))
	must(t, err)
	t.Log("after five steps:", near(t, "an output", outputs, f.TrainedOutputs, tolerance))
}

// Alone, an answer has another row length, other neighbours and more padding.
func (f *fixture) testPadding(t *testing.T) {
	p := NewPredictor(f.run, f.body, f.weights)
	defer p.Close()
	together, err := p.Gradients(t.Context(), f.tokens(f.words))
	must(t, err)
	for _, i := range []int{0, 1, 3} {
		alone, err := p.Gradients(t.Context(), f.tokens(f.words)[i:i+1])
		must(t, err)
		near(t, "the lone answer", append(alone[0].Tokens, alone[0].Value), append(together[i].Tokens, together[i].Value), 2e-6)
	}
}

func (f *fixture) testIntegrated(t *testing.T) {
	p := NewPredictor(f.run, f.body, f.weights)
	defer p.Close()
	for _, i := range []int{0, 4} {
		a, err := p.Integrate(t.Context(), f.tokens(f.words)[i])
		must(t, err)
		sum, size := 0.0, 0.0
		for _, value := range a.Tokens {
			sum, size = sum+value, size+math.Abs(value)
		}
		difference := f.Outputs[i] - a.Baseline
		near(t, "the sum", []float64{sum}, []float64{difference}, 0.02*math.Abs(difference))
		if i == 0 { // PyTorch's is a 2,000-point rule
			near(t, "a token's share", a.Tokens, f.Integrated, 0.02*size)
		}
	}
}

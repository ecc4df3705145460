// Package workload has small jobs that between them run every program of the product.
// `make cuda-compile` compiles those for a GPU, and `make gpu-check` holds a GPU's results to cpu's.
// A new program needs a job here.
package workload

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/xla"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/scorer"
)

// A Job gives the same numbers on every backend, to within its tolerance.
type Job struct {
	Name      string
	Tolerance float64 // absolute
	Run       func(context.Context, *device.Device) ([]float64, error)
}

// Jobs writes the jobs' models to folder. tiny is the folder that holds the small encoders tiny-gemma and tiny-mpnet.
func Jobs(folder, tiny string) ([]Job, error) {
	gemma, mpnet := filepath.Join(tiny, "tiny-gemma"), filepath.Join(tiny, "tiny-mpnet")
	miniLM, small := filepath.Join(folder, "minilm"), filepath.Join(folder, "small")
	return []Job{
		{"engine", 2e-3, fitAndApply},
		{"classifier", 2e-3, classify},
		{"regressions", 5e-3, regress},
		{"bert encoder", 1e-4, embedWith(miniLM)},
		{"gemma encoder", 1e-4, embedWith(gemma)},
		{"mpnet encoder", 1e-4, embedWith(mpnet)},
		{"fine-tuning", 2e-3, fineTune(small, finetune.Float32)},
		{"bfloat16 fine-tuning", 5e-3, fineTune(small, finetune.Halved)},
		{"mpnet fine-tuning", 2e-3, fineTune(mpnet, finetune.Float32)},
		{"rnn scorer", 2e-3, scoreWith(scorer.Settings{Kind: scorer.RNN, Units: 32, Rates: []float64{1e-3}})},
		{"transformer scorer", 2e-3, scoreWith(scorer.Settings{Kind: scorer.Transformer, Encoder: small, Rates: []float64{1e-4}})},
	}, errors.Join(MiniLM.Write(miniLM), BERT{Layers: 2, Hidden: 64, Heads: 2, Words: 1000}.Write(small))
}

// Dim and Classes are those of the made-up conversations.
const Dim, Classes = 128, 8

// Conversations makes up n of 500 turns, whose vectors hint at their labels.
func Conversations(n int) (all []engine.Conversation) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		c := engine.Conversation{Members: 2 + i%4}
		for range 500 {
			label := max(0, random.IntN(3*Classes)-2*Classes)
			c.Speakers, c.Labels = append(c.Speakers, random.Int32N(int32(c.Members))), append(c.Labels, int8(label))
			for d := range Dim {
				lean := 0.0
				if label > 0 && d%Classes <= label {
					lean = 0.4
				}
				c.Vectors = append(c.Vectors, float32(random.NormFloat64()+lean)/12)
			}
		}
		c.Feedback = c.Labels
		all = append(all, c)
	}
	return all
}

func fitAndApply(ctx context.Context, d *device.Device) (numbers []float64, err error) {
	e := cpu.New()
	if d.Name() != device.CPU {
		if e, err = xla.New(d); err != nil {
			return nil, err
		}
	}
	defer e.Close()
	data := Conversations(80) // enough to be uploaded in pieces
	fitted, err := engine.Fit(ctx, e, engine.InMemory(data), engine.Structure{Dim: Dim, Classes: Classes}, engine.Options{Rounds: 3, KeepLast: true})
	if err != nil {
		return nil, err
	}
	posteriors, err := engine.Apply(ctx, e, fitted.Params, data)
	for _, q := range posteriors {
		numbers = append(append(numbers, q.Group...), q.Reasoning...)
	}
	return append(numbers, fitted.Score...), err
}

func classify(ctx context.Context, d *device.Device) ([]float64, error) {
	c := Conversations(1)[0]
	var labels []int
	for _, label := range c.Labels {
		labels = append(labels, int(label))
	}
	var numbers []float64
	for _, recipe := range []string{classifier.Balanced, classifier.Published} {
		trained, _, err := classifier.Train(ctx, d, c.Vectors, Dim, labels, Classes, classifier.Options{Recipe: recipe, Rates: []float64{0.01, 0.1}, Seeds: 2, Steps: 40})
		if err != nil {
			return nil, err
		}
		predicted, err := trained.Predict(c.Vectors)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, predicted.Probability...)
	}
	return numbers, nil
}

func embedWith(model string) func(context.Context, *device.Device) ([]float64, error) {
	return func(ctx context.Context, d *device.Device) (numbers []float64, err error) {
		e, err := encoder.Open(ctx, model, encoder.Options{Device: d, NoCache: true})
		if err != nil {
			return nil, err
		}
		defer e.Close()
		texts := Texts(24)
		vectors, _, err := e.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, v := range vectors {
			numbers = append(numbers, float64(v))
		}
		reduction, err := e.FitReduction(ctx, texts, 2)
		if err != nil {
			return nil, err
		}
		words, err := e.Saliency(ctx, reduction, texts[0], []float64{0.1, -0.1})
		for _, word := range words {
			numbers = append(numbers, word.Weight)
		}
		return numbers, err
	}
}

func scoreWith(settings scorer.Settings) func(context.Context, *device.Device) ([]float64, error) {
	settings.Epochs, settings.NoTuning = 2, true
	return func(ctx context.Context, d *device.Device) (numbers []float64, err error) {
		var answers []scorer.Answer
		for _, text := range Texts(48) {
			answers = append(answers, scorer.Answer{ID: text, Text: text, Score: new(float64(len(text) % 3))})
		}
		model, err := scorer.Fit(ctx, answers, scorer.Options{Settings: settings, Device: d})
		if err != nil {
			return nil, err
		}
		defer model.Close()
		predictions, err := model.Predict(ctx, answers)
		if err != nil {
			return nil, err
		}
		for _, p := range predictions {
			numbers = append(numbers, p.Value)
		}
		_, err = model.Explain(ctx, answers[:2], scorer.ExplainOptions{Method: scorer.Gradient})
		return numbers, err
	}
}

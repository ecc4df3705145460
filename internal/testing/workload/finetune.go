package workload

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
)

// Examples makes up n turns to fine-tune on.
func Examples(n int) []finetune.Example {
	texts, examples := Texts(n+1), make([]finetune.Example, n)
	for i := range examples {
		targets := []int8{int8(len(texts[i+1]) % 2), int8(i%3 - 1)}
		examples[i] = finetune.Example{Previous: texts[i], Text: texts[i+1], After: finetune.Speaker(i % 4), Teacher: i%3 == 0, Targets: targets}
	}
	return examples
}

func fineTune(model string, products finetune.Products) func(context.Context, *device.Device) ([]float64, error) {
	return func(ctx context.Context, d *device.Device) ([]float64, error) {
		base, err := finetune.Open(ctx, model, hub.Options{})
		if err != nil {
			return nil, err
		}
		defer base.Close()
		examples := Examples(64)
		tuned, err := base.Train(ctx, d, examples, finetune.Options{Epochs: 2, Products: products})
		if err != nil {
			return nil, err
		}
		predictor, err := base.NewPredictor(ctx, d, tuned)
		if err != nil {
			return nil, err
		}
		defer predictor.Close()
		logOdds, err := predictor.Predict(ctx, examples, nil)
		if err != nil {
			return nil, err
		}
		numbers := slices.Concat(logOdds...)
		shares, err := predictor.Saliency(examples[0], 1)
		for _, share := range shares {
			numbers = append(numbers, share.LogOdds)
		}
		return numbers, err
	}
}

package finetune

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// Gradients returns those of the examples' mean loss, by the names of the model's weights. Training's own programs
// compute them, so that they can be held to another library's.
func (b *Base) Gradients(ctx context.Context, d *device.Device, m *Model, examples []Example) (map[string][]float32, error) {
	r, err := b.newRun(ctx, examples, Options{Epochs: 1})
	if err != nil {
		return nil, err
	}
	weights, err := find(m.Weights, "", r.network)
	if err != nil {
		return nil, err
	}
	runner, sums := graphs.NewRunner(d), map[string][]float32{}
	defer runner.Close()
	return sums, graphs.Try(func() error {
		tuner := trainable.NewTuner(runner, r.network, weights)
		defer tuner.Close()
		for _, step := range r.steps {
			sheet, err := b.sheet(r.pairs, step)
			if err != nil {
				return err
			}
			_, gradients := tuner.Gradients(sheet, 1/float64(len(examples)))
			parts := name(map[string][]float32{}, "", gradients)
			for name, part := range parts {
				for i, sum := range sums[name] {
					part[i] += sum
				}
				sums[name] = part
			}
		}
		return nil
	})
}

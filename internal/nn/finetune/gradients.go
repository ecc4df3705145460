package finetune

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// Gradients returns those of the examples' mean loss, by the names of the model's weights. Training's own code
// computes them, so that they can be held to another library's.
func (b *Base) Gradients(ctx context.Context, d *device.Device, m *Model, examples []Example, products Products) (map[string][]float32, error) {
	r, err := b.newRun(ctx, examples, Options{Epochs: 1, Products: products})
	if err != nil {
		return nil, err
	}
	weights, err := find(m.Weights, "", r.Network)
	if err != nil {
		return nil, err
	}
	r.Weight = 1 / float64(len(examples))
	runner, sums := graphs.NewRunner(d), map[string][]float32{}
	defer runner.Close()
	return sums, graphs.Guard(func() {
		tuner := r.newTuner(d, runner)
		defer tuner.Close()
		tuner.Write(trainable.Current, weights.Flat())
		for _, step := range r.steps {
			tuner.Add(r.sheet(step))
		}
		name(sums, "", r.Split(tuner.Read(trainable.Gradient)))
	})
}

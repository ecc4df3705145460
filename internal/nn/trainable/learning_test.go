package trainable

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// The backward pass must draw the masks that the forward pass drew.
func TestGradientsUnderDropoutAreThoseOfTheLoss(t *testing.T) {
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		f, run := loadFixture(t, "bert"), graphs.NewRunner(d)
		defer run.Close()
		body := f.body.Body.(Transformer)
		body.Config.HiddenDropout, body.Config.AttentionDropout = 0.2, 0.2
		evaluate := func(seed uint64, words Array) (loss float64, gradient []float32) {
			trainer := NewTrainer(run, Network{body, Regression{}}, f.weights, words, Adam, 0)
			defer trainer.Close()
			trainer.Dropout = rand.New(rand.NewPCG(seed, 0))
			loss = trainer.gradients(f.Answers, f.Targets, func(_ int, gradients []*tensor) {
				gradient = graphs.Get[float32](run, gradients[0]) // the word table's comes last
				run.Free(gradients...)
			})
			return loss, gradient[:len(words.Data)]
		}
		loss, gradient := evaluate(1, f.words)
		if other, _ := evaluate(2, f.words); other == loss {
			t.Errorf("two seeds both give the loss %v", loss)
		}
		size := 0.0
		for _, slope := range gradient {
			size = math.Hypot(size, float64(slope))
		}
		along := func(step float64) float64 {
			moved := Array{f.words.Dims, slices.Clone(f.words.Data)}
			for i, slope := range gradient {
				moved.Data[i] += float32(step/size) * slope
			}
			loss, _ := evaluate(1, moved)
			return loss
		}
		near(t, "the slope along the gradient", []float64{(along(1e-3) - along(-1e-3)) / 2e-3}, []float64{size}, 0.01*size)
	})
}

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

func TestEitherBodyLearnsClasses(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		for _, name := range []string{"gru", "bert"} {
			f, run := loadFixture(t, name), graphs.NewRunner(d)
			defer run.Close()
			network := Network{f.body.Body, Classes(3)}
			weights := network.Start(f.weights[:len(f.weights)-1], 0, rand.New(rand.NewPCG(1, 1)))
			trainer := NewTrainer(run, network, weights, f.words, Adam, 0.03)
			defer trainer.Close()
			answers, classes := [][]int32{{2, 5, 6}, {2, 7, 8, 8}, {2, 9}}, []float32{2, 0, 1}
			near(t, "the first loss", []float64{trainer.Step(answers, classes)}, []float64{math.Log(3)}, 0.1)
			for range 40 {
				trainer.Step(answers, classes)
			}
			f.Answers = answers
			var logits [3][]float64
			for class := range logits {
				var err error
				logits[class], err = trainer.Predictor().Of(class).Predict(t.Context(), f.tokens(trainer.Words()))
				must(t, err)
			}
			for i, want := range classes {
				if own := []float64{logits[0][i], logits[1][i], logits[2][i]}; own[int(want)] != slices.Max(own) {
					t.Errorf("%s: text %d of class %v has the logits %v", name, i, want, own)
				}
			}
		}
	})
}

// The backward pass must draw the masks that the forward pass drew.
func TestGradientsUnderDropoutAreThoseOfTheLoss(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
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

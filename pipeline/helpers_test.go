package pipeline

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/synthetic"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(setting.ForCommand(err), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// madeUp returns several files of labelled conversations, with given vectors.
func madeUp(t *testing.T, turns int, seed uint64) Data {
	t.Helper()
	folder, vectors, err := synthetic.Corpus{Turns: turns, MeanLength: 100, Dim: 8, FileTurns: 250, Seed: seed}.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Data{Paths: []string{folder}, Embeddings: vectors}
}

func quickOptions(feedback string) TrainOptions {
	o := DefaultTrainOptions()
	o.Encoder, o.Feedback, o.Rounds = "builtin", feedback, 4
	return o
}

// smallOptions are for text, where the test does not depend on how much of its meaning is kept.
func smallOptions(feedback string) TrainOptions {
	o := quickOptions(feedback)
	o.Dimensions = 16
	return o
}

type trained struct {
	*Model
	*TrainReport
}

func train(t *testing.T, d *device.Device, data Data, o TrainOptions) trained {
	t.Helper()
	model, report, err := Train(t.Context(), d, data, o)
	if err != nil {
		t.Fatal(err)
	}
	return trained{model, report}
}

func trainError(t *testing.T, data Data, o TrainOptions) error {
	_, _, err := Train(t.Context(), devicetest.CPU(t), data, o)
	return err
}

func analyzeAll(t *testing.T, d *device.Device, m *Model, data Data, o AnalyzeOptions) (results []*Result) {
	t.Helper()
	a := must(NewAnalyzer(t.Context(), d, m, o))(t)
	defer a.Close()
	err := a.Each(t.Context(), data, func(r *Result) error {
		results = append(results, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func wantSameFit(t *testing.T, got, want trained, tolerance float64) {
	t.Helper()
	if len(got.ELBO) != len(want.ELBO) || got.KeptRound != want.KeptRound {
		t.Fatalf("kept round %d of %d, want %d of %d", got.KeptRound, len(got.ELBO), want.KeptRound, len(want.ELBO))
	}
	for round, elbo := range want.ELBO {
		if !(math.Abs(got.ELBO[round]-elbo) <= tolerance*math.Abs(elbo)) {
			t.Errorf("round %d: ELBO %v, want %v", round, got.ELBO[round], elbo)
		}
	}
	if d := largestDifference(flatten(got.content.Params), flatten(want.content.Params)); !(d <= 1000*tolerance) {
		t.Errorf("the parameters differ by %g", d)
	}
}

func wantSameFile(t *testing.T, got, want *Model) {
	t.Helper()
	if !bytes.Equal(must(got.MarshalBinary())(t), must(want.MarshalBinary())(t)) {
		t.Error("the model files differ")
	}
}

package pipeline

import (
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func embeddingIn(t *testing.T, precision string) *device.Device {
	return must(device.Open(device.Options{Backend: device.CPU, EncoderPrecision: precision}))(t)
}

func fewTurns(t *testing.T) (Data, TrainOptions) {
	needDefaultEncoder(t)
	devicetest.NeedInt8(t)
	o := smallOptions(FeedbackClassifier)
	o.Encoder, o.NoCache = encoder.Default, true
	return storedText(t), o
}

func TestAModelIsAppliedInThePrecisionInWhichItLearned(t *testing.T) {
	data, o := fewTurns(t)
	for asked, learned := range map[string]string{device.Auto: device.Int8, device.F32: device.F32} {
		m := must(ParseModel(must(train(t, embeddingIn(t, asked), data, o).MarshalBinary())(t)))(t)
		if m.EncoderPrecision() != learned {
			t.Errorf("under %s it learned in %s", asked, m.EncoderPrecision())
		}
		evidence := func(precision string) []float64 {
			return analyzeAll(t, embeddingIn(t, precision), m, data, AnalyzeOptions{Runtime: o.Runtime})[0].Evidence
		}
		own := evidence(device.Auto)
		for _, named := range []string{device.Int8, device.F32} {
			if same := slices.Equal(own, evidence(named)); same != (named == learned) {
				t.Errorf("a model of %s gives its results of %s: %t", learned, named, same)
			}
		}
	}
}

func TestThePublishedModelLearnsInFloat32(t *testing.T) {
	data, o := fewTurns(t)
	if o.Published = true; train(t, devicetest.CPU(t), data, o).EncoderPrecision() != device.F32 {
		t.Error("it learned in int8, which moves its figures")
	}
}

func TestANamedBackendSaysThatItLacksTheModelsInt8(t *testing.T) {
	fewTurns(t)
	for d, want := range map[*device.Device]bool{devicetest.CPU(t): false, devicetest.XLA(t, device.F32): true} {
		var o AnalyzeOptions
		said := ""
		o.Warn = func(message error) { said += message.Error() }
		must(NewAnalyzer(t.Context(), d, must(Starter())(t), o))(t).Close()
		if strings.Contains(said, "embedding in f32") != want {
			t.Errorf("%v said %q", d, said)
		}
	}
}

func TestACheckpointGoesOnInThePrecisionInWhichItBegan(t *testing.T) {
	data, o := fewTurns(t)
	for began, other := range map[string]string{device.F32: device.Int8, device.Int8: device.F32} {
		o.Checkpoint = t.TempDir()
		stopAt(t, embeddingIn(t, began), data, o, "embedding", 1)
		_, _, err := Train(t.Context(), embeddingIn(t, other), data, o)
		wantError(t, err, "embedding in int8")
		if got := train(t, devicetest.CPU(t), data, o).EncoderPrecision(); got != began {
			t.Errorf("it began in %s, and went on in %s", began, got)
		}
	}
}

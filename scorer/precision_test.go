package scorer

import (
	"path/filepath"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestAScorerIsAppliedInThePrecisionInWhichItLearned(t *testing.T) {
	devicetest.NeedInt8(t)
	withMiniLM(t)
	on := func(precision string) *device.Device {
		return must(device.Open(device.Options{Backend: device.CPU, EncoderPrecision: precision}))
	}
	for asked, learned := range map[string]string{device.Auto: device.Int8, device.F32: device.F32} {
		path, fitted := filepath.Join(t.TempDir(), "scorer.mt"), must(Fit(t.Context(), canAnswers(10, 1), Options{Device: on(asked), Rubric: canRubric}))
		defer fitted.Close()
		must(0, fitted.Save(path))
		value := func(precision string) float64 {
			m := must(Load(path, on(precision)))
			defer m.Close()
			return predictText(t, m, "The gas turns into drops on the cold can.").Value
		}
		own := value(device.Auto)
		for _, named := range []string{device.Int8, device.F32} {
			if same := own == value(named); same != (named == learned) {
				t.Errorf("a scorer of %s gives its score of %s: %t", learned, named, same)
			}
		}
	}
}

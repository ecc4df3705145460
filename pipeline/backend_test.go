package pipeline

import (
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestOnlyAnOpenChoiceMovesTheFitToCPU(t *testing.T) {
	named := devicetest.XLA(t, device.F32)
	auto, err := device.OrFastest(nil)
	if err != nil {
		t.Fatal(err)
	}
	if !graphs.Of(auto).Optional {
		t.Skipf("auto takes %v here", auto)
	}
	for _, c := range []struct {
		d         *device.Device
		published bool
		init      string
		turns     int
		want      string
	}{
		{auto, false, InitInformed, 1e6, device.CPU}, {named, false, InitInformed, 1000, device.XLA},
		{auto, true, InitInformed, 1000, device.CPU}, {auto, true, InitInformed, 1e6, device.XLA},
		{auto, false, InitKMeans, 1000, device.CPU}, {auto, false, InitKMeans, 1e6, device.XLA},
	} {
		tr := &trainer{TrainOptions: DefaultTrainOptions(), device: c.d}
		tr.Published, tr.Init, tr.report.Turns = c.published, c.init, c.turns
		if got, err := tr.fittingDevice(); err != nil || got.Name() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestBackendsAreComparedOnTheJudgeToo(t *testing.T) {
	devices := []*device.Device{devicetest.XLA(t, device.F32), devicetest.CPU(t)}
	all := must(Compare(t.Context(), devices, madeUp(t, 600, 1), quickOptions(FeedbackClassifier)))(t)
	if xla := all[0]; !xla.Agrees() || xla.Judge == 0 || all[1].Judge != 0 {
		t.Errorf("got %+v", all)
	}
	if all[0].Judge = 2 * JudgeTolerance; all[0].Agrees() {
		t.Error("another judge agrees")
	}
}

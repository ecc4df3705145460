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
		turns     int
		want      string
	}{
		{auto, false, 1e6, device.CPU}, {auto, true, 1000, device.CPU}, {auto, true, 1e6, device.XLA}, {named, false, 1000, device.XLA},
	} {
		tr := &trainer{TrainOptions: DefaultTrainOptions(), device: c.d}
		tr.Published, tr.report.Turns = c.published, c.turns
		if got, err := tr.fittingDevice(); err != nil || got.Name() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

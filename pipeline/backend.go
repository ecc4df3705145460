package pipeline

import (
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// compilingPaysFrom is the number of turns from which XLA on the CPU wins back the time that it takes to compile, if
// the Gaussians are fitted again in every round. With less work than that, it never does: see docs/figures.md.
const compilingPaysFrom = 50_000

// engineDevice returns the device for the switching model, which is cpu if the choice is open and XLA would be slower.
// refitted counts the turns whose Gaussians are fitted in every round.
func engineDevice(d *device.Device, refitted int) (*device.Device, error) {
	if graphs.Of(d).Optional && refitted < compilingPaysFrom {
		return device.Open(device.Options{Backend: device.CPU})
	}
	return d, nil
}

func (t *trainer) fittingDevice() (*device.Device, error) {
	if o := t.engineOptions(); t.soft() || o.Hold && !o.KMeans {
		return engineDevice(t.device, 0)
	}
	return engineDevice(t.device, t.report.Turns)
}

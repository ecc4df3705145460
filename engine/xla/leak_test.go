//go:build cgo && !noxla

package xla

import (
	"testing"

	"github.com/gomlx/go-xla/pkg/pjrt"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestNoArrayIsLeftOnTheDevice(t *testing.T) {
	skipIfShort(t)
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		e, alive := openWarm(t, d), pjrt.BuffersAlive()
		apply(t, e, fitWave(t, e, 1), []engine.Conversation{wave(50, 3)})
		if left := pjrt.BuffersAlive() - alive; left > 0 {
			t.Errorf("%d are left", left)
		}
	})
}

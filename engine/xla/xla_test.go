package xla

import (
	"testing"

	"github.com/mechtrace/mechtrace/engine/enginetest"
	"github.com/mechtrace/mechtrace/internal/device"
	"github.com/mechtrace/mechtrace/internal/device/devicetest"
)

func open(t testing.TB, d *device.Device) *xlaEngine {
	t.Helper()
	e, err := New(d)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e.(*xlaEngine)
}

func TestConformance(t *testing.T) {
	for precision, tolerance := range map[string]enginetest.Tolerance{device.F32: enginetest.Float32, device.F64: enginetest.Float64} {
		t.Run(precision, func(t *testing.T) {
			devicetest.EachXLA(t, precision, func(t *testing.T, d *device.Device) { enginetest.Run(t, open(t, d), tolerance) })
		})
	}
}

func BenchmarkKernels(b *testing.B) { enginetest.Benchmark(b, open(b, devicetest.XLA(b, device.F32))) }

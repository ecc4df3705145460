package xla

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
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

// A GPU runs the same graphs at other sizes, with workers sharing one device and results copied back.
func TestConformanceOfTheGPUsGeometryOnTheCPU(t *testing.T) {
	e := open(t, devicetest.XLA(t, device.F32))
	e.geometry = gpuGeometry()
	enginetest.Run(t, e, enginetest.Float32)
}

// wave returns a conversation of one-dimensional turns, every third with evidence.
func wave(turns, members int) engine.Conversation {
	c := engine.Conversation{Members: members}
	for t := range turns {
		c.Speakers = append(c.Speakers, int32(t%members))
		c.Vectors = append(c.Vectors, float32(math.Sin(float64(t))))
		c.Labels = append(c.Labels, int8(t%3/2))
	}
	c.Feedback = c.Labels
	return c
}

func fitWave(t *testing.T, e engine.Engine, dim int) *engine.Params {
	t.Helper()
	c := wave(100, 2)
	c.Vectors = wave(100*dim, 1).Vectors
	fitted, err := engine.Fit(t.Context(), e, engine.InMemory([]engine.Conversation{c}), engine.Structure{Dim: dim, Classes: 2}, engine.Options{Rounds: 1})
	if err != nil {
		t.Fatal(err)
	}
	return fitted.Params
}

func TestEachKernelCompilesOnceAndNewLengthsCompileNothing(t *testing.T) {
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		const kernels = 8
		e := open(t, d)
		p := fitWave(t, e, 1)
		for _, size := range [][2]int{{1, 1}, {77, 5}, {500, 3}, {1024, 2}} {
			if _, err := engine.Apply(t.Context(), e, p, []engine.Conversation{wave(size[0], size[1])}); err != nil {
				t.Fatal(err)
			}
		}
		if len(e.programs) != kernels {
			t.Errorf("compiled %d programs, want %d: %v", len(e.programs), kernels, e.programs)
		}

		if err := e.Close(); err != nil {
			t.Fatal(err)
		}
		if _, err := engine.Apply(t.Context(), e, p, []engine.Conversation{wave(3, 2)}); !errors.Is(err, errClosed) {
			t.Errorf("a closed engine gave %v", err)
		}
	})
}

// A stretched block's ring of lanes is no power of two, so the scan's products overlap.
func TestStretchedBlocksGiveTheSamePosteriors(t *testing.T) {
	e, reference := open(t, devicetest.XLA(t, device.F64)), cpu.New()
	e.blocks, e.devices, e.workers = []int{1024}, 1, 1
	data := []engine.Conversation{wave(700, 3), wave(400, 2)}
	if size := e.blockSize(1100, 700); size != 1152 {
		t.Fatalf("blocks have %d turns, want 1152", size)
	}
	p := fitWave(t, reference, 1)
	want := checked(engine.Apply(t.Context(), reference, p, data))
	for i, got := range checked(engine.Apply(t.Context(), e, p, data)) {
		if !floats.EqualApprox(got.Group, want[i].Group, 1e-10) || !floats.EqualApprox(got.Reasoning, want[i].Reasoning, 1e-10) {
			t.Errorf("conversation %d differs from the cpu engine's", i)
		}
	}
}

func TestThePlainGoDeviceIsRefused(t *testing.T) {
	if _, err := New(devicetest.CPU(t)); err == nil {
		t.Error("no error")
	}
}

func BenchmarkKernels(b *testing.B) { enginetest.Benchmark(b, open(b, devicetest.XLA(b, device.F32))) }

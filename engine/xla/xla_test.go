package xla

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/enginetest"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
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

// Compiling is most of these tests' time, and the chains' programs are the same in either precision.
var runners = map[string]*graphs.Runner{}

// openWarm returns an engine that keeps what earlier ones on its backend have compiled.
func openWarm(t *testing.T, d *device.Device) *xlaEngine {
	t.Helper()
	e, err := New(d)
	if err != nil {
		t.Fatal(err)
	}
	warm := e.(*xlaEngine)
	backend := fmt.Sprint(d.Name(), warm.gpu)
	runners[backend] = cmp.Or(runners[backend], warm.runner)
	warm.runner = runners[backend]
	return warm
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
}

func TestConformance(t *testing.T) {
	skipIfShort(t)
	for precision, tolerance := range map[string]enginetest.Tolerance{device.F32: enginetest.Float32, device.F64: enginetest.Float64} {
		t.Run(precision, func(t *testing.T) {
			devicetest.EachXLA(t, precision, func(t *testing.T, d *device.Device) { enginetest.Run(t, openWarm(t, d), tolerance) })
		})
	}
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

func apply(t *testing.T, e engine.Engine, p *engine.Params, data []engine.Conversation) []engine.Posterior {
	t.Helper()
	posteriors, err := engine.Apply(t.Context(), e, p, data)
	if err != nil {
		t.Fatal(err)
	}
	return posteriors
}

func TestEachKernelCompilesOnceAndNewLengthsCompileNothing(t *testing.T) {
	skipIfShort(t)
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		e := open(t, d)
		p := fitWave(t, e, 1)
		for _, size := range [][2]int{{1, 1}, {77, 5}, {500, 3}, {1024, 2}} {
			apply(t, e, p, []engine.Conversation{wave(size[0], size[1])})
		}
		want := int64(7)
		if e.gpu {
			want += 2 // the loop over members, and the tally
		}
		if got := e.Usage().Compiles; got != want {
			t.Errorf("compiled %d programs, want %d", got, want)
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
	skipIfShort(t)
	e, reference := open(t, devicetest.XLA(t, device.F64)), cpu.New()
	e.blocks, e.devices = []int{1024}, 1
	data := []engine.Conversation{wave(700, 3), wave(400, 2)}
	if size := e.blockSize(1100, 700); size != 1152 {
		t.Fatalf("blocks have %d turns, want 1152", size)
	}
	p := fitWave(t, reference, 1)
	want := apply(t, reference, p, data)
	for i, got := range apply(t, e, p, data) {
		if !floats.EqualApprox(got.Group, want[i].Group, 1e-10) || !floats.EqualApprox(got.Reasoning, want[i].Reasoning, 1e-10) {
			t.Errorf("conversation %d differs from the cpu engine's", i)
		}
	}
}

// The larger corpus is uploaded in pieces and summed in strips, which the conformance suite's are too small for.
func TestARoundOnAGPUMovesOnlyParametersAndSums(t *testing.T) {
	skipIfShort(t)
	const dim = 128
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		e := open(t, d)
		var rounds []device.Usage
		for _, conversations := range []int{4, 70} {
			data, used := noisy(conversations, dim), []device.Usage(nil)
			o := engine.Options{Rounds: 2, KeepLast: true, Progress: func(int, int) { used = append(used, e.Usage()) }}
			got, err := engine.Fit(t.Context(), e, engine.InMemory(data), engine.Structure{Dim: dim, Classes: 2}, o)
			if err != nil {
				t.Fatal(err)
			}
			o.Progress = nil
			want, err := engine.Fit(t.Context(), cpu.New(), engine.InMemory(data), got.Params.Structure, o)
			if err != nil || !floats.EqualApprox(got.ELBO, want.ELBO, enginetest.Float32.Relative) || !floats.EqualApprox(got.Score, want.Score, 1e-4) {
				t.Errorf("%d conversations: ELBO %v and score %v, want %+v (%v)", conversations, got.ELBO, got.Score, want.ELBO, err)
			}
			rounds = append(rounds, device.Usage{
				Compiles: used[2].Compiles - used[1].Compiles, Calls: used[2].Calls - used[1].Calls,
				BytesTo: used[2].BytesTo - used[1].BytesTo, BytesFrom: used[2].BytesFrom - used[1].BytesFrom,
			})
		}
		if u := rounds[1]; e.gpu && (u != rounds[0] || u.Compiles > 0 || u.Calls > 16 || u.BytesTo+u.BytesFrom > 1e6) {
			t.Errorf("a round used %+v", rounds)
		}
	})
}

func TestASoftRoundStaysOnTheDevice(t *testing.T) {
	skipIfShort(t)
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		e, data, used := open(t, d), noisy(40, 1), []device.Usage(nil)
		for i, c := range data {
			for _, label := range c.Labels {
				data[i].Soft = append(data[i].Soft, 0.1+0.6*float64(label))
			}
		}
		o := engine.Options{Rounds: 2, Progress: func(int, int) { used = append(used, e.Usage()) }}
		if _, err := engine.Fit(t.Context(), e, engine.InMemory(data), engine.Structure{SoftFeedback: true}, o); err != nil {
			t.Fatal(err)
		}
		// A number for each turn would be 160,000 bytes.
		if moved := used[2].BytesTo + used[2].BytesFrom - used[1].BytesTo - used[1].BytesFrom; e.gpu && (moved > 5000 || used[2].Compiles > used[1].Compiles) {
			t.Errorf("the rounds used %+v", used)
		}
	})
}

// noisy returns conversations of 500 turns whose vectors hint at their labels.
func noisy(conversations, dim int) (data []engine.Conversation) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range conversations {
		c := wave(500, 2+i%4)
		c.Vectors = make([]float32, 500*dim)
		for j := range c.Vectors {
			c.Vectors[j] = float32(random.NormFloat64()+0.2*float64(c.Labels[j/dim])) / 12
		}
		data = append(data, c)
	}
	return data
}

func TestThePlainGoDeviceIsRefused(t *testing.T) {
	if _, err := New(devicetest.CPU(t)); err == nil {
		t.Error("no error")
	}
}

func BenchmarkKernels(b *testing.B) { enginetest.Benchmark(b, open(b, devicetest.XLA(b, device.F32))) }

package graphs_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

var product = graphs.Program{Name: "product", Build: func(in []*graph.Node) []*graph.Node { return []*graph.Node{graph.MatMul(in[0], in[1])} }}

func newRunner(t *testing.T, d *device.Device) *graphs.Runner {
	r := graphs.NewRunner(d)
	t.Cleanup(r.Close)
	return r
}

func TestARehearsalCompilesAndOnlyRealCallsAreCounted(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		r := newRunner(t, d)
		var got []float32
		square := func(r *graphs.Runner) {
			x := graphs.Put(r, []float32{1, 2, 3, 4}, 2, 2)
			got = graphs.Get[float32](r, r.Run(product, x, x)[0])
		}
		if err := r.Rehearse(square); err != nil || r.Usage() != (graphs.Usage{Compiles: 1}) {
			t.Errorf("the rehearsal gave %+v, %v", r.Usage(), err)
		}
		if err := r.Within(0, square); err != nil || !slices.Equal(got, []float32{7, 10, 15, 22}) {
			t.Errorf("got %v, %v", got, err)
		}
		if want := (graphs.Usage{Compiles: 1, Calls: 3, BytesTo: 16, BytesFrom: 16}); r.Usage() != want {
			t.Errorf("counted %+v, want %+v", r.Usage(), want)
		}
	})
}

// Training uploads new weights where the old ones lay. Which shapes would go stale depends on the processor.
func TestAProductSeesNewValuesAtAnOldAddress(t *testing.T) {
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		r := newRunner(t, d)
		for _, shape := range [][2]int{{64, 384}, {512, 256}, {512, 768}, {4096, 256}} {
			rows, width := shape[0], shape[1]
			for value := float32(1); value <= 12; value++ {
				ones := graphs.Put(r, slices.Repeat([]float32{1}, rows*width), rows, width)
				matrix := graphs.Put(r, slices.Repeat([]float32{value}, width*width), width, width)
				out := r.Run(product, ones, matrix)[0]
				if got, want := graphs.View[float32](r, out)[0], value*float32(width); got != want {
					t.Errorf("%d x %d: got %v, want %v", rows, width, got, want)
				}
				r.Free(ones, matrix, out)
			}
		}
	})
}

func TestInPlaceProgramIsCompiledOnceAShape(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		r, built := newRunner(t, d), 0
		double := graphs.Program{Name: "double", InPlace: 1, Build: func(in []*graph.Node) []*graph.Node {
			built++
			return []*graph.Node{graph.MulScalar(in[0], 2)}
		}}
		host := []float32{1, 2}
		x := graphs.Put(r, host, 2)
		for range 3 {
			x = r.Run(double, x)[0]
		}
		r.Free(r.Run(double, graphs.Put(r, []float32{1}, 1))...)
		if got := graphs.Get[float32](r, x); !slices.Equal(got, []float32{8, 16}) || host[1] != 2 || built != 2 {
			t.Errorf("got %v from %v, with %d programs built", got, host, built)
		}
		r.Free(x, x)
	})
}

// GoMLX would share one constant 2 between the loops and what is outside them.
func TestLoopsHaveTheirOwnConstants(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		times := func(n int32, x *graph.Node, step func(*graph.Node) *graph.Node) *graph.Node {
			return graphs.Loop(graph.Const(x.Graph(), n), nil, []*graph.Node{x}, func(_ *graph.Node, _, state []*graph.Node) []*graph.Node {
				return []*graph.Node{step(state[0])}
			})[0]
		}
		double := func(x *graph.Node) *graph.Node { return graph.MulScalar(x, 2) }
		loops := graphs.Program{Name: "loops", Build: func(in []*graph.Node) []*graph.Node {
			return []*graph.Node{double(times(5, times(3, double(in[0]), double), double))}
		}}
		r := newRunner(t, d)
		if got := graphs.Get[float32](r, r.Run(loops, graphs.Put(r, []float32{1}, 1))[0]); got[0] != 1<<10 {
			t.Errorf("got %v, want 1024", got)
		}
	})
}

func TestGuardWordsFailures(t *testing.T) {
	err := graphs.Guard(func() { panic(errors.New("PJRT error (code=8): RESOURCE_EXHAUSTED: Out of memory\nwhile allocating")) })
	if !errors.Is(err, device.ErrOutOfMemory) || !strings.Contains(setting.ForCommand(err), "--memory") {
		t.Errorf("out of memory gave %v", err)
	}
	if err := graphs.Guard(func() { panic("two\n  lines") }); err == nil || err.Error() != "two lines" {
		t.Errorf("a panic gave %v", err)
	}
}

// This fails if a new GoMLX moves the fields that aliasOutput reaches for.
func TestXLAIsToldToUpdateInPlace(t *testing.T) {
	if !graphs.CanAliasOutputs(devicetest.XLA(t, device.F32)) {
		t.Error("the attribute could not be set")
	}
}

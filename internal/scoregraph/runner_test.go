package scoregraph

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/device"
	"github.com/mechtrace/mechtrace/internal/device/devicetest"
)

// This fails if a new GoMLX moves the fields that aliasOutput reaches for.
func TestXLAIsToldToUpdateInPlace(t *testing.T) {
	backend, err := device.Graphs(devicetest.XLA(t, device.F32))
	if err != nil {
		t.Fatal(err)
	}
	if !aliasOutput(graph.Parameter(graph.NewGraph(backend, "alias"), "x", shapes.Make(dtypes.Float32, 2)), 0) {
		t.Error("the attribute could not be set")
	}
}

func TestInPlaceProgramIsCompiledOnceAShape(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		backend, err := device.Graphs(d)
		if err != nil {
			t.Fatal(err)
		}
		run, built := NewRunner(backend), 0
		defer run.Close()
		double := Program{Name: "double", InPlace: 1, Build: func(in []*graph.Node) []*graph.Node {
			built++
			return []*graph.Node{graph.MulScalar(in[0], 2)}
		}}
		host := []float32{1, 2}
		x := run.Floats(host, 2)
		for range 3 {
			x = run.Run(double, x)[0]
		}
		run.Free(run.Run(double, run.Floats([]float32{1}, 1))...)
		if got := run.Read(x); !slices.Equal(got, []float32{8, 16}) || host[1] != 2 || built != 2 {
			t.Errorf("got %v from %v, with %d programs built", got, host, built)
		}
		run.Free(x, x)
	})
}

package device_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/mechtrace/mechtrace/internal/device"
	"github.com/mechtrace/mechtrace/internal/device/devicetest"
)

func TestEveryBackendRunsAGraph(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		backend, err := device.Graphs(d)
		if err != nil {
			t.Fatal(err)
		}
		var got []float32
		err = device.Guard(func() {
			square := graph.MustNewExec(backend, func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) })
			got = tensors.MustCopyFlatData[float32](square.MustExec([][]float32{{1, 2}, {3, 4}})[0])
		})
		if want := []float32{7, 10, 15, 22}; err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

// Training uploads new weights where the old ones lay. Which shapes would go stale depends on the processor.
func TestAProductSeesNewValuesAtAnOldAddress(t *testing.T) {
	devicetest.EachXLA(t, device.F32, func(t *testing.T, d *device.Device) {
		backend, err := device.Graphs(d)
		if err != nil {
			t.Fatal(err)
		}
		product := graph.MustNewExec(backend, graph.MatMul)
		defer product.Finalize()
		for _, shape := range [][2]int{{64, 384}, {512, 256}, {512, 768}, {4096, 256}} {
			rows, width := shape[0], shape[1]
			for value := float32(1); value <= 12; value++ {
				ones, matrix := tensors.FromScalarAndDimensions[float32](1, rows, width), tensors.FromScalarAndDimensions(value, width, width)
				out := product.MustExec1(ones, matrix)
				if got, want := tensors.MustCopyFlatData[float32](out)[0], value*float32(width); got != want {
					t.Errorf("%d x %d: got %v, want %v", rows, width, got, want)
				}
				if err := errors.Join(ones.FinalizeAll(), matrix.FinalizeAll(), out.FinalizeAll()); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestABadPluginIsAnErrorAndNeverAFallback(t *testing.T) {
	devicetest.XLA(t, device.F32)
	working, err := os.Open(device.Survey(device.Options{})[1].Plugin)
	if err != nil {
		t.Fatal(err)
	}
	defer working.Close()
	head := make([]byte, 1<<20)
	if _, err := working.Read(head); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name    string
		content []byte
		want    string
	}{{"missing.so", nil, "no such file"}, {"text.so", []byte("hello"), "damaged"}, {"cut.so", head, "damaged"}} {
		path := filepath.Join(t.TempDir(), c.name)
		if c.content != nil {
			if err := os.WriteFile(path, c.content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, backend := range []string{device.Auto, device.XLA} {
			_, err := device.Open(device.Options{Backend: backend, Plugin: path})
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
				t.Errorf("%s on %s: got %v, want %q", c.name, backend, err, c.want)
			}
		}
	}
	if _, err := device.Open(device.Options{Backend: device.CUDA, Plugin: working.Name()}); err == nil {
		t.Error("a CPU plugin passed for cuda")
	}
}

func TestGuardWordsFailures(t *testing.T) {
	err := device.Guard(func() { panic(errors.New("PJRT error (code=8): RESOURCE_EXHAUSTED: Out of memory\nwhile allocating")) })
	if !errors.Is(err, device.ErrOutOfMemory) || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("out of memory gave %v", err)
	}
	if err := device.Guard(func() { panic("two\n  lines") }); err == nil || err.Error() != "two lines" {
		t.Errorf("a panic gave %v", err)
	}
}

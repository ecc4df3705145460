//go:build cgo && !noxla

package graphs

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// fullPrecision is GoMLX's option that, whatever its name, keeps TF32 out of a CUDA plugin's products.
const fullPrecision = ",tf32"

// checksVariable turns off go-xla's search for CUDA, which knows only its own layout and would change XLA_FLAGS.
const checksVariable = "GOPJRT_CUDA_CHECKS"

func newCUDAClient(plugin string) (backends.Backend, error) {
	d, err := askDriver()
	if err != nil {
		return nil, err
	}
	kit := findToolkit(plugin)
	if err := d.checkPlugin(plugin, kit); err != nil {
		return nil, err
	}
	flags, err := CUDAFlags(os.Getenv(flagsVariable), plugin)
	if err != nil {
		return nil, err
	}
	os.Setenv(flagsVariable, flags)
	os.Setenv(checksVariable, "0")
	for _, library := range kit.libraries {
		preload(library)
	}
	client, err := load(plugin+fullPrecision, d.clientOptions(int(localRank.Load())))
	if err != nil {
		return nil, err
	}
	return client, tryOut(Backend{Plugin: plugin, CUDA: true, GPUGeometry: true, client: client})
}

// trial needs all that a real program does: the assembler, libdevice for the logarithm, and cuBLAS for the product.
var trial = Program{Name: "trial", Build: func(in []*graph.Node) []*graph.Node {
	return []*graph.Node{graph.Log(graph.ConvertDType(graph.MatMul(in[0], in[0]), dtypes.Float64))}
}}

// tryOut compiles and runs a program, since a plugin loads without most of what it needs.
func tryOut(b Backend) error {
	const side = 128 // XLA multiplies small matrices without cuBLAS
	r := NewRunner(Handle{b})
	defer r.Close()
	var got float64
	err := r.Within(0, func(r *Runner) {
		twos := Stage(r, []int{side, side}, func(values []float32) {
			for i := range values {
				values[i] = 2
			}
		})
		got = Get[float64](r, r.Run(trial, twos)[0])[0]
	})
	if err != nil {
		return fmt.Errorf("it loads, but cannot run a small program (%w)", err)
	}
	if want := math.Log(4 * side); !(math.Abs(got-want) < 1e-9) {
		return fmt.Errorf("it loads, but a small program gave %v in place of %v", got, want)
	}
	return nil
}

// StandIn makes a CPU plugin pass for a CUDA one in this process, so that it is given the very programs
// that a GPU would be. It returns the name to open it by: a link in folder, since GoMLX goes by the name.
func StandIn(plugin, folder string) (alias string, err error) {
	if _, err := clientFor(plugin); err != nil {
		return "", err
	}
	alias = filepath.Join(folder, "cuda_stand_in.so")
	if err := os.Symlink(plugin, alias); err != nil {
		return "", err
	}
	os.Setenv(checksVariable, "0")
	client, err := load(alias+fullPrecision, nil)
	if err != nil {
		return "", err
	}
	clients.Lock()
	defer clients.Unlock()
	clients.byPath[alias] = openedClient{client: client}
	return alias, tryOut(Backend{Plugin: alias, CUDA: true, GPUGeometry: true, client: client})
}

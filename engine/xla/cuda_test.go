//go:build linux && cgo && !noxla

package xla

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gomlx/go-xla/pkg/pjrt"
	gomlxxla "github.com/gomlx/gomlx/backends/xla"
	"k8s.io/klog/v2"

	"github.com/mechtrace/mechtrace/internal/device"
	"github.com/mechtrace/mechtrace/internal/device/devicetest"
)

// GoMLX knows a CUDA plugin by its name alone. Under such a name, and with the option
// that internal/device gives CUDA, the CPU plugin gets the StableHLO that a GPU would.
func TestProductsForCUDAAskForTrueFloat32(t *testing.T) {
	e := open(t, devicetest.XLA(t, device.F32))
	alias := filepath.Join(t.TempDir(), "xla_cuda_plugin.so")
	for _, status := range device.Survey(device.Options{}) {
		if status.Backend == device.XLA {
			check(os.Symlink(status.Plugin, alias))
		}
	}
	t.Setenv("GOPJRT_CUDA_CHECKS", "0")
	e.backend, e.geometry = checked(gomlxxla.NewWithOptions(alias+",tf32", nil)), gpuGeometry()

	alive := pjrt.BuffersAlive()
	programs := logged(func() { fitWave(t, e, 4) })
	products := strings.Count(programs, "stablehlo.dot_general")
	exact := strings.Count(programs, "[#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]")
	// The emissions have two products, the moments two and the counts one.
	if products < 5 || exact != products {
		t.Errorf("%d of %d products ask for the highest precision; the rest may run in TF32", exact, products)
	}
	if left := pjrt.BuffersAlive() - alive; left > 0 {
		t.Errorf("the fit left %d buffers on the device", left)
	}
}

// logged returns what GoMLX logs during f, at the level that includes each program.
func logged(f func()) string {
	var text strings.Builder
	var mu sync.Mutex
	defer klog.CaptureState().Restore()
	flags := flag.NewFlagSet("klog", flag.PanicOnError)
	klog.InitFlags(flags)
	check(flags.Set("v", "2"))
	klog.SetLoggerWithOptions(klog.Logger{}, klog.WriteKlogBuffer(func(message []byte) {
		mu.Lock()
		defer mu.Unlock()
		text.Write(message)
	}))
	f()
	return text.String()
}

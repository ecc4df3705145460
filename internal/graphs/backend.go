// Package graphs loads XLA's plugins, and is the one executor of GoMLX graphs: it compiles
// and caches programs, keeps arrays on the device, and counts what it asks of it.
//
// Like GoMLX, a [Runner] reports failure by panicking. [Runner.Within] and [Guard] make that an error.
package graphs

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// A Backend is somewhere to run graphs. It lasts as long as the process.
type Backend struct {
	Plugin string // the file, or "" for GoMLX's Go backend
	CUDA   bool
	// GPUGeometry asks for few, wide calls and for loops of a known length. Without it,
	// work should come in pieces that stay in a core's caches.
	GPUGeometry bool
	// Optional means that nobody asked for this XLA on the CPU, so a job that the cpu backend does faster runs there.
	Optional bool

	client backends.Backend
}

// Devices is the number of programs that the backend can run at once.
func (b Backend) Devices() int {
	if b.GPUGeometry {
		return 1
	}
	return b.client.NumDevices()
}

// sharesMemory reports whether the host can read and write XLA's arrays in place.
func (b Backend) sharesMemory() bool { return b.Plugin != "" && !b.GPUGeometry }

// A Handle is embedded in the public device type, to which it adds no exported name.
type Handle struct{ opened Backend }

func (h Handle) backend() Backend { return h.opened }

// A Device is a *device.Device.
type Device interface{ backend() Backend }

// Of returns a device's backend.
func Of(d Device) Backend { return d.backend() }

// AsOptional marks a backend that was opened only because it is there.
func AsOptional(h Handle) Handle {
	h.opened.Optional = !h.opened.GPUGeometry
	return h
}

func (h *Handle) useGPUGeometry() { h.opened.GPUGeometry = true }

// UseGPUGeometry does to one newly opened device what MECHTRACE_GEOMETRY=gpu does to all.
func UseGPUGeometry(d interface{ useGPUGeometry() }) { d.useGPUGeometry() }

// goClient runs one operation at a time. Products are parallel inside, and several at once
// would each wait for workers that the others hold.
var goClient = sync.OnceValues(func() (backends.Backend, error) { return simplego.New("ops_sequential") })

// OpenGo opens GoMLX's Go backend.
func OpenGo() (Handle, error) {
	client, err := goClient()
	return Handle{Backend{client: client}}, err
}

const geometryVariable = "MECHTRACE_GEOMETRY"

// CheckGeometry refuses a geometry that does not exist.
func CheckGeometry() error {
	if name := os.Getenv(geometryVariable); name != "" && name != "cpu" && name != "gpu" {
		return fmt.Errorf("%s is %q; set it to gpu or cpu, or unset it", geometryVariable, name)
	}
	return nil
}

// OpenPlugin opens a plugin's file, whether it is for CUDA or for the CPU.
func OpenPlugin(path string) (Handle, error) {
	cuda, geometry := isCUDAPlugin(path), os.Getenv(geometryVariable)
	if cuda && geometry == "cpu" {
		return Handle{}, fmt.Errorf("%s is cpu, and a GPU runs only its own geometry; unset it", geometryVariable)
	}
	client, err := clientFor(path)
	if err != nil {
		return Handle{}, setting.Errorf("%w; name another with %v, or %v again",
			&fs.PathError{Op: "plugin", Path: path, Err: err}, setting.Plugin, setting.Install(backendName(cuda)))
	}
	return Handle{Backend{Plugin: path, CUDA: cuda, GPUGeometry: cuda || geometry == "gpu", client: client}}, nil
}

// OpenXLA opens the named plugin, or else the first that works of those installed, for CUDA or for the CPU.
func OpenXLA(cuda bool, named string) (Handle, error) {
	switch {
	case cuda && !hasGPU():
		return Handle{}, errNoGPU
	case !builtWithXLA:
		return Handle{}, errNoXLA
	case named != "" && isCUDAPlugin(named) != cuda:
		return Handle{}, setting.Errorf("plugin %s is for %v=%s", named, setting.Backend, backendName(!cuda))
	case named != "":
		return OpenPlugin(named)
	}
	var first error
	for _, plugin := range findPlugins(cuda) {
		h, err := OpenPlugin(plugin)
		if err == nil {
			return h, nil
		}
		first = cmp.Or(first, err)
	}
	return Handle{}, cmp.Or(first,
		setting.Errorf("no XLA plugin is installed; %v, or name one with %v", setting.Install(backendName(cuda)), setting.Plugin))
}

// Expected reports whether a user would expect a backend to work here: CUDA if there is a card, XLA if there is a plugin.
func Expected(cuda bool) bool {
	if cuda {
		return hasGPU()
	}
	return builtWithXLA && len(findPlugins(false)) > 0
}

func backendName(cuda bool) string {
	if cuda {
		return "cuda"
	}
	return "xla"
}

var (
	errNoGPU = setting.Errorf("no NVIDIA GPU or driver was found on this machine; use %v=xla or %v=cpu",
		setting.Backend, setting.Backend)
	errNoXLA = setting.Errorf("this program was built without XLA; build it with cgo and without -tags noxla, or use %v=cpu", setting.Backend)
)

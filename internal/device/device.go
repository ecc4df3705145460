// Package device chooses where the numerical work runs: XLA on an NVIDIA GPU, XLA on the CPU, or plain Go.
package device

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"
)

// The names that --backend and --precision take.
const (
	Auto = "auto"
	CUDA = "cuda"
	XLA  = "xla"
	CPU  = "cpu"

	F32 = "f32"
	F64 = "f64"
)

// pluginVariable names the plugin when Options.Plugin does not.
const pluginVariable = "MECHTRACE_PLUGIN"

// Options says which backend to open. The zero value takes the fastest one that works.
type Options struct {
	Backend   string // "auto" (or ""), "cuda", "xla" or "cpu"
	Plugin    string // a PJRT plugin file; otherwise $MECHTRACE_PLUGIN, otherwise the usual places
	Precision string // of XLA's matrix products: "f32" (or "") or "f64"; cpu is always f64
}

// Validate reports a name that is not one of the choices.
func (o Options) Validate() error {
	switch o.Backend {
	case "", Auto, CUDA, XLA, CPU:
	default:
		return fmt.Errorf("unknown backend %q: choose auto, cuda, xla or cpu", o.Backend)
	}
	switch o.Precision {
	case "", F32, F64:
		return nil
	}
	return fmt.Errorf("unknown precision %q: choose f32 or f64", o.Precision)
}

func (o Options) namedPlugin() string {
	if o.Plugin != "" {
		return o.Plugin
	}
	return os.Getenv(pluginVariable)
}

// Device is an open backend. It is safe for concurrent use and lasts as long as the process.
type Device struct {
	name, precision, plugin string
	graphs                  func() (backends.Backend, error)
}

// Name is "cuda", "xla" or "cpu".
func (d *Device) Name() string { return d.name }

// Precision is "f32" or "f64".
func (d *Device) Precision() string { return d.precision }

// String describes the device for people.
func (d *Device) String() string {
	switch d.name {
	case CUDA:
		return "cuda (XLA on an NVIDIA GPU, " + d.precision + ")"
	case XLA:
		return "xla (XLA on the CPU, " + d.precision + ")"
	}
	return "cpu (plain Go, f64)"
}

// Graphs returns the GoMLX backend that runs graphs on d: XLA, or GoMLX's Go backend under cpu.
// It is shared, so callers must not finalize it. It is no method, to keep GoMLX out of the public API.
func Graphs(d *Device) (backends.Backend, error) { return d.graphs() }

// goBackend runs one operation at a time. Products are parallel inside, and several at once
// would each wait for workers that the others hold.
var goBackend = sync.OnceValues(func() (backends.Backend, error) { return simplego.New("ops_sequential") })

// Open opens the backend that the options ask for. One that was named and cannot run is an error, and so is
// a named plugin that does not load: only "auto" with no plugin named moves on to the next backend.
func Open(o Options) (*Device, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if o.Precision == "" {
		o.Precision = F32
	}
	switch o.Backend {
	case CPU:
		return &Device{name: CPU, precision: F64, graphs: goBackend}, nil
	case CUDA, XLA:
		d, err := openXLA(o)
		if err != nil {
			return nil, fmt.Errorf("--backend=%s cannot run: %w", o.Backend, err)
		}
		return d, nil
	}
	if plugin := o.namedPlugin(); plugin != "" {
		return openPlugin(plugin, o.Precision)
	}
	for _, o.Backend = range []string{CUDA, XLA} {
		if d, err := openXLA(o); err == nil {
			return d, nil
		}
	}
	return Open(Options{Backend: CPU})
}

func openXLA(o Options) (*Device, error) {
	if o.Backend == CUDA && !hasGPU() {
		return nil, errors.New("no NVIDIA GPU or driver was found on this machine; use --backend=xla or --backend=cpu")
	}
	plugins := []string{o.namedPlugin()}
	if plugins[0] == "" {
		plugins = findPlugins(o.Backend)
	}
	var first error
	for _, plugin := range plugins {
		d, err := openPlugin(plugin, o.Precision)
		if err == nil && d.name != o.Backend {
			err = fmt.Errorf("plugin %s is for --backend=%s", plugin, d.name)
		}
		if err == nil {
			return d, nil
		}
		if first == nil {
			first = err
		}
	}
	if first != nil {
		return nil, first
	}
	if !builtWithXLA {
		return nil, errNoXLA
	}
	return nil, fmt.Errorf("no XLA plugin is installed; run `train --install-backend %s`, or name one with --plugin", o.Backend)
}

var errNoXLA = errors.New("this program was built without XLA; build it with cgo and without -tags noxla, or use --backend=cpu")

// Status says whether one backend works here.
type Status struct {
	Backend string
	Device  *Device // nil unless it works
	Plugin  string  // the file that was loaded
	Problem error   // why it does not work
}

// Survey tries every backend, fastest first. A named plugin is tried for its own backend only.
func Survey(o Options) []Status {
	var all []Status
	for _, o.Backend = range []string{CUDA, XLA, CPU} {
		s := Status{Backend: o.Backend}
		if s.Device, s.Problem = Open(o); s.Problem == nil {
			s.Plugin = s.Device.plugin
		} else if cause := errors.Unwrap(s.Problem); cause != nil {
			s.Problem = cause
		}
		all = append(all, s)
	}
	return all
}

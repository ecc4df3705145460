// Package device chooses where the numerical work runs: XLA on an NVIDIA GPU, XLA on the CPU, or plain Go.
//
// Every package that takes a *Device reads nil as the fastest backend that works.
package device

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// The backends, and the precisions of matrix products.
const (
	Auto = "auto"
	CUDA = "cuda"
	XLA  = "xla"
	CPU  = "cpu"

	F32  = "f32"
	F64  = "f64"
	Int8 = "int8"
)

// ErrOutOfMemory is wrapped by the error of a run that did not fit on its device.
var ErrOutOfMemory = graphs.ErrOutOfMemory

// Options says which backend to open. The zero value takes the fastest one that works.
type Options struct {
	Backend   string // "auto" (or ""), "cuda", "xla" or "cpu"
	Plugin    string // a PJRT plugin file; otherwise $MECHTRACE_PLUGIN, otherwise the usual places
	Precision string // of XLA's matrix products: "f32" (or "") or "f64"; cpu is always f64
	// EncoderPrecision is that of a pretrained encoder's products: "f32", or "int8", which is faster and a little
	// less exact. int8 always runs on the processor, so it goes with the backend "auto" or "cpu".
	// "auto" (or "") leaves the choice to each model, and gives f32 where there is none.
	EncoderPrecision string
}

// Validate reports a name that is not one of the choices.
func (o Options) Validate() error {
	switch o.Backend {
	case "", Auto, CUDA, XLA, CPU:
	default:
		return fmt.Errorf("unknown backend %q: choose auto, cuda, xla or cpu", o.Backend)
	}
	switch o.EncoderPrecision {
	case "", Auto, F32:
	case Int8:
		if o.Backend == CUDA || o.Backend == XLA {
			return setting.Errorf("%v int8 runs on the cpu backend, not on %s; leave out %v",
				setting.EncoderPrecision, o.Backend, setting.Backend)
		}
	default:
		return fmt.Errorf("unknown encoder precision %q: choose auto, f32 or int8", o.EncoderPrecision)
	}
	switch o.Precision {
	case "", F32, F64:
		return nil
	}
	return fmt.Errorf("unknown precision %q: choose f32 or f64", o.Precision)
}

// Device is an open backend. It is safe for concurrent use and lasts as long as the process.
type Device struct {
	handle
	precision, encoderPrecision string
	passedOver                  error
}

type handle = graphs.Handle

// Name is "cuda", "xla" or "cpu".
func (d *Device) Name() string {
	switch backend := graphs.Of(d); {
	case backend.Plugin == "":
		return CPU
	case backend.CUDA:
		return CUDA
	}
	return XLA
}

// Precision is "f32" or "f64".
func (d *Device) Precision() string { return d.precision }

// EncoderPrecision is "auto", "f32" or "int8".
func (d *Device) EncoderPrecision() string { return d.encoderPrecision }

// PassedOver says why "auto" did not take a faster backend for which this machine has a card or a plugin.
// Otherwise it is nil.
func (d *Device) PassedOver() error { return d.passedOver }

// String describes the device for people.
func (d *Device) String() string {
	switch name := d.Name(); {
	case name == CPU:
		return "cpu (plain Go, f64)"
	case name == CUDA:
		return "cuda (XLA on an NVIDIA GPU, " + d.precision + ")"
	case graphs.Of(d).Optional:
		return "xla (XLA on the CPU, " + d.precision + "), and cpu for the steps that are faster there"
	case graphs.Of(d).GPUGeometry:
		return "xla (XLA on the CPU in the GPU's geometry, " + d.precision + ")"
	}
	return "xla (XLA on the CPU, " + d.precision + ")"
}

// Usage is what some work asked of XLA. It is zero on cpu.
type Usage struct {
	Compiles int64 `json:"compiles"`
	// Calls counts the programs run and the arrays copied, each of which the host waits for.
	Calls     int64 `json:"calls"`
	BytesTo   int64 `json:"bytes_to"`
	BytesFrom int64 `json:"bytes_from"`
}

// Open opens the backend that the options ask for. One that was named and cannot run is an error, and so is
// a named plugin that does not load: only "auto" with no plugin named moves on to the next backend. If that finds
// XLA for the CPU, packages encoder, classifier and pipeline still do on cpu the steps that are faster there.
func Open(o Options) (*Device, error) {
	if err := errors.Join(o.Validate(), graphs.CheckGeometry()); err != nil {
		return nil, err
	}
	plugin := cmp.Or(o.Plugin, os.Getenv("MECHTRACE_PLUGIN"))
	d := &Device{precision: cmp.Or(o.Precision, F32), encoderPrecision: cmp.Or(o.EncoderPrecision, Auto)}
	var err error
	switch {
	case o.Backend == CPU:
		d.handle, err = graphs.OpenGo()
	case o.Backend == CUDA || o.Backend == XLA:
		if d.handle, err = graphs.OpenXLA(o.Backend == CUDA, plugin); err != nil {
			err = setting.Errorf("%v=%s cannot run: %w", setting.Backend, o.Backend, err)
		}
	case plugin != "":
		d.handle, err = graphs.OpenPlugin(plugin)
	default:
		err = d.openFastest()
	}
	if err != nil {
		return nil, err
	}
	if d.Name() == CPU {
		d.precision = F64
	}
	return d, nil
}

func (d *Device) openFastest() (err error) {
	for _, name := range []string{CUDA, XLA} {
		if d.handle, err = graphs.OpenXLA(name == CUDA, ""); err == nil {
			d.handle = graphs.AsOptional(d.handle)
			return nil
		}
		if graphs.Expected(name == CUDA) {
			d.passedOver = errors.Join(d.passedOver, fmt.Errorf("%s was passed over: %w", name, err))
		}
	}
	d.handle, err = graphs.OpenGo()
	return err
}

// OrFastest returns d or, if that is nil, the fastest backend that works.
func OrFastest(d *Device) (*Device, error) {
	if d != nil {
		return d, nil
	}
	return Open(Options{})
}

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
			s.Plugin = graphs.Of(s.Device).Plugin
		} else if cause := errors.Unwrap(s.Problem); cause != nil {
			s.Problem = cause
		}
		all = append(all, s)
	}
	return all
}

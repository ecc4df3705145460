// Package pipeline trains and applies mechtrace's models from end to end. It is what a Go program imports,
// and what the commands and the server call.
//
// [Train] turns transcripts, some of them labelled, into a [Model]. An [Analyzer] applies a model to new
// transcripts and gives a [Result] for each conversation. Both run on a [Device]. Nothing here prints:
// warnings and progress go to the functions in the options, which may be nil.
package pipeline

import (
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/xla"
	"github.com/mechtrace/mechtrace/internal/device"
)

// Device is an open backend, safe for concurrent use. Its methods are Name ("cuda", "xla" or "cpu"),
// Precision ("f32" or "f64") and String. The packages below this one take it too.
type Device = device.Device

// DeviceOptions has the string fields Backend, Plugin and Precision, which mean what the flags of those
// names mean. The zero value takes the fastest backend that works.
type DeviceOptions = device.Options

// OpenDevice opens a backend. One that was named and cannot run is an error, never a fallback.
func OpenDevice(options DeviceOptions) (*Device, error) { return device.Open(options) }

func newEngine(d *Device) (engine.Engine, error) {
	if d.Name() == device.CPU {
		return cpu.New(), nil
	}
	return xla.New(d)
}

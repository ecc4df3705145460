// Package pipeline trains and applies mechtrace's models from end to end. It is what a Go program imports,
// and what the commands and the server call.
//
// [Train] turns transcripts, some of them labelled, into a [Model]. An [Analyzer] applies a model to new
// transcripts and gives a [Result] for each conversation. Both run on a [device.Device]. Nothing here prints:
// warnings and progress go to the functions in the options, which may be nil.
package pipeline

import (
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/xla"
)

func newEngine(d *device.Device) (engine.Engine, error) {
	if d.Name() == device.CPU {
		return cpu.New(), nil
	}
	return xla.New(d)
}

// Package xla is the GoMLX engine: the same graphs on an NVIDIA GPU and on the CPU.
//
// No graph's shape depends on a conversation's length. Conversations are laid end to end in blocks
// of a few sizes, and all that is known of a turn stays on the device from round to round. The two
// large products run on a block's tiles, in the device's precision; the chains are always in float64.
package xla

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// New returns the engine on an "xla" or "cuda" device. It compiles each graph
// when first needed and keeps it, so one engine should serve a whole process.
//
// Its method Usage() device.Usage counts its work so far.
func New(d *device.Device) (engine.Engine, error) {
	d, err := device.OrFastest(d)
	if err != nil {
		return nil, err
	}
	if d.Name() == device.CPU {
		return nil, fmt.Errorf("the XLA engine needs the %s or %s backend, not %s", device.XLA, device.CUDA, d.Name())
	}
	runner := graphs.NewRunner(d)
	return &xlaEngine{runner: runner, geometry: geometryOf(runner.Backend), double: d.Precision() == device.F64}, nil
}

type xlaEngine struct {
	runner *graphs.Runner
	double bool // the products are in float64
	geometry
	batches atomic.Int64 // loaded so far

	running sync.RWMutex // Close waits for the calls that hold it
	closed  bool
}

var errClosed = errors.New("the engine is closed")

func (e *xlaEngine) whileOpen(job func() error) error {
	e.running.RLock()
	defer e.running.RUnlock()
	if e.closed {
		return errClosed
	}
	return job()
}

func (e *xlaEngine) Usage() device.Usage { return device.Usage(e.runner.Usage()) }

func (e *xlaEngine) Close() error {
	e.running.Lock()
	defer e.running.Unlock()
	e.closed = true
	return graphs.Guard(e.runner.Close)
}

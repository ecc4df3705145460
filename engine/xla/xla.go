// Package xla is the GoMLX engine: the same graphs on an NVIDIA GPU and on the CPU.
//
// No graph's shape depends on a conversation's length or size. The two large
// products run on tiles of a fixed number of turns, in the device's precision.
// The chains run on blocks of conversations laid end to end, always in float64.
package xla

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/device"
)

// A geometry holds the sizes that suit a kind of device. All are multiples of 8 lanes.
type geometry struct {
	tiles   []int // the turns in a tile, rising
	blocks  []int // the turns in a block, rising; a longer conversation doubles the last
	devices int   // that the work is spread over
	workers int   // tiles or blocks in flight
	onHost  bool  // the device is the CPU
}

// On a CPU, a tile or a block should stay in the caches of the core that has it.
func cpuGeometry(devices int) geometry {
	return geometry{tiles: []int{4096}, blocks: []int{1024, 4096, 16384}, devices: devices, workers: devices, onHost: true}
}

// On a GPU, each kernel costs a launch, so they should be few and wide.
func gpuGeometry() geometry {
	return geometry{tiles: []int{4096, 65536}, blocks: []int{4096, 32768, 262144}, devices: 1, workers: 4}
}

// New returns the engine on an "xla" or "cuda" device. It compiles each graph
// when first needed and keeps it, so one engine should serve a whole process.
func New(d *device.Device) (engine.Engine, error) {
	if d.Name() == device.CPU {
		return nil, fmt.Errorf("the XLA engine needs the %s or %s backend, not %s", device.XLA, device.CUDA, d.Name())
	}
	backend, err := device.Graphs(d)
	if err != nil {
		return nil, err
	}
	e := &xlaEngine{backend: backend, geometry: cpuGeometry(backend.NumDevices()), precision: dtypes.Float32, programs: map[string]*program{}}
	if d.Name() == device.CUDA {
		e.geometry = gpuGeometry()
	}
	if d.Precision() == device.F64 {
		e.precision = dtypes.Float64
	}
	return e, nil
}

type xlaEngine struct {
	backend   backends.Backend
	precision dtypes.DType // of the tiles
	geometry
	batches atomic.Int64                // loaded so far
	staging [len(stagedTypes)]sync.Pool // of slices on their way to a GPU

	running  sync.RWMutex // Close waits for the calls that hold it
	closed   bool
	mu       sync.Mutex
	programs map[string]*program
}

var errClosed = errors.New("the engine is closed")

func (e *xlaEngine) Close() error {
	e.running.Lock()
	defer e.running.Unlock()
	e.closed = true
	return device.Guard(func() {
		for name, p := range e.programs {
			if p.graph != nil {
				p.graph.Finalize()
			}
			delete(e.programs, name)
		}
	})
}

// Load puts off each upload until it is needed: a fit that holds its Gaussians
// reads a shard's vectors in no round but the first.
func (e *xlaEngine) Load(_ context.Context, frame engine.Frame, conversations []engine.Conversation) (engine.Batch, error) {
	b := &batch{xlaEngine: e, frame: frame, conversations: conversations, first: make([]int, len(conversations)+1)}
	for i, c := range conversations {
		b.turns += len(c.Speakers)
		b.first[i+1] = b.turns
	}
	b.firstDevice = int(e.batches.Add(1) % int64(e.devices))
	b.cutTiles()
	b.packBlocks()
	return b, nil
}

type batch struct {
	*xlaEngine
	frame         engine.Frame
	conversations []engine.Conversation
	first         []int // where each conversation starts among the turns, and where the last ends
	turns         int
	firstDevice   int // differs between batches, so that small ones run side by side

	tileTurns  int
	tiles      []*array // each nil until uploaded
	blockTurns int
	blocks     []*block
}

func (b *batch) Close() error {
	return device.Guard(func() {
		free(b.tiles...)
		for _, block := range b.blocks {
			free(block.turns)
		}
		b.tiles, b.blocks = nil, nil
	})
}

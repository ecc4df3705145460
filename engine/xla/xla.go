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
	"runtime"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/device"
)

// A geometry holds the sizes that suit a kind of device. All are powers of two.
type geometry struct {
	tiles   []int // the turns in a tile, rising
	blocks  []int // the turns in a block, rising; a longer conversation doubles the last
	steps   int   // the turns that a lane of the scan walks in sequence
	workers int   // tiles or blocks in flight
}

// On a CPU, a tile or a block should stay in the caches of the core that has it.
func cpuGeometry() geometry {
	return geometry{tiles: []int{2048}, blocks: []int{1024, 16384}, steps: 16, workers: runtime.GOMAXPROCS(0)}
}

// On a GPU, every step of a loop launches kernels, so they should be few and wide.
func gpuGeometry() geometry {
	return geometry{tiles: []int{4096, 65536}, blocks: []int{4096, 32768, 262144}, steps: 8, workers: 4}
}

// New returns the engine on an "xla" or "cuda" device. It compiles each graph
// when first needed and keeps it, so one engine should serve a whole process.
func New(d *device.Device) (engine.Engine, error) {
	shape := cpuGeometry()
	switch d.Name() {
	case device.CUDA:
		shape = gpuGeometry()
	case device.CPU:
		return nil, fmt.Errorf("the XLA engine needs the %s or %s backend, not %s", device.XLA, device.CUDA, d.Name())
	}
	backend, err := device.Graphs(d)
	if err != nil {
		return nil, err
	}
	e := &xlaEngine{backend: backend, geometry: shape, precision: dtypes.Float32, programs: map[string]*program{}}
	if d.Precision() == device.F64 {
		e.precision = dtypes.Float64
	}
	return e, nil
}

type xlaEngine struct {
	backend   backends.Backend
	precision dtypes.DType // of the tiles
	geometry
	staging sync.Pool // of *[]float32 or *[]float64, on their way to a tile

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

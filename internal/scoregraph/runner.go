// Package scoregraph runs small GoMLX programs on tensors that stay on the device, compiling each
// program once for each set of input shapes.
//
// Like GoMLX it reports failure by panicking: callers work inside device.Guard.
package scoregraph

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// Tensor is an array on the device.
type Tensor struct {
	buffer backends.Buffer
	shape  shapes.Shape
}

// Dims returns the tensor's dimensions.
func (t *Tensor) Dims() []int { return t.shape.Dimensions }

// Program is a computation. Its name and input shapes must determine what Build makes.
type Program struct {
	Name string
	// InPlace is the number of leading inputs that the outputs in the same positions replace.
	// Those inputs are consumed.
	InPlace int
	Build   func(inputs []*graph.Node) []*graph.Node
}

// Runner holds a backend's compiled programs. It is safe for concurrent use.
type Runner struct {
	backend  backends.Backend
	mutex    sync.Mutex
	compiled map[string]*graph.Graph
}

// NewRunner returns a runner with nothing compiled.
func NewRunner(backend backends.Backend) *Runner {
	return &Runner{backend: backend, compiled: map[string]*graph.Graph{}}
}

// Close frees the compiled programs.
func (r *Runner) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, g := range r.compiled {
		g.Finalize()
	}
	clear(r.compiled)
}

// Floats copies data to the device.
func (r *Runner) Floats(data []float32, dims ...int) *Tensor {
	return r.upload(data, shapes.Make(dtypes.Float32, dims...))
}

// Ints copies data to the device.
func (r *Runner) Ints(data []int32, dims ...int) *Tensor {
	return r.upload(data, shapes.Make(dtypes.Int32, dims...))
}

func (r *Runner) upload(data any, shape shapes.Shape) *Tensor {
	buffer, err := r.backend.BufferFromFlatData(0, data, shape)
	check(err)
	return &Tensor{buffer, shape}
}

// Read copies a float32 tensor to the host.
func (r *Runner) Read(t *Tensor) []float32 {
	data := make([]float32, t.shape.Size())
	check(r.backend.BufferToFlatData(t.buffer, data))
	return data
}

// Free releases tensors now: Go's collector does not see device memory, so it would be too late.
// A tensor may be freed twice.
func (r *Runner) Free(tensors ...*Tensor) {
	for _, t := range tensors {
		if t != nil && t.buffer != nil {
			buffer := t.buffer
			t.buffer = nil
			check(r.backend.BufferFinalize(buffer))
		}
	}
}

// Run executes the program, compiling it first if these input shapes are new to it.
func (r *Runner) Run(p Program, inputs ...*Tensor) []*Tensor {
	g := r.compile(p, inputs)
	buffers := make([]backends.Buffer, len(inputs))
	donate := make([]bool, len(inputs))
	for i, t := range inputs {
		buffers[i] = t.buffer
		if i < p.InPlace {
			donate[i], t.buffer = true, nil
		}
	}
	results := g.RunWithBuffers(buffers, donate, 0)
	outputs := make([]*Tensor, len(results))
	for i, result := range results {
		shape := result.Shape()
		buffer, err := result.DonateBuffer(r.backend, 0)
		check(err)
		outputs[i] = &Tensor{buffer, shape}
	}
	return outputs
}

func (r *Runner) compile(p Program, inputs []*Tensor) *graph.Graph {
	var key strings.Builder
	key.WriteString(p.Name)
	for _, t := range inputs {
		key.WriteByte(' ')
		for _, dim := range t.shape.Dimensions {
			key.WriteString(strconv.Itoa(dim))
			key.WriteByte('x')
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if g := r.compiled[key.String()]; g != nil {
		return g
	}
	g := graph.NewGraph(r.backend, p.Name)
	parameters := make([]*graph.Node, len(inputs))
	for i, t := range inputs {
		parameters[i] = graph.Parameter(g, fmt.Sprint("input", i), t.shape)
		if i < p.InPlace {
			aliasOutput(parameters[i], i)
		}
	}
	g.Compile(p.Build(parameters)...)
	r.compiled[key.String()] = g
	return g
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

package xla

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/mechtrace/mechtrace/engine/internal/work"
	"github.com/mechtrace/mechtrace/internal/device"
)

// An array lives on the device.
type array = tensors.Tensor

// A kernel builds a graph from its inputs, whose shapes are all that it may depend on.
type kernel struct {
	name  string
	build func(in []*node) []*node
}

// A program is a kernel compiled for one set of shapes.
type program struct {
	sync.Mutex
	graph *graph.Graph
}

// A scope runs kernels on one device and owns the arrays that it makes. Like
// GoMLX, it reports failure by panicking, which within turns into an error.
type scope struct {
	*xlaEngine
	device backends.DeviceNum
	owned  []*array
}

// within runs job in a scope, and then frees the scope's arrays.
func (e *xlaEngine) within(number int, job func(*scope)) error {
	e.running.RLock()
	defer e.running.RUnlock()
	if e.closed {
		return errClosed
	}
	return device.Guard(func() {
		s := &scope{xlaEngine: e, device: backends.DeviceNum(number % e.devices)}
		defer func() { free(s.owned...) }()
		job(s)
	})
}

// each runs jobs 0 to n-1, dealt to the workers in turn so that a job always meets
// the same device. A worker calls begin once, to upload what its jobs share; the
// arrays of a job are freed when it ends.
func (b *batch) each(ctx context.Context, n int, begin func(s *scope, worker int) (job func(i int))) error {
	workers := min(n, b.workers)
	err := work.Each(ctx, workers, workers, func(_, worker int) error {
		return b.within(b.firstDevice+worker, func(s *scope) {
			job := begin(s, worker)
			shared := len(s.owned)
			for i := worker; i < n && ctx.Err() == nil; i += workers {
				job(i)
				free(s.owned[shared:]...)
				s.owned = s.owned[:shared]
			}
		})
	})
	return cmp.Or(err, ctx.Err())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func checked[T any](value T, err error) T {
	check(err)
	return value
}

func free(arrays ...*array) {
	for _, a := range arrays {
		if a != nil {
			_ = a.FinalizeAll() // nothing more can be done for memory that will not be freed
		}
	}
}

// keep hands an array over to the caller, who must free it.
func (s *scope) keep(a *array) *array {
	s.owned = slices.DeleteFunc(s.owned, func(owned *array) bool { return owned == a })
	return a
}

// drop frees arrays before the scope ends.
func (s *scope) drop(arrays ...*array) {
	for _, a := range arrays {
		free(s.keep(a))
	}
}

type element interface{ float32 | float64 | int32 }

// put copies values to the device.
func put[T element](s *scope, values []T, dimensions ...int) *array {
	return s.own(checked(s.backend.BufferFromFlatData(s.device, values, shapeOf[T](dimensions))))
}

// compose returns an array of zeros as changed by write. On the CPU it is written
// in place, which saves a copy and a trip to another thread.
func compose[T element](s *scope, dimensions []int, write func(values []T)) *array {
	shape := shapeOf[T](dimensions)
	if s.onHost {
		buffer, values, err := s.backend.NewSharedBuffer(s.device, shape)
		check(err)
		a := s.own(buffer)
		write(values.([]T))
		return a
	}
	pool := &s.staging[slices.Index(stagedTypes[:], shape.DType)]
	staged, _ := pool.Get().(*[]T)
	if staged == nil || cap(*staged) < shape.Size() {
		staged = new(make([]T, shape.Size()))
	}
	defer pool.Put(staged)
	values := (*staged)[:shape.Size()]
	clear(values)
	write(values)
	return put(s, values, dimensions...)
}

var stagedTypes = [...]dtypes.DType{dtypes.Float32, dtypes.Float64, dtypes.Int32}

func shapeOf[T element](dimensions []int) shapes.Shape {
	return shapes.Make(dtypes.FromGenericsType[T](), dimensions...)
}

func (s *scope) own(buffer backends.Buffer) *array {
	a := checked(tensors.FromBuffer(s.backend, buffer))
	s.owned = append(s.owned, a)
	return a
}

// get returns the values of a float64 array.
func (s *scope) get(a *array) []float64 { return getAs[float64](s, a) }

// getAs returns an array's values, which last only as long as it does: on the
// CPU they are read in place, which saves a copy and a trip to another thread.
func getAs[T float32 | float64](s *scope, a *array) []T {
	buffer := checked(a.Buffer(s.backend, s.device))
	if s.onHost {
		return checked(s.backend.BufferData(buffer)).([]T)
	}
	values := make([]T, a.Size())
	check(s.backend.BufferToFlatData(buffer, values))
	return values
}

// run executes a kernel, compiling it if these shapes are new.
func (s *scope) run(k kernel, inputs ...*array) []*array {
	buffers, signature := make([]backends.Buffer, len(inputs)), make([]shapes.Shape, len(inputs))
	for i, a := range inputs {
		buffers[i], signature[i] = checked(a.Buffer(s.backend, s.device)), a.Shape()
	}
	outputs := s.compiled(k, signature).RunWithBuffers(buffers, make([]bool, len(inputs)), s.device)
	s.owned = append(s.owned, outputs...)
	return outputs
}

func (e *xlaEngine) compiled(k kernel, signature []shapes.Shape) *graph.Graph {
	key := []byte(k.name)
	for _, shape := range signature {
		key = append(key, ';')
		for _, n := range shape.Dimensions {
			key = append(strconv.AppendInt(key, int64(n), 10), ',')
		}
	}
	e.mu.Lock()
	p := e.programs[string(key)]
	if p == nil {
		p = &program{}
		e.programs[string(key)] = p
	}
	e.mu.Unlock()

	p.Lock()
	defer p.Unlock()
	if p.graph == nil {
		g := graph.NewGraph(e.backend, k.name)
		g.Compile(k.build(parameters(g, "input", signature))...)
		p.graph = g
	}
	return p.graph
}

// parameters declares inputs. A loop's may not share their names with the program's.
func parameters(g *graph.Graph, prefix string, signature []shapes.Shape) []*node {
	nodes := make([]*node, len(signature))
	for i, shape := range signature {
		nodes[i] = graph.Parameter(g, fmt.Sprint(prefix, i), shape)
	}
	return nodes
}

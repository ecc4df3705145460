package graphs

import (
	"slices"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// An Array lives on a device.
type Array struct {
	buffer backends.Buffer
	shape  shapes.Shape
}

// Dims returns the array's dimensions.
func (a *Array) Dims() []int { return a.shape.Dimensions }

// Element is what an array may hold.
type Element interface {
	float32 | float64 | int32 | uint64
}

func shapeOf[T Element](dims []int) shapes.Shape {
	return shapes.Make(dtypes.FromGenericsType[T](), dims...)
}

// Put copies values to the device.
func Put[T Element](r *Runner, values []T, dims ...int) *Array {
	shape := shapeOf[T](dims)
	if r.compiling != nil {
		return &Array{shape: shape}
	}
	r.countUpload(shape)
	return r.own(checked(r.client.BufferFromFlatData(r.device, values, shape)), shape)
}

// Compose returns an array of zeros as changed by write. On the CPU it is written in place,
// which saves a copy and a trip to another thread.
func Compose[T Element](r *Runner, dims []int, write func(values []T)) *Array {
	if r.compiling != nil || !r.sharesMemory() {
		return Stage(r, dims, write)
	}
	shape := shapeOf[T](dims)
	r.countUpload(shape)
	buffer, values, err := r.client.NewSharedBuffer(r.device, shape)
	check(err)
	a := r.own(buffer, shape)
	write(values.([]T))
	return a
}

// staging holds, for each type of element, slices on their way to a device.
var staging [len(stagedTypes)]sync.Pool

var stagedTypes = [...]dtypes.DType{dtypes.Float32, dtypes.Float64, dtypes.Int32, dtypes.Uint64}

// Stage is [Compose] for an array that the device owns, and so may update in place.
func Stage[T Element](r *Runner, dims []int, write func(values []T)) *Array {
	shape := shapeOf[T](dims)
	if r.compiling != nil {
		return &Array{shape: shape}
	}
	pool := &staging[slices.Index(stagedTypes[:], shape.DType)]
	staged, _ := pool.Get().(*[]T)
	if staged == nil || cap(*staged) < shape.Size() {
		staged = new(make([]T, shape.Size()))
	} else {
		clear((*staged)[:shape.Size()])
	}
	defer pool.Put(staged)
	values := (*staged)[:shape.Size()]
	write(values)
	return Put(r, values, dims...)
}

func (r *Runner) countUpload(shape shapes.Shape) {
	r.calls.Add(1)
	r.bytesTo.Add(int64(shape.Memory()))
}

// Get copies an array's values to the host.
func Get[T Element](r *Runner, a *Array) []T {
	if r.compiling == nil && r.sharesMemory() {
		return slices.Clone(View[T](r, a))
	}
	return View[T](r, a)
}

// View returns an array's values, which may last only as long as it does: on the CPU they are read in place.
func View[T Element](r *Runner, a *Array) []T {
	if r.compiling != nil {
		return make([]T, a.shape.Size())
	}
	r.calls.Add(1)
	r.bytesFrom.Add(int64(a.shape.Memory()))
	if r.sharesMemory() {
		return checked(r.client.BufferData(a.buffer)).([]T)
	}
	values := make([]T, a.shape.Size())
	check(r.client.BufferToFlatData(a.buffer, values))
	return values
}

package graphs

import (
	"sync"
	"sync/atomic"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"golang.org/x/sync/errgroup"
)

// A Runner runs programs, each compiled once for each set of input shapes. It is safe for
// concurrent use, and its arrays are the caller's to free. One that [Runner.Within] or
// [Runner.Rehearse] lends is for one goroutine, and frees its arrays itself.
type Runner struct {
	*shared
	device    backends.DeviceNum
	owned     map[*Array]bool // nil unless lent
	compiling *errgroup.Group // nil unless rehearsing
}

// shared is what a runner has in common with those that it lends.
type shared struct {
	Backend
	mutex    sync.Mutex
	programs map[string]*compiled

	compiles, calls, bytesTo, bytesFrom atomic.Int64
}

// NewRunner returns a runner with nothing compiled.
func NewRunner(d Device) *Runner {
	return &Runner{shared: &shared{Backend: Of(d), programs: map[string]*compiled{}}}
}

// Close frees the compiled programs, none of which may be running. A later call compiles anew.
func (r *Runner) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range r.programs {
		c.finalize()
	}
	clear(r.programs)
}

// Usage has the fields of device.Usage.
type Usage struct{ Compiles, Calls, BytesTo, BytesFrom int64 }

// Usage returns the counts so far.
func (r *Runner) Usage() Usage {
	return Usage{r.compiles.Load(), r.calls.Load(), r.bytesTo.Load(), r.bytesFrom.Load()}
}

// Within lends job a runner on one of the backend's devices, chosen by any number from 0.
// It then frees the arrays that job did not keep, and returns what job panicked with.
func (r *Runner) Within(device int, job func(*Runner)) error {
	lent := &Runner{shared: r.shared, device: backends.DeviceNum(device % r.Devices()), owned: map[*Array]bool{}}
	defer func() {
		for a := range lent.owned {
			lent.Free(a)
		}
	}()
	return Guard(func() { job(lent) })
}

// Rehearse compiles, side by side, the programs that job would meet one after another.
// Job's runner runs nothing: its arrays have shapes but no values, and read as zeros.
func (r *Runner) Rehearse(job func(*Runner)) error {
	lent := &Runner{shared: r.shared, compiling: new(errgroup.Group)}
	failed := Guard(func() { job(lent) })
	if err := lent.compiling.Wait(); failed == nil {
		return err
	}
	return failed
}

// Gather makes n arrays on a lent runner's device, with at most the given number of goroutines.
func (r *Runner) Gather(n, goroutines int, each func(r *Runner, i int) *Array) []*Array {
	arrays := make([]*Array, n)
	var group errgroup.Group
	group.SetLimit(goroutines)
	for i := range arrays {
		group.Go(func() error {
			return Guard(func() { arrays[i] = each(&Runner{shared: r.shared, device: r.device, compiling: r.compiling}, i) })
		})
	}
	err := group.Wait()
	for _, a := range arrays {
		if r.owned != nil && a != nil {
			r.owned[a] = true
		}
	}
	check(err)
	return arrays
}

// Run executes the program, compiling it first if these input shapes are new to it.
func (r *Runner) Run(p Program, inputs ...*Array) []*Array {
	c := r.trace(p, inputs)
	outputs := make([]*Array, len(c.shapes))
	if r.compiling != nil {
		if !c.started.Swap(true) {
			r.compiling.Go(c.compile)
		}
		for i, shape := range c.shapes {
			outputs[i] = &Array{shape: shape}
		}
		return outputs
	}
	check(c.compile())
	buffers, donate := make([]backends.Buffer, len(inputs)), make([]bool, len(inputs))
	for i, a := range inputs {
		buffers[i], donate[i] = a.buffer, i < p.InPlace
	}
	r.calls.Add(1)
	results := c.graph.RunWithBuffers(buffers, donate, r.device)
	for _, consumed := range inputs[:p.InPlace] {
		r.Keep(consumed).buffer = nil
	}
	for i, result := range results {
		outputs[i] = r.own(checked(result.DonateBuffer(r.client, r.device)), c.shapes[i])
	}
	return outputs
}

func (r *Runner) own(buffer backends.Buffer, shape shapes.Shape) *Array {
	a := &Array{buffer, shape}
	if r.owned != nil {
		r.owned[a] = true
	}
	return a
}

// Keep lets an array outlive a lent runner. The caller must free it.
func (r *Runner) Keep(a *Array) *Array {
	delete(r.owned, a)
	return a
}

// Free releases arrays now: Go's collector does not see device memory, so it would be too late.
// An array may be nil, or freed twice.
func (r *Runner) Free(arrays ...*Array) {
	for _, a := range arrays {
		if a != nil && a.buffer != nil {
			_ = r.client.BufferFinalize(a.buffer) // nothing more can be done for memory that will not be freed
			r.Keep(a).buffer = nil
		}
	}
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

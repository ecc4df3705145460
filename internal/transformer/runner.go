package transformer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/device"
)

// A Runner holds a network's weights on a device. It is safe for concurrent use, apart from Close.
type Runner struct {
	network Network
	weights [][]*tensors.Tensor // for each step
	graphs  map[*Block]compiled

	batchTokens int
	workers     int // batches in flight
}

// compiled graphs take the layout's two arrays, x, and the weights. Backward also
// takes, last, the gradient of the output, and returns that of x.
type compiled struct{ forward, backward *graph.Exec }

// NewRunner reads the weights, but for the table of words, and moves them to the device.
func NewRunner(ctx context.Context, d *device.Device, network Network) (*Runner, error) {
	backend, err := device.Graphs(d)
	if err != nil {
		return nil, err
	}
	r := &Runner{network: network, weights: make([][]*tensors.Tensor, len(network.Steps)), graphs: map[*Block]compiled{}}
	// On a CPU, small batches stay in the cache, and several at once keep every core busy.
	switch d.Name() {
	case device.CUDA:
		r.batchTokens, r.workers = 16384, 3
	case device.XLA:
		r.batchTokens, r.workers = 512, min(runtime.GOMAXPROCS(0), 16)
	default:
		r.batchTokens, r.workers = 256, min(runtime.GOMAXPROCS(0), 16)
	}
	if err := guarded(func() error { return r.load(ctx, backend) }); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Runner) load(ctx context.Context, backend backends.Backend) error {
	for i, step := range r.network.Steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, ok := r.graphs[step.Block]; !ok {
			r.graphs[step.Block] = compile(backend, step.Block)
		}
		for _, stored := range step.Weights {
			w, err := stored.Read()
			if err != nil {
				return err
			}
			t := tensors.FromFlatDataAndDimensions(w.Data, w.Dims...)
			r.weights[i] = append(r.weights[i], t)
			t.MustMaterializeOnDevice(backend, true, 0)
			t.FinalizeLocal()
		}
	}
	return nil
}

func compile(backend backends.Backend, block *Block) compiled {
	forward := func(in []*graph.Node) *graph.Node { return block.Graph(in[3:], in[2], Layout{in[0], in[1]}) }
	backward := func(in []*graph.Node) *graph.Node {
		last := len(in) - 1
		return graph.Gradient(graph.ReduceAllSum(graph.Mul(forward(in[:last]), in[last])), in[2])[0]
	}
	return compiled{graph.MustNewExec(backend, forward), graph.MustNewExec(backend, backward)}
}

// Close frees the device's memory.
func (r *Runner) Close() {
	for _, c := range r.graphs {
		c.forward.Finalize()
		c.backward.Finalize()
	}
	free(slices.Concat(r.weights...)...)
}

// Embed calls use for each batch, with the numbers of its texts and their vectors, which
// it may keep. The calls do not overlap. No text may be empty of tokens.
func (r *Runner) Embed(ctx context.Context, texts [][]int32, use func(batch []int, vectors [][]float32)) error {
	if len(texts) == 0 {
		return nil
	}
	lengths := make([]int, len(texts))
	for i, ids := range texts {
		lengths[i] = len(ids)
	}
	var mu sync.Mutex
	width := r.network.Width
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(r.workers)
	for _, b := range pack(lengths, r.batchTokens) {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			var pooled []float32
			err := guarded(func() (err error) {
				pooled, err = r.embed(failed, b, texts)
				return err
			})
			if err != nil {
				return err
			}
			var vectors [][]float32
			for i, row := range b.rows {
				for slot := range row {
					vectors = append(vectors, slices.Clone(pooled[(i*textsInRow(b.length)+slot)*width:][:width]))
				}
			}
			mu.Lock()
			defer mu.Unlock()
			use(slices.Concat(b.rows...), vectors)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (r *Runner) embed(ctx context.Context, b batch, texts [][]int32) ([]float32, error) {
	p, x, err := r.start(b, texts)
	if err != nil {
		return nil, err
	}
	defer func() { free(p.text, p.position, x) }()
	for i, step := range r.network.Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next := r.graphs[step.Block].forward.MustExec1(p.arguments(x, r.weights[i])...)
		free(x)
		x = next
	}
	return finite(x)
}

// Attribute returns gradient times input for each token of one text. It passes the
// text's vector to slope, which returns the gradient of a score at that vector.
func (r *Runner) Attribute(ctx context.Context, ids []int32, slope func(vector []float32) []float32) ([]float64, error) {
	shares := make([]float64, len(ids))
	return shares, guarded(func() error {
		p, x, err := r.start(batch{rows: [][]int{{0}}, height: 1, length: rowLength(len(ids))}, [][]int32{ids})
		if err != nil {
			return err
		}
		states := []*tensors.Tensor{x} // each step's input, then the output, then the gradients
		defer func() { free(append(states, p.text, p.position)...) }()
		last := func() *tensors.Tensor { return states[len(states)-1] }
		for i, step := range r.network.Steps {
			states = append(states, r.graphs[step.Block].forward.MustExec1(p.arguments(last(), r.weights[i])...))
		}
		pooled, err := finite(last())
		if err != nil {
			return err
		}
		gradient := make([]float32, len(pooled))
		copy(gradient, slope(pooled[:r.network.Width]))
		states = append(states, tensors.FromFlatDataAndDimensions(gradient, last().Shape().Dimensions...))
		for i, step := range slices.Backward(r.network.Steps) {
			if err := ctx.Err(); err != nil {
				return err
			}
			states = append(states, r.graphs[step.Block].backward.MustExec1(append(p.arguments(states[i], r.weights[i]), last())...))
		}
		if gradient, err = finite(last()); err != nil {
			return err
		}
		for i, v := range tensors.MustCopyFlatData[float32](x)[:len(ids)*r.network.Hidden] {
			shares[i/r.network.Hidden] += float64(v) * float64(gradient[i])
		}
		return nil
	})
}

// placement is a Layout's data.
type placement struct{ text, position *tensors.Tensor }

func (p placement) arguments(x *tensors.Tensor, weights []*tensors.Tensor) []any {
	arguments := []any{p.text, p.position, x}
	for _, w := range weights {
		arguments = append(arguments, w)
	}
	return arguments
}

// start looks the batch's words up. The table stays on disk: it can be most of a
// model's size, and a corpus uses little of it.
func (r *Runner) start(b batch, texts [][]int32) (placement, *tensors.Tensor, error) {
	size, hidden := b.height*b.length, r.network.Hidden
	text, position, x := slices.Repeat([]int32{-1}, size), make([]int32, size), make([]float32, size*hidden)
	read := map[int32][]float32{}
	for i, row := range b.rows {
		at := i * b.length
		for slot, t := range row {
			for n, id := range texts[t] {
				text[at], position[at] = int32(slot), int32(n)
				if word := x[at*hidden:][:hidden]; copy(word, read[id]) == 0 {
					if err := r.network.Words.ReadAt(word, int(id)*hidden); err != nil {
						return placement{}, nil, err
					}
					read[id] = word
				}
				at++
			}
		}
	}
	p := placement{tensors.FromFlatDataAndDimensions(text, b.height, b.length), tensors.FromFlatDataAndDimensions(position, b.height, b.length)}
	return p, tensors.FromFlatDataAndDimensions(x, b.height, b.length, hidden), nil
}

func finite(t *tensors.Tensor) ([]float32, error) {
	values := tensors.MustCopyFlatData[float32](t)
	for _, v := range values {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			return nil, errors.New("the network gave a value that is not a number, so its weights are damaged; get a fresh copy of the model")
		}
	}
	return values, nil
}

// free does not wait for the garbage collector, which cannot see a device's memory.
func free(all ...*tensors.Tensor) {
	for _, t := range all {
		_ = t.FinalizeAll() // nothing can be done about a buffer that will not go
	}
}

func guarded(f func() error) (err error) {
	if panicked := device.Guard(func() { err = f() }); panicked != nil {
		return panicked
	}
	return err
}

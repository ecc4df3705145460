package transformer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// A Runner holds a network's weights on a device. It is safe for concurrent use, apart from Close.
type Runner struct {
	network Network
	run     *graphs.Runner
	steps   []stage.Step
	words   *graphs.Array // nil if the table stays on disk

	batchTokens int
	workers     int // batches in flight
}

// NewRunner reads the weights and moves them to the device.
func NewRunner(ctx context.Context, d *device.Device, network Network) (*Runner, error) {
	r := &Runner{network: network, run: graphs.NewRunner(d)}
	// On a CPU, small batches stay in the cache, and several at once keep every core busy.
	switch {
	case r.run.GPUGeometry:
		r.batchTokens, r.workers = 16384, 3
	case d.Name() == device.XLA:
		r.batchTokens, r.workers = 512, min(runtime.GOMAXPROCS(0), 16)
	default:
		r.batchTokens, r.workers = 256, min(runtime.GOMAXPROCS(0), 16)
	}
	if err := graphs.Try(func() error { return r.load(ctx) }); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Runner) load(ctx context.Context) (err error) {
	for i, step := range r.network.Steps {
		r.steps = append(r.steps, stage.Step{Stage: step.Stage})
		for _, stored := range step.Weights {
			w, err := r.upload(ctx, stored)
			if err != nil {
				return err
			}
			r.steps[i].Weights = append(r.steps[i].Weights, w)
		}
	}
	// The table can be most of a model's size, and a corpus uses little of it. But a GPU would wait for its rows.
	if r.run.GPUGeometry {
		r.words, err = r.upload(ctx, r.network.Words)
	}
	return err
}

func (r *Runner) upload(ctx context.Context, stored weights.Stored) (*graphs.Array, error) {
	w, err := stored.Read()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return graphs.Put(r.run, w.Data, w.Dims...), nil
}

// Close frees the device's memory.
func (r *Runner) Close() {
	for _, step := range r.steps {
		r.run.Free(step.Weights...)
	}
	r.run.Free(r.words)
	r.run.Close()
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
	batches := pack(lengths, r.batchTokens)
	if err := r.compile(ctx, batches); err != nil {
		return err
	}
	var mu sync.Mutex
	width := r.network.Width
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(r.workers)
	for _, b := range batches {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			var pooled []float32
			err := r.within(func(run *graphs.Runner) (err error) {
				pooled, err = r.embed(failed, run, b, texts)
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

// compile readies the programs for every shape of batch at once.
func (r *Runner) compile(ctx context.Context, batches []batch) (err error) {
	failed := r.run.Rehearse(func(run *graphs.Runner) {
		seen := map[[2]int]bool{}
		for _, b := range batches {
			if shape := [2]int{b.height, b.length}; !seen[shape] && err == nil {
				seen[shape] = true
				_, err = r.embed(ctx, run, batch{height: b.height, length: b.length}, nil)
			}
		}
	})
	return cmp.Or(failed, err)
}

func (r *Runner) within(job func(*graphs.Runner) error) (err error) {
	failed := r.run.Within(0, func(run *graphs.Runner) { err = job(run) })
	return cmp.Or(failed, err)
}

func (r *Runner) embed(ctx context.Context, run *graphs.Runner, b batch, texts [][]int32) ([]float32, error) {
	steps, x, err := r.start(run, b, texts)
	if err != nil {
		return nil, err
	}
	pooled, _ := (&stage.Pass{Run: run, Context: ctx}).Then(x, nil, steps...)
	return finite(run, pooled)
}

// shortestAttributed is below shortestRow, since a lone text shares its row with none, most turns are short, and a reader is waiting.
const shortestAttributed = 16

// Attribute returns gradient times input for each token of one text. It passes the
// text's vector to slope, which returns the gradient of a score at that vector.
func (r *Runner) Attribute(ctx context.Context, ids []int32, slope func(vector []float32) []float32) ([]float64, error) {
	shares := make([]float64, len(ids))
	length := rowLength(len(ids))
	for length/2 >= max(len(ids), shortestAttributed) {
		length /= 2
	}
	return shares, r.within(func(run *graphs.Runner) error {
		steps, x, err := r.start(run, batch{rows: [][]int{{0}}, height: 1, length: length}, [][]int32{ids})
		if err != nil {
			return err
		}
		output, back := (&stage.Pass{Run: run, Context: ctx, Record: true}).Through(x, steps...)
		pooled, err := finite(run, output)
		if err != nil {
			return err
		}
		d := graphs.Compose(run, output.Dims(), func(d []float32) { copy(d, slope(pooled[:r.network.Width])) })
		gradient, err := finite(run, back(d))
		if err != nil {
			return err
		}
		words, hidden := graphs.View[float32](run, x), r.network.Hidden
		for i := range shares {
			shares[i] = stage.Share(gradient[i*hidden:], words[i*hidden:][:hidden])
		}
		return nil
	})
}

func finite(run *graphs.Runner, a *graphs.Array) ([]float32, error) {
	values := graphs.Get[float32](run, a)
	return values, CheckFinite(values)
}

// CheckFinite refuses a network's result that holds NaN or an infinity.
func CheckFinite(values []float32) error {
	for _, v := range values {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			return errors.New("the network gave a value that is not a number, so its weights are damaged; get a fresh copy of the model")
		}
	}
	return nil
}

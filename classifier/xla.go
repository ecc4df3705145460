package classifier

import (
	"context"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/mechtrace/mechtrace/internal/device"
)

const (
	// A step takes as many runs at once as keep the hidden activations under this many numbers:
	// on a CPU so that they stay in cache, on a GPU so that they fit in memory.
	cpuActivations = 1 << 18
	gpuActivations = 1 << 27
	// lossRows is how many rows are sent to the device at once for the final loss.
	lossRows = 2048
)

// xlaTrainer compiles one step of the whole grid and calls it repeatedly. The posteriors stay on
// the device, and so do the rows if every step uses the same ones.
type xlaTrainer struct {
	*problem
	backend     backends.Backend
	dtype       dtypes.DType
	activations int

	stepExec, lossExec *graph.Exec
	params, velocity   *tensors.Tensor // runs x (n+1); see startParams
	loaded             *batch
	x, target          *tensors.Tensor // of loaded
}

func newXLATrainer(d *device.Device, p *problem, start []float32) (*xlaTrainer, error) {
	backend, err := device.Graphs(d)
	if err != nil {
		return nil, err
	}
	t := &xlaTrainer{problem: p, backend: backend, dtype: dtypes.Float32, activations: cpuActivations}
	if d.Precision() == device.F64 {
		t.dtype = dtypes.Float64
	}
	if d.Name() == device.CUDA {
		t.activations = gpuActivations
	}
	var params []float64
	for run := range p.runs() {
		params = append(params, p.startParams(start, run)...)
	}
	return t, device.Guard(func() {
		t.params = t.tensor(params, p.runs(), p.size()+1)
		t.velocity = tensors.FromShape(t.params.Shape())
		t.stepExec, t.lossExec = graph.MustNewExec(backend, t.stepGraph), graph.MustNewExec(backend, t.lossGraph)
	})
}

func (t *xlaTrainer) stepGraph(params, velocity, noise, x, target node) []node {
	g := params.Graph()
	rates := make([]float64, t.runs())
	for run := range rates {
		rates[run] = t.rate(run)
	}
	perRun := []node{params, velocity, t.constant(g, rates), t.seedOfRun(g)}
	results := []node{params, velocity, t.constant(g, make([]float64, t.runs()))}
	return inGroups(t.groupSize(x), perRun, t.sharedInputs(noise, x, target), results, func(in []node) []node {
		return t.sgdGraph(in[0], in[1], in[2], graph.Gather(in[4], in[3]), batchNodes{in[5], in[6], in[7]})
	})
}

// lossGraph returns the data loss and the KL term apart, since only the first adds over rows.
func (t *xlaTrainer) lossGraph(params, noise, x, target node) []node {
	g := params.Graph()
	zeros := t.constant(g, make([]float64, t.runs()))
	return inGroups(t.groupSize(x), []node{params, t.seedOfRun(g)}, t.sharedInputs(noise, x, target), []node{zeros, zeros}, func(in []node) []node {
		theta, raw := t.splitParams(in[0])
		f := t.forwardGraph(theta, raw, graph.Gather(in[2], in[1]), batchNodes{in[3], in[4], in[5]})
		return []node{f.dataLoss, f.klLoss}
	})
}

// constant stands in for graph.Zeros and its kin outside the loop over groups. GoMLX caches their
// scalars by graph, and the loop's body would be handed one that it may not use.
func (t *xlaTrainer) constant(g *graph.Graph, values []float64) node {
	return graph.ConvertDType(graph.Const(g, values), t.dtype)
}

// sharedInputs returns the noise, and then the fields of batchNodes.
func (t *xlaTrainer) sharedInputs(noise, x, target node) []node {
	x = graph.ConvertDType(x, t.dtype)
	return []node{graph.ConvertDType(noise, t.dtype), x, graph.Transpose(x, 0, 1), target}
}

func (t *xlaTrainer) seedOfRun(g *graph.Graph) node {
	seeds := make([]int32, t.runs())
	for run := range seeds {
		seeds[run] = int32(t.seed(run))
	}
	return column(graph.Const(g, seeds))
}

// groupSize is the largest divisor of the number of runs whose activations are within bounds.
func (t *xlaTrainer) groupSize(x node) int {
	size := max(1, min(t.runs(), t.activations/x.Shape().Size()))
	for t.runs()%size != 0 {
		size--
	}
	return size
}

func (t *xlaTrainer) step(ctx context.Context, b *batch, noise []float32) (losses []float64, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = device.Guard(func() {
		t.load(b, b.rows())
		sample := tensors.FromFlatDataAndDimensions(noise, t.seeds, t.size())
		defer release(sample)
		out := t.stepExec.MustExec(t.params, t.velocity, sample, t.x, t.target)
		release(t.params, t.velocity)
		t.params, t.velocity, losses = out[0], out[1], take(out[2])
	})
	return losses, err
}

func (t *xlaTrainer) loss(ctx context.Context, b *batch, noise []float32) ([]float64, error) {
	losses := make([]float64, t.runs())
	err := device.Guard(func() {
		sample := tensors.FromFlatDataAndDimensions(noise, t.seeds, t.size())
		defer release(sample)
		for from := 0; from < b.rows() && ctx.Err() == nil; from += lossRows {
			t.load(b.slice(from, min(b.rows(), from+lossRows), t.dim), min(b.rows(), lossRows))
			out := t.lossExec.MustExec(t.params, sample, t.x, t.target)
			data, kl := take(out[0]), take(out[1])
			for run := range losses {
				if losses[run] += data[run]; from == 0 {
					losses[run] += kl[run]
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return losses, ctx.Err()
}

// load makes b the current batch, padded to the given number of rows with rows of no weight.
func (t *xlaTrainer) load(b *batch, rows int) {
	if b == t.loaded {
		return
	}
	release(t.x, t.target)
	t.x = tensors.FromShape(shapes.Make(dtypes.Float32, rows, t.dim))
	tensors.MustMutableFlatData(t.x, func(flat []float32) { copy(flat, b.x) })
	target := make([]float64, t.classes*rows)
	for i, label := range b.labels {
		target[label*rows+i] = b.weight[i]
	}
	t.loaded, t.target = b, t.tensor(target, t.classes, rows)
}

func (t *xlaTrainer) means() (means []float32, err error) {
	err = device.Guard(func() {
		params := values(t.params)
		for run := range t.runs() {
			means = append(means, convert[float32](params[run*(t.size()+1):][:t.size()])...)
		}
	})
	return means, err
}

func (t *xlaTrainer) close() {
	release(t.params, t.velocity, t.x, t.target)
	t.stepExec.Finalize()
	t.lossExec.Finalize()
}

func (t *xlaTrainer) tensor(flat []float64, dims ...int) *tensors.Tensor {
	if t.dtype == dtypes.Float64 {
		return tensors.FromFlatDataAndDimensions(flat, dims...)
	}
	return tensors.FromFlatDataAndDimensions(convert[float32](flat), dims...)
}

func values(t *tensors.Tensor) []float64 {
	if t.DType() == dtypes.Float64 {
		return tensors.MustCopyFlatData[float64](t)
	}
	return convert[float64](tensors.MustCopyFlatData[float32](t))
}

// take returns a tensor's values and frees it.
func take(t *tensors.Tensor) []float64 {
	defer release(t)
	return values(t)
}

// release frees device memory now, which Go's collector cannot see and would leave for long.
func release(all ...*tensors.Tensor) {
	for _, t := range all {
		if t != nil {
			_ = t.FinalizeAll() // nothing can be done about a buffer that will not be freed
		}
	}
}

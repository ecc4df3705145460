package classifier

import (
	"context"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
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
	run         *graphs.Runner
	dtype       dtypes.DType
	activations int

	params, velocity *graphs.Array // runs x (n+1); see startParams
	loaded           *batch
	x, target        *graphs.Array // of loaded
}

func newXLATrainer(d *device.Device, p *problem, start []float32) (*xlaTrainer, error) {
	t := &xlaTrainer{problem: p, run: graphs.NewRunner(d), dtype: dtypes.Float32, activations: cpuActivations}
	if d.Precision() == device.F64 {
		t.dtype = dtypes.Float64
	}
	if t.run.GPUGeometry {
		t.activations = gpuActivations
	}
	var params []float64
	for run := range p.runs() {
		params = append(params, p.startParams(start, run)...)
	}
	return t, graphs.Guard(func() {
		t.params, t.velocity = t.put(params, p.runs(), p.size()+1), t.put(make([]float64, len(params)), p.runs(), p.size()+1)
	})
}

func (t *xlaTrainer) stepGraph(in []node) []node {
	params, velocity, noise, x, target := in[0], in[1], in[2], in[3], in[4]
	g := params.Graph()
	rates := make([]float64, t.runs())
	for run := range rates {
		rates[run] = t.rate(run)
	}
	perRun := []node{params, velocity, t.constant(g, rates), t.seedOfRun(g)}
	results := []node{params, velocity, t.constant(g, make([]float64, t.runs()))}
	return inGroups(t.groupSize(x), perRun, t.batchNodes(noise, x, target), results, func(group []node, b batchNodes) []node {
		params, velocity, rates, seeds := group[0], group[1], group[2], group[3]
		return t.sgdGraph(params, velocity, rates, graph.Gather(b.noise, seeds), b)
	})
}

// lossGraph returns the data loss and the KL term apart, since only the first adds over rows.
func (t *xlaTrainer) lossGraph(in []node) []node {
	params, noise, x, target := in[0], in[1], in[2], in[3]
	g := params.Graph()
	zeros := t.constant(g, make([]float64, t.runs()))
	return inGroups(t.groupSize(x), []node{params, t.seedOfRun(g)}, t.batchNodes(noise, x, target), []node{zeros, zeros}, func(group []node, b batchNodes) []node {
		params, seeds := group[0], group[1]
		theta, raw := t.splitParams(params)
		f := t.forwardGraph(theta, raw, graph.Gather(b.noise, seeds), b)
		return []node{f.dataLoss, f.klLoss}
	})
}

func (t *xlaTrainer) constant(g *graph.Graph, values []float64) node {
	return graph.ConvertDType(graph.Const(g, values), t.dtype)
}

func (t *xlaTrainer) batchNodes(noise, x, target node) batchNodes {
	x = graph.ConvertDType(x, t.dtype)
	return batchNodes{x: x, xT: graph.Transpose(x, 0, 1), target: target, noise: graph.ConvertDType(noise, t.dtype)}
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
	err = graphs.Guard(func() {
		t.load(b, max(b.rows(), minibatchRows)) // one shape, however many of the draws repeat
		sample := graphs.Put(t.run, noise, t.seeds, t.size())
		defer t.run.Free(sample)
		out := t.run.Run(graphs.Program{Name: "classifier_step", Build: t.stepGraph}, t.params, t.velocity, sample, t.x, t.target)
		t.run.Free(t.params, t.velocity)
		t.params, t.velocity, losses = out[0], out[1], t.take(out[2])
	})
	return losses, err
}

func (t *xlaTrainer) loss(ctx context.Context, b *batch, noise []float32) ([]float64, error) {
	losses := make([]float64, t.runs())
	err := graphs.Guard(func() {
		sample := graphs.Put(t.run, noise, t.seeds, t.size())
		defer t.run.Free(sample)
		for from := 0; from < b.rows() && ctx.Err() == nil; from += lossRows {
			t.load(b.slice(from, min(b.rows(), from+lossRows), t.dim), min(b.rows(), lossRows))
			out := t.run.Run(graphs.Program{Name: "classifier_loss", Build: t.lossGraph}, t.params, sample, t.x, t.target)
			data, kl := t.take(out[0]), t.take(out[1])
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
	t.run.Free(t.x, t.target)
	t.x = graphs.Compose(t.run, []int{rows, t.dim}, func(flat []float32) { copy(flat, b.x) })
	target := make([]float64, t.classes*rows)
	for i, label := range b.labels {
		target[label*rows+i] = b.weight[i]
	}
	t.loaded, t.target = b, t.put(target, t.classes, rows)
}

func (t *xlaTrainer) means() (means []float32, err error) {
	err = graphs.Guard(func() {
		params := t.get(t.params)
		for run := range t.runs() {
			means = append(means, convert[float32](params[run*(t.size()+1):][:t.size()])...)
		}
	})
	return means, err
}

func (t *xlaTrainer) close() {
	t.run.Free(t.params, t.velocity, t.x, t.target)
	t.run.Close()
}

// put copies values to the device, in its precision.
func (t *xlaTrainer) put(flat []float64, dims ...int) *graphs.Array {
	if t.dtype == dtypes.Float64 {
		return graphs.Put(t.run, flat, dims...)
	}
	return graphs.Put(t.run, convert[float32](flat), dims...)
}

func (t *xlaTrainer) get(a *graphs.Array) []float64 {
	if t.dtype == dtypes.Float64 {
		return graphs.Get[float64](t.run, a)
	}
	return convert[float64](graphs.View[float32](t.run, a))
}

// take returns an array's values and frees it.
func (t *xlaTrainer) take(a *graphs.Array) []float64 {
	defer t.run.Free(a)
	return t.get(a)
}

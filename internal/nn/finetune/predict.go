package finetune

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

var errNotANumber = errors.New("the tuned network gave a value that is not a number, so its weights are damaged; copy the model again")

// A Predictor applies a tuned network. It is safe for concurrent use, apart from Close.
type Predictor struct {
	base   *Base
	packed *packed // nil if the device's graphs predict

	run    *graphs.Runner
	graphs func() (*trainable.Predictor, error) // moves the weights to the device, once
	loaded *trainable.Predictor
}

// NewPredictor readies a model that was tuned from this encoder.
func (b *Base) NewPredictor(ctx context.Context, d *device.Device, m *Model) (*Predictor, error) {
	network := b.network(m.Targets)
	weights, err := find(m.Weights, "", network)
	if err != nil {
		return nil, err
	}
	p := &Predictor{base: b, run: graphs.NewRunner(d)}
	p.graphs = sync.OnceValues(func() (*trainable.Predictor, error) {
		err := graphs.Guard(func() { p.loaded = trainable.NewPredictor(p.run, network, weights) })
		return p.loaded, err
	})
	if set := kernelsFor(d); set != nil {
		p.packed, err = b.pack(ctx, set, weights)
	}
	return p, err
}

// Close frees the device's memory. It leaves the Base open.
func (p *Predictor) Close() {
	if p.loaded != nil {
		p.loaded.Close()
	}
	p.run.Close()
}

// Predict returns each example's log-odds for each target. Progress, which may be nil, counts examples.
func (p *Predictor) Predict(ctx context.Context, examples []Example, progress func(done, total int)) ([][]float64, error) {
	pairs, err := p.base.readAll(ctx, examples)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	logOdds, done := make([][]float64, len(pairs)), 0
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	if p.run.GPUGeometry {
		group.SetLimit(3)
	}
	for _, b := range p.batches(pairs) {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			outputs, err := p.predict(failed, pairs, b)
			if err = cmp.Or(err, allFinite(slices.Concat(outputs...))); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for slot, i := range slices.Concat(b.rows...) {
				logOdds[i] = outputs[slot]
			}
			if done += len(outputs); progress != nil {
				progress(done, len(pairs))
			}
			return nil
		})
	}
	return logOdds, cmp.Or(group.Wait(), ctx.Err())
}

// The tokens in a batch. On a CPU, small batches stay in the cache, and several at once keep every core busy.
const kernelCells, cpuCells, gpuCells = 256, 512, 4096

func (p *Predictor) batches(pairs []pair) (batches []batch) {
	order, lengths := make([]int, len(pairs)), make([]int, len(pairs))
	for i := range pairs {
		order[i], lengths[i] = i, len(pairs[i].ids)
	}
	switch {
	case p.packed != nil:
		for _, row := range transformer.Batches(lengths, kernelCells, p.packed.panel) {
			batches = append(batches, batch{rows: [][]int{row}})
		}
	case p.run.GPUGeometry:
		batches = plan(pairs, order, gpuCells)
	default:
		batches = plan(pairs, order, cpuCells)
	}
	if len(batches) == 1 && len(batches[0].rows) == 1 { // one short request need not pay for a whole batch
		batches[0].height = 1
	}
	return batches
}

func (p *Predictor) predict(ctx context.Context, pairs []pair, b batch) (outputs [][]float64, err error) {
	sheet, err := p.base.sheet(pairs, b)
	if err != nil {
		return nil, err
	}
	if p.packed != nil {
		return p.packed.predict(ctx, sheet.Rows[0])
	}
	err = p.within(func(network *trainable.Predictor, run *graphs.Runner) { outputs = network.PredictSheet(run, sheet) })
	return outputs, err
}

func (p *Predictor) within(job func(*trainable.Predictor, *graphs.Runner)) error {
	network, err := p.graphs()
	if err != nil {
		return err
	}
	return p.run.Within(0, func(run *graphs.Runner) { job(network, run) })
}

func allFinite(values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !finite(v) }) {
		return errNotANumber
	}
	return nil
}

// A Share is the contribution of the token at Text[Start:End] to a target's log-odds.
type Share struct {
	Start, End int
	LogOdds    float64
}

// Saliency returns gradient times input for each token of the example's own text that the network reads.
func (p *Predictor) Saliency(e Example, target int) ([]Share, error) {
	pair, own := p.base.read(e)
	text, err := p.base.text(pair)
	if err != nil {
		return nil, err
	}
	var slopes []float64
	err = p.within(func(network *trainable.Predictor, run *graphs.Runner) {
		slopes = network.Of(target).ExplainText(run, text, rowFor(pair))
	})
	if err = cmp.Or(err, allFinite(slopes)); err != nil {
		return nil, err
	}
	var shares []Share
	for i, token := range own {
		if token.End > token.Start {
			shares = append(shares, Share{token.Start, token.End, slopes[pair.turn+i]})
		}
	}
	return shares, nil
}

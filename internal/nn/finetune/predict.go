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
)

var errNotANumber = errors.New("the tuned network gave a value that is not a number, so its weights are damaged; copy the model again")

// A Predictor holds a tuned network on a device. It is safe for concurrent use, apart from Close.
type Predictor struct {
	base    *Base
	run     *graphs.Runner
	network *trainable.Predictor

	cells, workers int // of a batch, and batches in flight
}

// NewPredictor readies a model that was tuned from this encoder.
func (b *Base) NewPredictor(d *device.Device, m *Model) (*Predictor, error) {
	network := b.network(m.Targets)
	weights, err := find(m.Weights, "", network)
	if err != nil {
		return nil, err
	}
	// On a CPU, small batches stay in the cache, and several at once keep every core busy.
	p := &Predictor{base: b, run: graphs.NewRunner(d), cells: 512, workers: min(runtime.GOMAXPROCS(0), 16)}
	if p.run.GPUGeometry {
		p.cells, p.workers = 4096, 3
	}
	if err := graphs.Guard(func() { p.network = trainable.NewPredictor(p.run, network, weights) }); err != nil {
		return nil, err
	}
	return p, nil
}

// Close frees the device's memory. It leaves the Base open.
func (p *Predictor) Close() {
	p.network.Close()
	p.run.Close()
}

// Predict returns each example's log-odds for each target. Progress, which may be nil, counts examples.
func (p *Predictor) Predict(ctx context.Context, examples []Example, progress func(done, total int)) ([][]float64, error) {
	pairs, err := p.base.readAll(ctx, examples)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(pairs))
	for i := range order {
		order[i] = i
	}
	batches := plan(pairs, order, p.cells)
	if len(batches) == 1 && len(batches[0].rows) == 1 { // one short request need not pay for a whole batch
		batches[0].height = 1
	}
	var mu sync.Mutex
	logOdds, done := make([][]float64, len(pairs)), 0
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(p.workers)
	for _, b := range batches {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			outputs, err := p.predict(pairs, b)
			if err != nil {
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

func (p *Predictor) predict(pairs []pair, b batch) (outputs [][]float64, err error) {
	sheet, err := p.base.sheet(pairs, b)
	if err != nil {
		return nil, err
	}
	err = p.run.Within(0, func(run *graphs.Runner) { outputs = p.network.PredictSheet(run, sheet) })
	return outputs, cmp.Or(err, allFinite(slices.Concat(outputs...)))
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
	err = p.run.Within(0, func(run *graphs.Runner) { slopes = p.network.Of(target).ExplainText(run, text, rowFor(pair)) })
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

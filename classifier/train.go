package classifier

import (
	"context"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// Report says how each run of the grid went.
type Report struct {
	Recipe string `json:"recipe"`
	Runs   []Run  `json:"runs"`
	// Winner is the index in Runs of the lowest final loss, the earliest on a tie.
	Winner int `json:"winner"`
}

// Run is the training of one network at one learning rate from one seed.
type Run struct {
	Rate float64 `json:"rate"`
	Seed uint64  `json:"seed"`
	// Diverged is set if the loss or the weights stopped being finite. The run then has no
	// FinalLoss, and its Curve ends with the last finite loss.
	Diverged  bool    `json:"diverged"`
	FinalLoss float64 `json:"final_loss,omitzero"`
	// Curve is the loss at each step, on that step's rows and weight sample.
	Curve []float64 `json:"curve,omitempty"`
}

// trainer holds the posterior and the momentum of every run of a grid. Each noise argument is
// seeds x n, and each result has an entry for each run.
type trainer interface {
	// step takes one SGD step and returns the losses from before it.
	step(ctx context.Context, b *batch, noise []float32) ([]float64, error)
	// loss is the loss on b at one weight sample.
	loss(ctx context.Context, b *batch, noise []float32) ([]float64, error)
	// means returns the posterior means, runs x n.
	means() ([]float32, error)
	close()
}

// Train fits a grid of learning rates and seeds to the rows of x (N x dim) and their labels
// (0 to classes-1), and returns the network with the lowest final loss.
//
// Each run has the posterior N(theta, rho² I) over its n weights and minimises
//
//	(1/N) sum_i w[y_i] nll_i + KL / max(N, n),   KL = (n/2) log(1 + |theta|² / (n rho²))
//
// by SGD with Nesterov momentum and one weight sample a step. On the cpu backend the runs share
// the cores; on XLA they are batched in one graph. Train fails if fewer than two classes have
// examples, or if every run diverges.
func Train(ctx context.Context, d *device.Device, x []float32, dim int, labels []int, classes int, o Options) (*Classifier, *Report, error) {
	g, err := newGrid(o)
	if err != nil {
		return nil, nil, err
	}
	p, err := newProblem(x, labels, shape{dim, classes}, g)
	if err != nil {
		return nil, nil, err
	}
	if d, err = device.OrFastest(d); err != nil {
		return nil, nil, err
	}
	return p.train(ctx, d, o)
}

// xlaPaysFrom is the width from which the balanced recipe is quicker on XLA for the CPU, compiling included.
const xlaPaysFrom = 256

func newTrainer(d *device.Device, p *problem, start []float32) (trainer, error) {
	if d.Name() == device.CPU || graphs.Of(d).Optional && kernels.Best() != nil && p.balanced() && p.dim < xlaPaysFrom {
		return newCPUTrainer(p, start), nil
	}
	return newXLATrainer(d, p, start)
}

func (p *problem) train(ctx context.Context, d *device.Device, o Options) (*Classifier, *Report, error) {
	random := newRandomness(p, o.Seed)
	t, err := newTrainer(d, p, random.start())
	if err != nil {
		return nil, nil, err
	}
	defer t.close()

	runs := make([]Run, p.runs())
	for i := range runs {
		runs[i] = Run{Rate: p.rate(i), Seed: o.Seed + uint64(p.seed(i))}
	}
	var losses []float64
	for step := range p.steps {
		if losses, err = t.step(ctx, random.stepBatch(), random.noise()); err != nil {
			return nil, nil, err
		}
		for i, loss := range losses {
			if runs[i].Diverged = runs[i].Diverged || !finite(loss); !runs[i].Diverged {
				runs[i].Curve = append(runs[i].Curve, loss)
			}
		}
		if o.Progress != nil {
			o.Progress(step+1, p.steps)
		}
	}
	if p.balanced() {
		if losses, err = meanLoss(ctx, t, random); err != nil {
			return nil, nil, err
		}
	}
	means, err := t.means()
	if err != nil {
		return nil, nil, err
	}
	return p.choose(runs, losses, means)
}

// meanLoss is the loss on all rows, averaged over weight samples.
func meanLoss(ctx context.Context, t trainer, random *randomness) ([]float64, error) {
	mean := make([]float64, random.runs())
	for sample := range finalLossSamples {
		losses, err := t.loss(ctx, random.lossBatch(sample), random.noise())
		if err != nil {
			return nil, fmt.Errorf("scoring the classifier's runs: %w", err)
		}
		for i, loss := range losses {
			mean[i] += loss / finalLossSamples
		}
	}
	return mean, nil
}

func (p *problem) choose(runs []Run, losses []float64, means []float32) (*Classifier, *Report, error) {
	n, winner := p.size(), -1
	for i := range runs {
		run := &runs[i]
		if run.Diverged = run.Diverged || !finite(losses[i]) || firstNonFinite(means[i*n:][:n]) >= 0; run.Diverged {
			continue
		}
		run.FinalLoss = losses[i]
		if winner < 0 || run.FinalLoss < runs[winner].FinalLoss {
			winner = i
		}
	}
	if winner < 0 {
		return nil, nil, errors.New("the classifier diverged at every learning rate; scale the vectors to about unit length")
	}
	weights := append([]float32(nil), means[winner*n:][:n]...)
	return &Classifier{Dim: p.dim, Counts: p.counts, Weights: weights}, &Report{Recipe: p.recipe, Runs: runs, Winner: winner}, nil
}

package classifier

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
)

// cpuTrainer is the reference: float64, with the runs spread over the cores.
type cpuTrainer struct {
	*problem
	params, velocity [][]float64 // for each run; see startParams
	workers          []*objective
}

func newCPUTrainer(p *problem, start []float32) *cpuTrainer {
	t, n := &cpuTrainer{problem: p}, p.size()
	for run := range p.runs() {
		t.params = append(t.params, p.startParams(start, run))
		t.velocity = append(t.velocity, make([]float64, n+1))
	}
	for range min(runtime.GOMAXPROCS(0), p.runs()) {
		t.workers = append(t.workers, newObjective(p.shape, p.klWeight))
	}
	return t
}

func (t *cpuTrainer) step(ctx context.Context, b *batch, noise []float32) ([]float64, error) {
	return t.eachRun(ctx, noise, func(o *objective, run int, noise []float32) float64 {
		params, velocity, rate := t.params[run], t.velocity[run], t.rate(run)
		loss := o.evaluate(params, noise, b, true)
		clip := 1.0
		if t.balanced() {
			clip = 1 / max(1, math.Sqrt(floats.Dot(o.gradient, o.gradient)))
		}
		for i, g := range o.gradient {
			g *= clip
			velocity[i] = momentum*velocity[i] + g
			params[i] -= rate * (g + momentum*velocity[i])
		}
		return loss
	})
}

func (t *cpuTrainer) loss(ctx context.Context, b *batch, noise []float32) ([]float64, error) {
	return t.eachRun(ctx, noise, func(o *objective, run int, noise []float32) float64 {
		return o.evaluate(t.params[run], noise, b, false)
	})
}

func (t *cpuTrainer) eachRun(ctx context.Context, noise []float32, do func(o *objective, run int, noise []float32) float64) ([]float64, error) {
	losses, n := make([]float64, t.runs()), t.size()
	var taken atomic.Int64
	var group sync.WaitGroup
	for _, o := range t.workers {
		group.Go(func() {
			for run := int(taken.Add(1)) - 1; run < len(losses) && ctx.Err() == nil; run = int(taken.Add(1)) - 1 {
				losses[run] = do(o, run, noise[t.seed(run)*n:][:n])
			}
		})
	}
	group.Wait()
	return losses, ctx.Err()
}

func (t *cpuTrainer) means() ([]float32, error) {
	var means []float32
	for _, params := range t.params {
		means = append(means, convert[float32](params[:t.size()])...)
	}
	return means, nil
}

func (t *cpuTrainer) close() {}

// objective evaluates the DE-ELBO loss and its gradient, reusing its buffers.
type objective struct {
	*pass
	klWeight         float64
	sample, gradient []float64
	byHidden         []float64 // one tile of rows
}

func newObjective(s shape, klWeight float64) *objective {
	return &objective{newPass(s, tileRows), klWeight, make([]float64, s.size()), make([]float64, s.size()+1), make([]float64, tileRows*s.dim)}
}

// evaluate returns the loss at the weights theta + rho noise. If asked, it leaves the gradient
// with respect to params in o.gradient.
func (o *objective) evaluate(params []float64, noise []float32, b *batch, withGradient bool) float64 {
	size := o.size()
	n, theta, raw := float64(size), params[:size], params[size]
	rho := max(raw, 0) + math.Log1p(math.Exp(-math.Abs(raw)))
	priorVariance := floats.Dot(theta, theta)/n + rho*rho
	for i, e := range noise {
		o.sample[i] = theta[i] + rho*float64(e)
	}
	clear(o.gradient)

	loss := o.klWeight * n / 2 * math.Log(priorVariance/(rho*rho))
	for from := 0; from < b.rows(); from += tileRows {
		tile := b.slice(from, min(b.rows(), from+tileRows), o.dim)
		loss += o.forward(tile)
		if withGradient {
			o.backward(tile)
		}
	}
	if withGradient {
		byRho := o.klWeight * n * (rho/priorVariance - 1/rho)
		for i, e := range noise {
			byRho += o.gradient[i] * float64(e)
		}
		o.gradient[size] = byRho / (1 + math.Exp(-raw))
		floats.AddScaled(o.gradient[:size], o.klWeight/priorVariance, theta)
	}
	return loss
}

// forward returns a tile's data loss, and leaves its class probabilities in o.logits.
func (o *objective) forward(tile *batch) (loss float64) {
	o.run(o.sample, tile.x)
	for i, label := range tile.labels {
		logits := o.logits[i*o.classes:][:o.classes]
		own := logits[label]
		loss += tile.weight[i] * (softmax(logits) - own)
	}
	return loss
}

// backward adds the gradient of the tile that forward saw last.
func (o *objective) backward(tile *batch) {
	rows, w, g := tile.rows(), split(o.shape, o.sample), split(o.shape, o.gradient[:o.size()])
	for i, label := range tile.labels {
		row := o.logits[i*o.classes:][:o.classes]
		row[label]--
		floats.Scale(tile.weight[i], row)
		floats.Add(g.outBias, row)
	}
	byLogit, byHidden := matrix(rows, o.classes, o.logits), matrix(rows, o.dim, o.byHidden[:rows*o.dim])
	o.product.Add(blas.Trans, blas.NoTrans, byLogit, matrix(rows, o.dim, o.hidden), matrix(o.classes, o.dim, g.out))
	clear(byHidden.Data)
	o.product.Add(blas.NoTrans, blas.NoTrans, byLogit, matrix(o.classes, o.dim, w.out), byHidden)
	for i := range rows {
		row := byHidden.Data[i*o.dim:][:o.dim]
		for unit, activation := range o.hidden[i*o.dim:][:len(row)] {
			row[unit] = ifPositive(activation, row[unit])
		}
		floats.Add(g.hiddenBias, row)
	}
	o.product.Add(blas.Trans, blas.NoTrans, byHidden, matrix(rows, o.dim, o.x), matrix(o.dim, o.dim, g.hidden))
}

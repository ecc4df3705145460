package trainable

import (
	"context"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// Token is one input of a network.
type Token struct {
	Vector []float32
	// Fixed marks a token that the student did not write, such as [CLS]. Saliency leaves it alone.
	Fixed bool
}

// Predictor applies a network with fixed weights. It is safe for concurrent use.
type Predictor struct {
	run     *graphs.Runner
	network Network
	weights [][]*tensor
	output  int
}

// NewPredictor copies the weights to the device.
func NewPredictor(run *graphs.Runner, network Network, weights Weights) *Predictor {
	return &Predictor{run: run, network: network, weights: upload(run, weights)}
}

// Of returns a view that predicts and explains another of the head's outputs than the first. It is not to be closed.
func (p *Predictor) Of(output int) *Predictor {
	view := *p
	view.output = output
	return &view
}

// Close frees the device's memory.
func (p *Predictor) Close() { free(p.run, p.weights) }

// probe is an answer with its word vectors scaled: 0 is the baseline and 1 the answer itself.
type probe struct {
	tokens []Token
	scale  float64

	value  float64   // the prediction
	slopes []float64 // for each token, gradient . unscaled vector
}

// Predict returns the network's output for each non-empty list of tokens.
func (p *Predictor) Predict(ctx context.Context, answers [][]Token) ([]float64, error) {
	probes := wholeProbes(answers)
	if err := p.evaluate(ctx, probes, false); err != nil {
		return nil, err
	}
	values := make([]float64, len(probes))
	for i, probe := range probes {
		values[i] = probe.value
	}
	return values, nil
}

func wholeProbes(answers [][]Token) []*probe {
	probes := make([]*probe, len(answers))
	for i, tokens := range answers {
		probes[i] = &probe{tokens: tokens, scale: 1}
	}
	return probes
}

// evaluate fills in the probes, passing those of like length together.
func (p *Predictor) evaluate(ctx context.Context, probes []*probe, slopes bool) error {
	lengths := make([]int, len(probes))
	for i, probe := range probes {
		lengths[i] = len(probe.tokens)
	}
	for order := longestFirst(lengths); len(order) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		var together []*probe
		tokens := 0
		for len(order) > 0 && len(together) < leastSlots && (tokens == 0 || tokens+lengths[order[0]] <= p.network.grid().passTokens) {
			together, tokens, order = append(together, probes[order[0]]), tokens+lengths[order[0]], order[1:]
		}
		p.pass(together, slopes)
	}
	return nil
}

func (p *Predictor) pass(probes []*probe, slopes bool) {
	run := p.run
	lengths := make([]int, len(probes))
	for i, probe := range probes {
		lengths[i] = len(probe.tokens)
	}
	b := newBatch(run, lengths, p.network.grid(), true)
	defer b.free(run)
	vectors := NewArray(b.size(), p.network.Width())
	for i, probe := range probes {
		for j, token := range probe.tokens {
			row, scale := vectors.Row(b.cells[i][j]), float32(probe.scale)
			if token.Fixed {
				scale = 1
			}
			for k, v := range token.Vector {
				row[k] = scale * v
			}
		}
	}
	x := graphs.Put(run, vectors.Data, vectors.Dims...)
	outputs, back := p.network.apply(newPass(b, stage.Pass{Run: run, Record: slopes}), p.weights, x)
	defer run.Free(x, outputs)
	chosen := NewArray(outputs.Dims()...)
	for i, values := range readOutputs(run, outputs)[:len(probes)] {
		probes[i].value, chosen.Row(i)[p.output] = values[p.output], 1
	}
	if !slopes {
		return
	}
	dx := back(graphs.Put(run, chosen.Data, chosen.Dims...))
	defer run.Free(dx)
	gradients := Array{vectors.Dims, graphs.Get[float32](run, dx)}
	for i, probe := range probes {
		probe.slopes = make([]float64, len(probe.tokens))
		for j, token := range probe.tokens {
			if !token.Fixed {
				probe.slopes[j] = stage.Share(gradients.Row(b.cells[i][j]), token.Vector)
			}
		}
	}
}

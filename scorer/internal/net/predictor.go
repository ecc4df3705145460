package net

import (
	"context"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// Token is one input of a network.
type Token struct {
	Vector []float32
	// Fixed marks a token that the student did not write, such as [CLS]. Saliency leaves it alone.
	Fixed bool
}

// Predictor applies a body with fixed weights. It is safe for concurrent use.
type Predictor struct {
	run     *graphs.Runner
	body    Body
	weights [][]*tensor
}

// NewPredictor copies the weights to the device.
func NewPredictor(run *graphs.Runner, body Body, weights Weights) *Predictor {
	return &Predictor{run, body, upload(run, weights)}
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
		var pass []*probe
		tokens := 0
		for len(order) > 0 && len(pass) < leastSlots && (tokens == 0 || tokens+lengths[order[0]] <= p.body.grid().passTokens) {
			pass, tokens, order = append(pass, probes[order[0]]), tokens+lengths[order[0]], order[1:]
		}
		p.pass(pass, slopes)
	}
	return nil
}

func (p *Predictor) pass(probes []*probe, slopes bool) {
	run := p.run
	lengths := make([]int, len(probes))
	for i, probe := range probes {
		lengths[i] = len(probe.tokens)
	}
	b := newBatch(run, lengths, p.body.grid(), true)
	defer b.free(run)
	vectors := NewArray(b.size(), p.body.Width())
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
	predictions, back := p.body.forward(run, p.weights, x, b, slopes)
	defer run.Free(x, predictions)
	ones := make([]float32, b.slots)
	for i, value := range graphs.Get[float32](run, predictions)[:len(probes)] {
		probes[i].value, ones[i] = float64(value), 1
	}
	if !slopes {
		return
	}
	dPredictions := graphs.Put(run, ones, b.slots)
	dx := back(dPredictions, nil)
	defer run.Free(dPredictions, dx)
	gradients := Array{vectors.Dims, graphs.Get[float32](run, dx)}
	for i, probe := range probes {
		probe.slopes = make([]float64, len(probe.tokens))
		for j, token := range probe.tokens {
			if token.Fixed {
				continue
			}
			for k, g := range gradients.Row(b.cells[i][j]) {
				probe.slopes[j] += float64(g) * float64(token.Vector[k])
			}
		}
	}
}

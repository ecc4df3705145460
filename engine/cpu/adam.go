package cpu

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
)

func (cpu) Ascend(_ context.Context, a *engine.Ascent) ([][4]float64, error) {
	logits := slices.Clone(a.Logits)
	for r := range logits {
		var mean, square [4]float64
		for step := 1.0; step <= float64(a.Steps); step++ {
			meanBias, squareBias := 1-math.Pow(a.Beta1, step), 1-math.Pow(a.Beta2, step)
			for k, g := range gradient(a, r, logits[r]) {
				mean[k] = a.Beta1*mean[k] + (1-a.Beta1)*g
				square[k] = a.Beta2*square[k] + (1-a.Beta2)*g*g
				logits[r][k] += a.Rate * mean[k] / meanBias / (math.Sqrt(square[k]/squareBias) + a.Epsilon)
			}
		}
	}
	return logits, nil
}

// gradient returns row r's counts less those that its logits would give, and less the decay.
func gradient(a *engine.Ascent, r int, logits [4]float64) (g [4]float64) {
	floats.ScaleTo(g[:], -a.Decay, logits[:])
	for c := range a.Counts {
		var weights [4]float64
		for k := range weights {
			weights[k] = math.Exp(logits[k] + a.Bias[c][r][k])
		}
		counts := a.Counts[c][r][:]
		scale := floats.Sum(counts) / floats.Sum(weights[:])
		for k := range g {
			g[k] += counts[k] - scale*weights[k]
		}
	}
	return g
}

package judge

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/judge/logistic"
)

// refine moves a few weights from their prior means to their most probable values. Row i has the log-odds offset + features . weights.
func refine(ctx context.Context, weights, spreads, target []float64, row func(i int) (features []float64, offset float64)) error {
	d, p := logistic.NewDesign(len(target), len(weights)), logistic.Problem{Target: target, Offset: make([]float64, len(target))}
	for i := range target {
		features, offset := row(i)
		p.Offset[i] = offset + floats.Dot(weights, features)
		for j, x := range features {
			d.Row(i)[j] = float32(spreads[j] * x)
		}
	}
	moves, err := logistic.Solve(ctx, nil, d, []logistic.Problem{p})
	for j := 0; err == nil && j < len(weights); j++ {
		weights[j] += spreads[j] * float64(moves[0][j])
	}
	return err
}

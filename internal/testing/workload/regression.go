package workload

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/logistic"
)

// regress fits a regression for each class, with sparse features that hint at the label.
func regress(ctx context.Context, d *device.Device) (numbers []float64, err error) {
	c := Conversations(1)[0]
	design, problems := &logistic.Design{Dense: c.Vectors, Width: Dim, SparseWidth: 40}, make([]logistic.Problem, Classes)
	for i, label := range c.Labels {
		design.Sparse = append(design.Sparse, logistic.Sparse{Columns: []uint16{uint16(i%3) + uint16(label), uint16(20 + i%20)}, Values: []float32{0.5, 0.3}})
		for class := range problems {
			problems[class].Offset, problems[class].Target = append(problems[class].Offset, -2), append(problems[class].Target, 0)
		}
		problems[label].Target[i] = 1
	}
	weights, err := logistic.Solve(ctx, d, design, problems)
	for _, own := range weights {
		for _, w := range own {
			numbers = append(numbers, float64(w))
		}
	}
	return numbers, err
}

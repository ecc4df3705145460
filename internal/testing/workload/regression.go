package workload

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/logistic"
)

// regress fits a regression for each class, with sparse features that hint at the label.
func regress(ctx context.Context, d *device.Device) (numbers []float64, err error) {
	c := Conversations(1)[0]
	b := &logistic.Block{Dense: c.Vectors, Offsets: make([][]float32, Classes), Targets: make([][]float32, Classes)}
	for i, label := range c.Labels {
		b.Columns, b.Values = append(b.Columns, uint16(i%3)+uint16(label), uint16(20+i%20)), append(b.Values, 0.5, 0.3)
		b.Ends = append(b.Ends, int32(len(b.Columns)))
		for class := range Classes {
			b.Offsets[class], b.Targets[class] = append(b.Offsets[class], -2), append(b.Targets[class], 0)
		}
		b.Targets[label][i] = 1
	}
	weights, err := logistic.Solve(ctx, logistic.Task{
		Device: d, Width: Dim, SparseWidth: 40, Problems: Classes, Rows: len(c.Labels),
		Blocks: 1, Block: func(int) (*logistic.Block, error) { return b, nil },
	})
	for _, own := range weights {
		for _, w := range own {
			numbers = append(numbers, float64(w))
		}
	}
	return numbers, err
}

package stage

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

var squareOfProduct = Stage{Name: "square", Graph: func(in *Operands) *graph.Node { return graph.Square(in.Product(in.X, in.Weights[0])) }}

// With x = 2, u = 3 and v = 5, y = ((x u)² v)² = 32400, whose slopes are 4y/x, 4y/u and 2y/v.
func TestOneChainEmbedsExplainsAndTrains(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		run := graphs.NewRunner(d)
		defer run.Close()
		put := func(v float32) *graphs.Array { return graphs.Put(run, []float32{v}, 1, 1) }
		steps := []Step{{Stage: squareOfProduct, Weights: []*graphs.Array{put(3)}}, {Stage: squareOfProduct, Weights: []*graphs.Array{put(5)}, Group: 1}}
		for _, taped := range []bool{false, true} {
			var got [4]float32
			learn := func(group int, gradients []*graphs.Array) { got[2+group] = graphs.Get[float32](run, gradients[0])[0] }
			for want, p := range map[[4]float32]Pass{
				{32400}:                      {},
				{32400, 64800}:               {Record: true},
				{32400, 64800, 43200, 12960}: {Record: true, Learn: learn},
			} {
				p.Run, p.Taped, got = run, taped, [4]float32{}
				y, back := p.Through(put(2), steps...)
				if got[0] = graphs.Get[float32](run, y)[0]; back != nil {
					got[1] = graphs.Get[float32](run, back(put(1)))[0]
				}
				if got != want {
					t.Errorf("taped %v: got %v, want %v", taped, got, want)
				}
			}
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := graphs.Guard(func() { (&Pass{Run: run, Context: ctx}).Through(put(2), steps...) }); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled pass gave %v", err)
		}
	})
}

func TestDropoutDropsItsShareAndKeepsTheMean(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		run := graphs.NewRunner(d)
		defer run.Close()
		const n = 20000
		twice := graphs.Program{Name: "twice", Build: func(in []*graph.Node) []*graph.Node {
			o := Operands{random: in[1]}
			first, second := o.Dropout(in[0], 0.25), o.Dropout(in[0], 0.25)
			return []*graph.Node{graph.ReduceAllMean(first), graph.ReduceAllMean(graph.Sign(first)), graph.ReduceAllMean(graph.Sign(graph.Mul(first, second)))}
		}}
		means := run.Run(twice, graphs.Put(run, slices.Repeat([]float32{1}, n), n), graphs.Put(run, []uint64{1, 2, 3}, 3))
		for i, want := range []float64{1, 0.75, 0.75 * 0.75} {
			if got := graphs.Get[float32](run, means[i])[0]; !(math.Abs(float64(got)-want) <= 0.015) {
				t.Errorf("the %s is %v, want %v", []string{"mean", "share kept", "share kept twice"}[i], got, want)
			}
		}
	})
}

package enginetest

import (
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/engine"
)

// Benchmark times each of e's kernels once compiled, at 128 dimensions and 4 members.
func Benchmark(b *testing.B, e engine.Engine) {
	const dim = 128
	w, ctx := newWorld(0, dim, 8, false, 2), b.Context()
	var data []engine.Conversation
	for range 140 {
		data = append(data, w.plain(220+w.IntN(480), 4, dim))
	}
	batch, turns := load(b, e, dim, data)
	form := engine.Form{Square: w.T0.Q, Linear: w.T0.Mu}
	tables := transitions(w.Params)
	request := []engine.Conversation{w.plain(500, 4, dim)}

	measure := func(name string, turns int, kernel func() error) {
		b.Run(name, func(b *testing.B) {
			must(b, kernel())
			for b.Loop() {
				must(b, kernel())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*turns), "ns/turn")
		})
	}
	measure("Observe", turns, func() error { return batch.Observe(ctx, form) })
	must(b, batch.Store(ctx, engine.PerTurn{Evidence: w.noise(turns, 3)}))
	measure("Update", turns, func() error {
		_, err := batch.Update(ctx, tables)
		return err
	})
	weights := slices.Repeat([]float64{0.5}, turns)
	measure("Moments", turns, func() error {
		_, err := batch.Moments(ctx, weights)
		return err
	})
	measure("Apply500", 500, func() error {
		_, err := engine.Apply(ctx, e, w.Params, request)
		return err
	})
}

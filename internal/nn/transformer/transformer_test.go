package transformer

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"pgregory.net/rapid"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// A fixed seed makes every run the same; -rapid.seed overrides it.
func init() { flag.Set("rapid.seed", "1") }

func TestPackPlacesEveryTextOnceInFewShapes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.IntRange(1, 512), 1, 300).Draw(t, "lengths")
		placed := make([]int, len(lengths))
		for _, b := range pack(lengths, 512) {
			if !slices.Contains([]int{64, 128, 256, 512}, b.length) || b.height != 1 && b.height*b.length != 512 || len(b.rows) > b.height {
				t.Fatalf("batch %+v", b)
			}
			for _, row := range b.rows {
				used := 0
				for _, text := range row {
					placed[text]++
					used += lengths[text]
				}
				if used > b.length || len(row) > textsInRow(b.length) {
					t.Fatalf("row %v overflows %d", row, b.length)
				}
			}
		}
		if slices.Min(placed) != 1 || slices.Max(placed) != 1 {
			t.Fatalf("times placed: %v", placed)
		}
	})
}

func TestPackWastesLittle(t *testing.T) {
	random, lengths := rand.New(rand.NewPCG(1, 1)), make([]int, 3000)
	var used, computed int
	for i := range lengths {
		lengths[i] = min(256, 3+int(20*random.ExpFloat64())) // about as turns are
		used += lengths[i]
	}
	for _, b := range pack(lengths, 512) {
		computed += b.height * b.length
	}
	if computed > used*102/100 {
		t.Errorf("%d tokens are computed for %d", computed, used)
	}
}

// Attend uses both forms of product, so this covers each gradient that replaces GoMLX's.
func TestGradientsMatchFiniteDifferences(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		r := graphs.NewRunner(d)
		defer r.Close()
		gradients := graphs.Program{Name: "gradients", Build: func(in []*graph.Node) []*graph.Node {
			loss := graph.ReduceAllSum(graph.Sin(Attend(in[0], in[1], in[2], in[3], nil)))
			return append(graph.Gradient(loss, in...), loss)
		}}
		random := rand.New(rand.NewPCG(1, 1))
		dims := [][]int{{2, 4, 3, 5}, {2, 2, 3, 5}, {2, 2, 3, 5}, {2, 1, 3, 3}}
		values := make([][]float64, len(dims))
		for i, d := range dims {
			for range d[0] * d[1] * d[2] * d[3] {
				values[i] = append(values[i], random.NormFloat64())
			}
		}
		run := func() []*graphs.Array {
			var in []*graphs.Array
			for i := range dims {
				in = append(in, graphs.Put(r, values[i], dims[i]...))
			}
			return r.Run(gradients, in...)
		}
		at := run()
		for i := range dims {
			for j, got := range graphs.Get[float64](r, at[i]) {
				const step = 1e-7
				values[i][j] += step
				want := (graphs.Get[float64](r, run()[4])[0] - graphs.Get[float64](r, at[4])[0]) / step
				if values[i][j] -= step; !(math.Abs(got-want) < 1e-4) {
					t.Fatalf("input %d, entry %d: gradient %g, want %g", i, j, got, want)
				}
			}
		}
	})
}

package rows

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A fixed seed makes every run the same; -rapid.seed overrides it.
func init() { flag.Set("rapid.seed", "1") }

func TestFillRunEqualsFill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, turns := rapid.IntRange(1, 40).Draw(t, "d"), rapid.IntRange(1, 3*len(ones)).Draw(t, "turns")
		numbers := func(n int) []float32 { return rapid.SliceOfN(rapid.Float32Range(-9, 9), n, n).Draw(t, "numbers") }
		centre, vectors := numbers(d), numbers(d*turns)
		speakers := rapid.SliceOfN(rapid.Int32Range(0, 1), turns, turns).Draw(t, "speakers")
		first := rapid.IntRange(0, turns-1).Draw(t, "first")
		for _, silence := range [][]float32{nil, numbers(d)} {
			width := d + len(silence)
			got, want := make([]float32, (turns-first)*width), make([]float32, (turns-first)*width)
			for turn := first; turn < turns; turn++ {
				Fill(want[(turn-first)*width:], centre, silence, vectors, speakers, turn)
			}
			if FillRun(got, centre, silence, vectors, speakers, first); !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

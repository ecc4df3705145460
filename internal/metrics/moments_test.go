package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func sameMoments(a, b []Moment) bool {
	return slices.EqualFunc(a, b, func(a, b Moment) bool {
		return a.First == b.First && a.Last == b.Last && math.Abs(a.Score-b.Score) <= 1e-12*max(1, math.Abs(b.Score))
	})
}

func TestMoments(t *testing.T) {
	for name, c := range map[string]struct {
		signal      []float64
		window, top int
		want        []Moment
	}{
		"best first, no overlap":   {[]float64{0, 2, 0, 3, 4, 1}, 2, 5, []Moment{{3, 4, 3.5}, {0, 1, 1}}},
		"a tie that rounding hid":  {[]float64{0.3, 0, 0, 0.1, 0.2}, 2, 1, []Moment{{0, 1, 0.15}}},
		"a tiny signal is no tie":  {[]float64{1e-300, 2e-300}, 1, 1, []Moment{{1, 1, 0}}},
		"shorter than the window":  {[]float64{1, 2}, 20, 5, []Moment{{0, 1, 1.5}}},
		"negative and huge values": {[]float64{-1e308, -1e308, -1e307}, 2, 1, []Moment{{1, 2, -5.5e307}}},
		"NaN counts as 0":          {[]float64{math.NaN(), 1, math.Inf(1)}, 2, 1, []Moment{{0, 1, 0.5}}},
		"no turns":                 {nil, 20, 5, nil},
		"none asked for":           {[]float64{1}, 1, 0, nil},
	} {
		if got := Moments(c.signal, c.window, c.top); !sameMoments(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// Signals of tenths tie often, and their sums can be taken exactly in whole numbers.
func TestMomentsMatchAnExactSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		turns := 1 + random.IntN(80)
		window, top := 1+random.IntN(min(turns, 12)), 1+random.IntN(8)
		tenths, signal := make([]int, turns), make([]float64, turns)
		for i := range tenths {
			tenths[i] = random.IntN(4)
			signal[i] = float64(tenths[i]) / 10
		}
		var want []Moment
		for range top {
			best, bestSum := -1, -1
			for first := 0; first+window <= turns; first++ {
				sum := 0
				for _, v := range tenths[first : first+window] {
					sum += v
				}
				if sum > bestSum && !slices.ContainsFunc(want, func(m Moment) bool { return first <= m.Last && m.First < first+window }) {
					best, bestSum = first, sum
				}
			}
			if best >= 0 {
				want = append(want, Moment{best, best + window - 1, float64(bestSum) / 10 / float64(window)})
			}
		}
		if got := Moments(signal, window, top); !sameMoments(got, want) {
			t.Fatalf("%v, window %d:\n got %v\nwant %v", signal, window, got, want)
		}
	}
}

func BenchmarkMomentsOfAMillionTurns(b *testing.B) {
	random, signal := rand.New(rand.NewPCG(5, 6)), make([]float64, 1_000_000)
	for i := range signal {
		signal[i] = random.Float64()
	}
	for b.Loop() {
		Moments(signal, 20, 5)
	}
}

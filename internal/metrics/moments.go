package metrics

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Moment is a window of turns, counted from 0 with both ends included, and its mean signal.
type Moment struct {
	First, Last int
	Score       float64
}

// Moments returns up to top windows of a per-turn signal, best first and without overlap. The
// earliest wins a tie, and a signal shorter than the window is one window. A value that is not
// finite counts as 0.
func Moments(signal []float64, window, top int) []Moment {
	window = min(window, len(signal))
	if window < 1 {
		return nil
	}
	averages, order := rankWindows(signal, window)
	overlaps := make([]bool, len(averages))
	var moments []Moment
	for _, first := range order {
		if len(moments) >= top {
			break
		}
		if overlaps[first] {
			continue
		}
		moments = append(moments, Moment{first, first + window - 1, averages[first]})
		for other := max(0, first-window+1); other < min(len(averages), first+window); other++ {
			overlaps[other] = true
		}
	}
	return moments
}

// tieTolerance is the gap, relative to a signal's largest value, within which two averages differ
// only by rounding.
const tieTolerance = 1e-12

// rankWindows returns the mean of every window that lies wholly inside the signal, and the windows
// from best to worst. Tied windows are given exactly the same mean, and are ordered by time.
func rankWindows(signal []float64, window int) (averages []float64, order []int) {
	averages, largest := movingAverage(signal, window)
	order = indices(len(averages))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(averages[b], averages[a]) })
	for from, to := 0, 0; from < len(order); from = to {
		best := averages[order[from]]
		for to = from + 1; to < len(order) && averages[order[to]] >= best-tieTolerance*largest; to++ {
			averages[order[to]] = best
		}
		slices.Sort(order[from:to])
	}
	return averages, order
}

// movingAverage also returns the signal's largest magnitude. It sums in fixed point, where taking
// a value back out of the running sum leaves no trace of it.
func movingAverage(signal []float64, window int) (averages []float64, largest float64) {
	for _, v := range signal {
		if finite(v) {
			largest = max(largest, math.Abs(v))
		}
	}
	_, exponent := math.Frexp(largest)
	shift := 62 - bits.Len(uint(window)) - exponent
	fixed := func(v float64) int64 {
		if !finite(v) {
			return 0
		}
		return int64(math.Ldexp(v, shift))
	}
	averages = make([]float64, 0, len(signal)-window+1)
	var sum int64
	for t, v := range signal {
		if sum += fixed(v); t >= window-1 {
			averages = append(averages, math.Ldexp(float64(sum)/float64(window), -shift))
			sum -= fixed(signal[t-window+1])
		}
	}
	return averages, largest
}

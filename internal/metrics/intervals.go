package metrics

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/stats"
)

// maxBlocks bounds the intervals' time and memory. Conversations past it join a random block, which is left out in their place.
const maxBlocks = 1000

const roundingError = 1e-9

// Bootstrap says how a report's intervals were made.
type Bootstrap struct {
	// Resamples counts the blocks that were left out in turn, and Seed dealt conversations to them if there were very many.
	Resamples int     `json:"resamples"`
	Level     float64 `json:"level"`
	Seed      uint64  `json:"seed"`
	Method    string  `json:"method,omitempty"`
}

// blocks holds a summary for each conversation, or for each random set of them once there are many.
type blocks[Summary any] struct {
	seed      uint64
	summaries []Summary
	dealer    *rand.Rand
}

// next returns the index of the summary that takes the next conversation.
func (b *blocks[Summary]) next(empty func() Summary) int {
	if len(b.summaries) < maxBlocks {
		b.summaries = append(b.summaries, empty())
		return len(b.summaries) - 1
	}
	if b.dealer == nil {
		b.dealer = rand.New(rand.NewPCG(b.seed, 0))
	}
	return b.dealer.IntN(maxBlocks)
}

// once takes every block one time.
func (b *blocks[Summary]) once() []int { return slices.Repeat([]int{1}, len(b.summaries)) }

// addIntervals gives the figures their jackknife intervals. measure returns the same figures, in
// the same order, with each block taken the given number of times.
func (b *blocks[Summary]) addIntervals(figures []*Figure, measure func(times []int) []*Figure) Bootstrap {
	n := len(b.summaries)
	method := Bootstrap{Resamples: n, Level: 0.95, Seed: b.seed, Method: "jackknife"}
	if n < 2 {
		return method
	}
	results, workers := make([][]*Figure, n+1), runtime.GOMAXPROCS(0) // The last leaves nothing out.
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i <= n; i += workers {
				times := b.once()
				if i < n {
					times[i] = 0
				}
				results[i] = measure(times)
			}
		})
	}
	group.Wait()
	for f, figure := range figures {
		// A figure that rests on one conversation is undefined without it, and has no interval.
		if !figure.Defined() || slices.ContainsFunc(results, func(result []*Figure) bool { return !result[f].Defined() }) {
			continue
		}
		without := make([]float64, n)
		for i := range without {
			without[i] = figure.Value + results[i][f].Value - results[n][f].Value // measure may be coarser than the figure itself
		}
		// Nor has one that no conversation moves, such as a perfect AUC: the next conversation may, by any amount.
		if ends := stats.Jackknife(figure.Value, without); ends[1]-ends[0] > roundingError {
			figure.Interval = &ends
		}
	}
	return method
}

// holdWithin cuts intervals to the values that their figures can take.
func holdWithin(lowest, highest float64, figures ...*Figure) {
	for _, f := range figures {
		if f != nil && f.Interval != nil {
			f.Interval = &[2]float64{min(f.Value, max(f.Interval[0], lowest)), max(f.Value, min(f.Interval[1], highest))}
		}
	}
}

// intervalNote says what the intervals are.
func intervalNote(conversations int) string {
	if conversations < 2 {
		return "There are no intervals: they need at least two labelled conversations."
	}
	return "Brackets hold 95% intervals, from leaving out one whole conversation at a time.\nA figure has none if that never moves it, or leaves it undefined."
}

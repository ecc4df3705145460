package metrics

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
)

const (
	resamples = 1000
	// maxBlocks bounds the bootstrap's time and memory. Conversations past it join a random block,
	// and blocks are resampled in their place.
	maxBlocks = 1000
	// A figure that rests on one conversation is missing from a quarter or more of the resamples.
	// The rest would all agree, and give it an interval of no width.
	minDefinedResamples = resamples * 4 / 5
)

// Bootstrap says how a report's intervals were made.
type Bootstrap struct {
	Resamples int     `json:"resamples"`
	Level     float64 `json:"level"`
	Seed      uint64  `json:"seed"`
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

// addIntervals gives the figures their percentile intervals. measure returns the same figures, in
// the same order, for a resample that takes each block the given number of times.
func (b *blocks[Summary]) addIntervals(figures []*Figure, measure func(times []int) []*Figure) Bootstrap {
	method := Bootstrap{Resamples: resamples, Level: 0.95, Seed: b.seed}
	if len(b.summaries) < 2 {
		return method
	}
	results, workers := make([][]*Figure, resamples), runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < resamples; i += workers {
				random, times := rand.New(rand.NewPCG(b.seed, uint64(i+1))), make([]int, len(b.summaries))
				for range times {
					times[random.IntN(len(times))]++
				}
				results[i] = measure(times)
			}
		})
	}
	group.Wait()
	for f, figure := range figures {
		var values []float64
		for _, result := range results {
			if result[f].Defined() {
				values = append(values, result[f].Value)
			}
		}
		if figure.Defined() && len(values) >= minDefinedResamples {
			figure.Interval = middle95(values)
		}
	}
	return method
}

// middle95 sorts the values, and returns the ends of their middle 95%.
func middle95(values []float64) *[2]float64 {
	slices.Sort(values)
	tail := len(values) / 40
	return &[2]float64{values[tail], values[len(values)-1-tail]}
}

// intervalNote says what the intervals are worth.
func intervalNote(conversations int) string {
	const method = "Brackets hold 95% intervals, from resampling whole conversations."
	switch {
	case conversations < 2:
		return "There are no intervals: they need at least two labelled conversations."
	case conversations < 10:
		return fmt.Sprintf("%s With only %d conversations they are likely to be too narrow.", method, conversations)
	}
	return method
}

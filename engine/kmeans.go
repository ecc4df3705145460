package engine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	lloydSteps = 100
	// Lloyd's iteration stops once the centres move by this share of their distance apart.
	lloydTolerance = 1e-3
)

// kmeans finds two clusters of the vectors by k-means++ and Lloyd's iteration.
// Ranks share nothing but sums, and the result does not depend on how the
// conversations are ordered or divided.
func (c *corpus) kmeans(ctx context.Context, seed uint64) (side, error) {
	var centres [2][]float64
	var err error
	if centres[0], err = c.draw(ctx, seed, func([]float32) float64 { return 1 }); err != nil {
		return nil, err
	}
	if centres[1], err = c.draw(ctx, mix(seed), func(x []float32) float64 { return squaredDistance(centres[0], x) }); err != nil {
		return nil, err
	}
	for range lloydSteps {
		moved, err := c.means(ctx, 2, nearer(centres))
		if err != nil {
			return nil, err
		}
		shift := floats.Distance(moved[0], centres[0], 2) + floats.Distance(moved[1], centres[1], 2)
		centres = [2][]float64(moved)
		if shift <= lloydTolerance*floats.Distance(centres[0], centres[1], 2) {
			break
		}
	}
	return nearer(centres), nil
}

func nearer(centres [2][]float64) side {
	d := len(centres[0])
	normal := floats.SubTo(make([]float64, d), centres[1], centres[0])
	threshold := (floats.Dot(normal, centres[0]) + floats.Dot(normal, centres[1])) / 2
	return func(conv *Conversation, t int) int {
		var along float64
		for i, v := range conv.vector(t, d) {
			along += normal[i] * float64(v)
		}
		if along > threshold {
			return 1
		}
		return 0
	}
}

func squaredDistance(centre []float64, x []float32) (sum float64) {
	for i, v := range x {
		gap := float64(v) - centre[i]
		sum += gap * gap
	}
	return sum
}

// draw picks a vector with probability in proportion to its weight. Each turn
// gets an exponential arrival time at that rate from a hash of itself, and a
// summed histogram of log times finds the first. A rare tie gives their mean.
func (c *corpus) draw(ctx context.Context, seed uint64, weight func([]float32) float64) ([]float64, error) {
	const bins, perUnit = 1 << 16, 256
	bin := func(conv *Conversation, t int) int {
		x := conv.vector(t, c.structure.Dim)
		hash := mix(seed + uint64(len(conv.Speakers))<<32 + uint64(t))
		for _, v := range x {
			hash = mix(hash + uint64(math.Float32bits(v)))
		}
		uniform := (float64(hash>>12) + 0.5) / (1 << 52)
		logTime := math.Log(-math.Log(uniform) / weight(x))
		return int(max(0, min(bins-1, bins/2+logTime*perUnit)))
	}
	histogram := make([]float64, bins)
	if err := c.eachTurn(ctx, func(conv *Conversation, t int) { histogram[bin(conv, t)]++ }); err != nil {
		return nil, err
	}
	if err := (&sums{slices: [][]float64{histogram}}).reduce(c.sum); err != nil {
		return nil, err
	}
	first := slices.IndexFunc(histogram, func(n float64) bool { return n > 0 })
	winner, err := c.means(ctx, 1, func(conv *Conversation, t int) int { return bin(conv, t) - first })
	if err != nil {
		return nil, err
	}
	return winner[0], nil
}

// means returns the mean vector of each side below n, over all ranks.
func (c *corpus) means(ctx context.Context, n int, of side) ([][]float64, error) {
	means, counts := make([][]float64, n), make([]float64, n)
	for k := range means {
		means[k] = make([]float64, c.structure.Dim)
	}
	err := c.eachTurn(ctx, func(conv *Conversation, t int) {
		if k := of(conv, t); k < n {
			accumulate(means[k], conv.vector(t, c.structure.Dim))
			counts[k]++
		}
	})
	if err != nil {
		return nil, err
	}
	if err := (&sums{slices: append([][]float64{counts}, means...)}).reduce(c.sum); err != nil {
		return nil, err
	}
	for k, count := range counts {
		if count == 0 {
			return nil, errNoClusters
		}
		floats.Scale(1/count, means[k])
	}
	return means, nil
}

func (c *corpus) eachTurn(ctx context.Context, visit func(conv *Conversation, t int)) error {
	return c.read(ctx, func(s *shard) error {
		for i := range s.conversations {
			for t := range s.conversations[i].Speakers {
				visit(&s.conversations[i], t)
			}
		}
		return nil
	})
}

// mix is the SplitMix64 hash.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine/internal/work"
)

// survey validates the data and finds its centre, in one pass on the host.
func (c *corpus) survey(ctx context.Context) error {
	d := c.structure.Dim
	mean, seen := make([]float64, d), 0
	for i := range c.source.Shards() {
		conversations, err := c.source.Shard(ctx, i)
		if err != nil {
			return err
		}
		if err := addVectors(ctx, mean, conversations, c.structure, seen); err != nil {
			return err
		}
		s := &shard{first: c.turns, turns: countTurns(conversations)}
		if c.source.Shards() == 1 {
			s.conversations = conversations
		}
		for _, conv := range conversations {
			c.openings += conv.opening(d)
		}
		c.shards, c.turns, seen = append(c.shards, s), c.turns+s.turns, seen+len(conversations)
	}
	turns := float64(c.turns)
	if err := (&sums{[][]float64{mean}, []*float64{&turns, &c.openings}}).reduce(c.sum); err != nil {
		return err
	}
	if turns == 0 {
		return errors.New("there are no conversations to train on")
	}
	centre := make([]float32, d)
	for i := range centre {
		centre[i] = float32(mean[i] / turns)
	}
	c.frame = c.structure.frame(centre)
	return nil
}

// addVectors validates conversations, numbered from before + 1, and adds their vectors to sum.
// The pieces depend on the data alone, so any number of cores gives the same bits and the same error.
func addVectors(ctx context.Context, sum []float64, conversations []Conversation, s *Structure, before int) error {
	pieces := min(64, len(conversations))
	parts, faults := make([][]float64, pieces), make([]error, pieces)
	err := work.Each(ctx, pieces, runtime.GOMAXPROCS(0), func(_, piece int) error {
		from, to := piece*len(conversations)/pieces, (piece+1)*len(conversations)/pieces
		parts[piece] = make([]float64, s.Dim)
		for i := from; i < to; i++ {
			if faults[piece] = validateAll(conversations[i:i+1], s, before+i); faults[piece] != nil {
				break
			}
			for x := range slices.Chunk(conversations[i].Vectors, s.Dim) {
				accumulate(parts[piece], x)
			}
		}
		return nil
	})
	if err := cmp.Or(err, ctx.Err(), cmp.Or(faults...)); err != nil {
		return err
	}
	for _, part := range parts {
		floats.Add(sum, part)
	}
	return nil
}

func accumulate(sum []float64, x []float32) {
	sum = sum[:len(x)]
	for i, v := range x {
		sum[i] += float64(v)
	}
}

// opening returns the log weight of turn 0: each member starts with 1/4, and the
// speaker emits N(0, I) in either of two states.
func (c *Conversation) opening(d int) float64 {
	var square float64
	for _, v := range c.vector(0, d) {
		square += float64(v) * float64(v)
	}
	return float64(1-2*c.Members)*math.Ln2 - (square+float64(d)*math.Log(2*math.Pi))/2
}

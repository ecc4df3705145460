package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/store"
)

// corpus is one rank's conversations as the engine takes them, and an engine.Source.
// A few bytes for each turn stay in memory; the vectors are there too if they fit, and otherwise on disk.
type corpus struct {
	dim           int
	conversations []engine.Conversation // without Vectors
	firstTurn     []int                 // of each conversation, and then the total
	cuts          []int                 // shard i is conversations cuts[i] to cuts[i+1]
	resident      []float32             // all vectors, if there is one shard
	disk          *store.File           // all vectors, if there are several or there is a checkpoint
	buffer        []float32
	filled        int // turns that have their vectors
}

// What a turn costs in bytes, as measured on the hungrier engine and rounded up; docs/scale.md has the sums.
const (
	// standingBytes is held for every turn of the corpus: speaker, label, feedback and the group's posterior.
	standingBytes = 24
	// shardTurns caps a shard of a corpus that is streamed anyway: larger ones are no faster.
	shardTurns = 1 << 18
)

// workingBytes is what a conversation costs while the engine holds it.
func workingBytes(turns, members, dim int, keepRows bool) int64 {
	vector := 4 * dim
	if keepRows {
		vector *= 2
	}
	return int64(turns) * int64(3*vector+64*members+128)
}

func newCorpus(outlines []outline, s engine.Structure, memory int64) (*corpus, error) {
	c := &corpus{dim: s.Dim, conversations: make([]engine.Conversation, len(outlines)), firstTurn: []int{0}, cuts: []int{0}}
	costs := make([]int64, len(outlines))
	var whole, largest int64
	for i, o := range outlines {
		c.firstTurn = append(c.firstTurn, c.firstTurn[i]+o.Turns)
		costs[i] = workingBytes(o.Turns, o.Members, s.Dim, s.KeepRows)
		whole, largest = whole+costs[i], max(largest, costs[i])
	}
	standing := int64(c.turns()) * standingBytes
	if memory > 0 && standing+largest > memory {
		return nil, fmt.Errorf("--memory is too small for %d turns and their longest conversation; give at least %dMiB", c.turns(), (standing+largest)>>20+1)
	}
	if memory > 0 && standing+whole > memory {
		var used int64
		for i, cost := range costs {
			start := c.cuts[len(c.cuts)-1]
			if used += cost; i > start && (standing+used > memory || c.firstTurn[i+1]-c.firstTurn[start] > shardTurns) {
				c.cuts, used = append(c.cuts, i), cost
			}
		}
	}
	c.cuts = append(c.cuts, len(outlines))
	if c.Shards() == 1 {
		c.resident = make([]float32, c.turns()*c.dim)
	}
	return c, nil
}

func (c *corpus) turns() int { return c.firstTurn[len(c.conversations)] }

// restore takes over a file that holds the vectors of the first turns.
func (c *corpus) restore(disk *store.File, turns int) error {
	c.disk, c.filled = disk, turns
	if c.resident == nil {
		return nil
	}
	return disk.Read(c.resident[:turns*c.dim], 0)
}

// fill adds the vectors of the next turns.
func (c *corpus) fill(vectors []float32) error {
	if c.resident != nil {
		copy(c.resident[c.filled*c.dim:], vectors)
	}
	if c.disk != nil {
		if err := c.disk.Append(vectors); err != nil {
			return err
		}
	}
	c.filled += len(vectors) / c.dim
	return nil
}

// vectors returns those of conversations first to end. They last until the next call.
func (c *corpus) vectors(first, end int) ([]float32, error) {
	from, to := c.firstTurn[first]*c.dim, c.firstTurn[end]*c.dim
	if c.resident != nil {
		return c.resident[from:to], nil
	}
	c.buffer = slices.Grow(c.buffer[:0], to-from)[:to-from]
	return c.buffer, c.disk.Read(c.buffer, int64(from))
}

func (c *corpus) Shards() int { return len(c.cuts) - 1 }

func (c *corpus) Shard(_ context.Context, i int) ([]engine.Conversation, error) {
	vectors, err := c.vectors(c.cuts[i], c.cuts[i+1])
	if err != nil {
		return nil, err
	}
	shard := slices.Clone(c.conversations[c.cuts[i]:c.cuts[i+1]])
	for j := range shard {
		n := len(shard[j].Speakers) * c.dim
		shard[j].Vectors, vectors = vectors[:n:n], vectors[n:]
	}
	return shard, nil
}

func (c *corpus) close() {
	if c != nil && c.disk != nil {
		c.disk.Close()
	}
}

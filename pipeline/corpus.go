package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline/internal/vectorfile"
)

// corpus is one rank's conversations as the engine takes them, and an engine.Source.
// A few bytes for each turn stay in memory; the vectors are there too if they fit, and otherwise on disk.
type corpus struct {
	dim           int
	spaceFactor   int64
	conversations []engine.Conversation // without Vectors
	firstTurn     []int                 // of each conversation, and then the total
	cuts          []int                 // shard i is conversations cuts[i] to cuts[i+1]
	resident      []float32             // all vectors, if there is one shard
	disk          *vectorfile.File      // all vectors, if there are several or there is a checkpoint
	buffer        []float32
	ahead         *readAhead
	filled        int // turns that have their vectors
}

// What a turn costs in bytes, as measured on the hungrier engine and rounded up.
const (
	// standingBytes is held for every turn of the corpus: the group's posterior, the emission term,
	// and speaker, label and feedback, both here and in the engine.
	standingBytes = 32
	// softBytes is held too under soft feedback: the probability, here and in the engine, and the turns laid out for it.
	softBytes = 24
	// shardTurns caps a shard of a corpus that is streamed anyway: larger ones are no faster. It is a little
	// under 2^18, so that it fills whole blocks of the XLA engine, gaps between conversations included.
	shardTurns = 255_000
)

// workingBytes is what a conversation costs while the engine holds it.
func workingBytes(turns, members int, s engine.Structure) int64 {
	vector := 4 * s.Dim
	if s.KeepRows {
		vector *= 2
	}
	return int64(turns) * int64(4*vector+64*members+128)
}

// spaceFactor is how many times workingBytes a device takes. A GPU works on a whole shard at once, where a CPU takes tiles.
func spaceFactor(d *device.Device) int64 {
	if graphs.Of(d).GPUGeometry {
		return 4
	}
	return 1
}

// newCorpus refuses a memory that is too small for it, or less than the least that other steps need.
func newCorpus(outlines []outline, s engine.Structure, memory, least, spaceFactor int64) (*corpus, error) {
	c := &corpus{dim: s.Dim, spaceFactor: spaceFactor, conversations: make([]engine.Conversation, len(outlines)), firstTurn: []int{0}, cuts: []int{0, len(outlines)}}
	for i, o := range outlines {
		c.firstTurn = append(c.firstTurn, c.firstTurn[i]+o.Turns)
	}
	if memory > 0 {
		if c.cuts = c.cut(outlines, s, memory); c.cuts == nil || memory < least {
			const mib = 1 << 20
			enough := (max(memory, least)/mib + 1) * mib
			for c.cut(outlines, s, enough) == nil {
				enough += (enough/mib/8 + 1) * mib
			}
			return nil, tooLittleMemory(enough, "%d turns, their longest conversation and what is learned from them", c.turns())
		}
	}
	if c.Shards() == 1 {
		c.resident = make([]float32, c.turns()*c.dim)
	}
	return c, nil
}

func tooLittleMemory(enough int64, format string, args ...any) error {
	return setting.Errorf("%v is too small for %s; %v is enough", setting.Memory, fmt.Sprintf(format, args...), setting.Bytes(enough))
}

// cut divides the conversations into shards that fit in memory, or returns nil if they cannot.
func (c *corpus) cut(outlines []outline, s engine.Structure, memory int64) []int {
	room := memory - int64(c.turns())*standingBytes
	if s.SoftFeedback {
		room -= int64(c.turns()) * softBytes
	}
	cuts := []int{0}
	var whole, used int64
	for i, o := range outlines {
		cost, start := workingBytes(o.Turns, o.Members, s), cuts[len(cuts)-1]
		if cost > room {
			return nil
		}
		cost *= c.spaceFactor
		if whole, used = whole+cost, used+cost; i > start && (used > room || c.firstTurn[i+1]-c.firstTurn[start] > shardTurns) {
			cuts, used = append(cuts, i), cost
		}
	}
	if whole <= room {
		return []int{0, len(outlines)}
	}
	// The fit keeps each shard's total moments, so very many small shards would cost more than they save.
	if moments := int64(len(cuts)) * 8 * int64(s.Dim*s.Dim); moments > max(memory/8, 64<<20) {
		return nil
	}
	return append(cuts, len(outlines))
}

func (c *corpus) turns() int { return c.firstTurn[len(c.conversations)] }

// restore takes over a file that holds the vectors of the first turns.
func (c *corpus) restore(disk *vectorfile.File, turns int) error {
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

// vectors returns those of conversations first to end. If they are on disk, it reads them into buffer, which may be nil.
func (c *corpus) vectors(buffer []float32, first, end int) ([]float32, error) {
	from, to := c.firstTurn[first]*c.dim, c.firstTurn[end]*c.dim
	if c.resident != nil || from == to {
		return c.resident[from:to], nil
	}
	buffer = slices.Grow(buffer[:0], to-from)[:to-from]
	return buffer, c.disk.Read(buffer, int64(from))
}

func (c *corpus) Shards() int { return len(c.cuts) - 1 }

func (c *corpus) Shard(_ context.Context, i int) ([]engine.Conversation, error) {
	vectors, err := c.shardVectors(i)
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

// readAhead is the next shard's vectors, on their way from the disk while the engine works on this one.
type readAhead struct {
	shard   int
	vectors []float32
	done    chan error
}

func (c *corpus) shardVectors(i int) (vectors []float32, err error) {
	var spare []float32
	if c.ahead != nil && <-c.ahead.done == nil && c.ahead.shard == i {
		spare, vectors = c.buffer, c.ahead.vectors
	} else if vectors, err = c.vectors(c.buffer, c.cuts[i], c.cuts[i+1]); err != nil || c.resident != nil {
		c.ahead = nil
		return vectors, err
	}
	c.buffer = vectors
	next := (i + 1) % c.Shards()
	from, to := c.firstTurn[c.cuts[next]]*c.dim, c.firstTurn[c.cuts[next+1]]*c.dim
	ahead := &readAhead{next, slices.Grow(spare[:0], to-from)[:to-from], make(chan error, 1)}
	go func() { ahead.done <- c.disk.Read(ahead.vectors, int64(from)) }()
	c.ahead = ahead
	return vectors, nil
}

func (c *corpus) close() {
	if c != nil && c.disk != nil {
		c.disk.Close()
	}
}

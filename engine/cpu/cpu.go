// Package cpu is the reference engine: gonum, in float64, on all cores.
//
// Work is cut into pieces by the data alone and summed in order, so the results
// are the same on any number of cores.
package cpu

import (
	"context"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/meanfield"
	"github.com/mechtrace/mechtrace/engine/internal/work"
)

// New returns the engine. It reads the caller's vectors in place.
func New() engine.Engine { return cpu{} }

type cpu struct{}

func (cpu) Close() error { return nil }

func (cpu) Load(_ context.Context, frame engine.Frame, conversations []engine.Conversation) (engine.Batch, error) {
	b := &batch{frame: frame, conversations: conversations, first: make([]int, len(conversations)+1)}
	for i, c := range conversations {
		b.first[i+1] = b.first[i] + len(c.Speakers)
	}
	b.turns = b.first[len(conversations)]
	b.evidence = make([]float64, b.turns)
	b.sweepers = make([]meanfield.Sweeper, runtime.GOMAXPROCS(0))
	return b, nil
}

type batch struct {
	frame         engine.Frame
	conversations []engine.Conversation
	first         []int // where each conversation starts among the turns, and where the last ends
	turns         int
	sweepers      []meanfield.Sweeper // one for each worker

	evidence, group []float64
	// Of the last update: q(the speaker of t is in T1 at t), and q(the speaker of t-1 is in S1 at t). Both are 0 at t = 0.
	speaker, previous []float64
}

func (b *batch) Prepare(engine.Plan) {}

func (b *batch) Close() error { return nil }

// groupOfTurns returns q(s), which is uniform at first.
func (b *batch) groupOfTurns() []float64 {
	if b.group == nil {
		b.group = slices.Repeat([]float64{0.5}, b.turns)
	}
	return b.group
}

func (b *batch) Store(_ context.Context, from engine.PerTurn) error {
	if copy(b.evidence, from.Evidence); from.Group != nil {
		copy(b.groupOfTurns(), from.Group)
	}
	return nil
}

func (b *batch) Fetch(_ context.Context, into engine.PerTurn) error {
	if copy(into.Evidence, b.evidence); into.Group != nil {
		copy(into.Group, b.groupOfTurns())
	}
	return nil
}

// maxPieces bounds the partial sums that are held at once.
const maxPieces = 128

// inPieces cuts 0..n into the given number of ranges, and visits them on all cores.
func (b *batch) inPieces(ctx context.Context, n, pieces int, visit func(worker, piece, from, to int) error) error {
	return work.Each(ctx, pieces, len(b.sweepers), func(worker, piece int) error {
		return visit(worker, piece, piece*n/pieces, (piece+1)*n/pieces)
	})
}

// start gives a worker's sweeper conversation i.
func (b *batch) start(worker, i int, p *engine.Transitions) *meanfield.Sweeper {
	c, s := &b.conversations[i], &b.sweepers[worker]
	s.Start(meanfield.Model(*p), meanfield.Talk{Members: c.Members, Speakers: c.Speakers, Feedback: c.Feedback, Evidence: b.evidence[b.first[i]:b.first[i+1]]})
	return s
}

func (b *batch) Update(ctx context.Context, p *engine.Transitions) (*engine.Tally, error) {
	if b.speaker == nil {
		b.speaker, b.previous = make([]float64, b.turns), make([]float64, b.turns)
	}
	group := b.groupOfTurns()
	parts := make([]*engine.Counts, min(maxPieces, len(b.conversations)))
	err := b.inPieces(ctx, len(b.conversations), len(parts), func(worker, piece, from, to int) error {
		parts[piece] = engine.NewCounts(len(p.LogF))
		for i := from; i < to; i++ {
			lo, hi := b.first[i], b.first[i+1]
			s := b.start(worker, i, p)
			parts[piece].Bound += s.Sweep(group[lo:hi], nil)
			s.Count(parts[piece].NG, parts[piece].NF, group[lo:hi], b.speaker[lo:hi], b.previous[lo:hi])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	total := &engine.Tally{Counts: *engine.NewCounts(len(p.LogF)), Reasoning: floats.Sum(b.speaker)}
	for _, part := range parts {
		total.Add(part)
	}
	for i, c := range b.conversations {
		for t := range len(c.Labels) - 1 {
			if label, next := float64(c.Labels[t]), b.first[i]+t+1; label >= 0 {
				total.Member.Observe(label, b.previous[next])
				total.Group.Observe(label, group[next])
			}
		}
	}
	return total, nil
}

func (b *batch) Posteriors(ctx context.Context, p *engine.Transitions, sweeps int) ([]engine.Posterior, error) {
	posteriors := make([]engine.Posterior, len(b.conversations))
	return posteriors, work.Each(ctx, len(posteriors), len(b.sweepers), func(worker, i int) error {
		c, s := &b.conversations[i], b.start(worker, i, p)
		q := engine.Posterior{Group: make([]float64, len(c.Speakers)), Reasoning: make([]float64, len(c.Speakers)*c.Members)}
		for t := range q.Group {
			q.Group[t] = 0.5
		}
		for range sweeps - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			s.Sweep(q.Group, nil)
		}
		s.Sweep(q.Group, q.Reasoning)
		posteriors[i] = q
		return nil
	})
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A corpus is this rank's share of the training data, on an engine.
type corpus struct {
	engine    Engine
	source    Source
	structure *Structure
	sum       func([]float64) error

	frame    Frame
	shards   []*shard
	turns    int     // on this rank
	openings float64 // the ELBO's terms that no round changes, over all ranks
	totals   *Moments
	held     *emissions // nil unless the Gaussians are held
}

type shard struct {
	first, turns  int            // its place among this rank's turns
	totals        *Moments       // of its turns t >= 1
	evidence      []float64      // of each turn, once the Gaussians of a streamed fit are held
	bare          []Conversation // without vectors; once set, the source is not asked again
	conversations []Conversation
	batch         Batch // nil unless loaded
	current       bool  // the batch has the shard's q(s), and any evidence that is held
}

func (c *corpus) streamed() bool { return len(c.shards) > 1 }

func countTurns(conversations []Conversation) (turns int) {
	for _, conv := range conversations {
		turns += len(conv.Speakers)
	}
	return turns
}

// read visits every shard that has turns, with its conversations at hand.
func (c *corpus) read(ctx context.Context, visit func(*shard) error) error {
	for i, s := range c.shards {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.turns == 0 {
			continue
		}
		if !c.streamed() {
			return visit(s)
		}
		if s.conversations = s.bare; s.bare == nil {
			conversations, err := c.source.Shard(ctx, i)
			if err != nil {
				return err
			}
			if turns := countTurns(conversations); turns != s.turns {
				return fmt.Errorf("shard %d changed from %d turns to %d during the fit", i, s.turns, turns)
			}
			s.conversations = conversations
		}
		if err := errors.Join(visit(s), s.release()); err != nil {
			return err
		}
	}
	return nil
}

// each is read with the shard's batch loaded.
func (c *corpus) each(ctx context.Context, visit func(*shard) error) error {
	return c.read(ctx, func(s *shard) (err error) {
		if s.batch == nil {
			if s.batch, err = load(ctx, c.engine, c.structure, c.frame, s.conversations, true); err != nil {
				return err
			}
		}
		return visit(s)
	})
}

// hold keeps all that later sweeps of a streamed shard need, so that its vectors are never read again.
func (s *shard) hold(ctx context.Context) error {
	s.bare = make([]Conversation, len(s.conversations))
	for i, conv := range s.conversations {
		s.bare[i] = Conversation{
			Members: conv.Members, Speakers: slices.Clone(conv.Speakers),
			Labels: slices.Clone(conv.Labels), Feedback: slices.Clone(conv.Feedback),
		}
	}
	s.evidence = make([]float64, s.turns)
	return s.batch.Fetch(ctx, PerTurn{Evidence: s.evidence})
}

func (s *shard) release() error {
	batch := s.batch
	s.conversations, s.batch, s.current = nil, nil, false
	if batch == nil {
		return nil
	}
	return batch.Close()
}

func (c *corpus) close() (err error) {
	for _, s := range c.shards {
		err = errors.Join(err, s.release())
	}
	return err
}

// A side puts a turn in state T0 or T1 for a start, or leaves it undecided.
type side func(conv *Conversation, t int) int

const undecided = 2

func byLabel(conv *Conversation, t int) int {
	if y := conv.label(t); y >= 0 {
		return int(min(y, 1))
	}
	return undecided
}

// split returns the moments of the turns t >= 1 on each side, over all ranks.
// The first call also records the totals.
func (c *corpus) split(ctx context.Context, of side) ([2]*Moments, error) {
	width := c.frame.Width()
	parts := [3]*Moments{NewMoments(width), NewMoments(width), NewMoments(width)}
	err := c.each(ctx, func(s *shard) error {
		totals, weights := NewMoments(width), make([]float64, s.turns)
		for k, part := range parts {
			if !s.mark(weights, of, k) {
				continue
			}
			m, err := s.batch.Moments(ctx, weights)
			if err != nil {
				return err
			}
			part.Add(m)
			totals.Add(m)
		}
		if s.totals == nil {
			s.totals = totals
		}
		return nil
	})
	if err == nil {
		err = new(sums).include(parts[:]...).reduce(c.sum)
	}
	if c.totals == nil {
		c.totals = parts[undecided]
		c.totals.Add(parts[0])
		c.totals.Add(parts[1])
	}
	return [2]*Moments{parts[0], parts[1]}, err
}

// mark gives weight 1 to the turns t >= 1 on side k, and reports whether there are any.
func (s *shard) mark(weights []float64, of side, k int) (found bool) {
	clear(weights)
	for i := range s.conversations {
		conv := &s.conversations[i]
		for t := 1; t < len(conv.Speakers); t++ {
			if of(conv, t) == k {
				weights[t], found = 1, true
			}
		}
		weights = weights[len(conv.Speakers):]
	}
	return found
}

package enginetest

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
)

// eachKindOfFit runs a subtest for each way through the fitting loop.
func eachKindOfFit(t *testing.T, w world, test func(*testing.T, engine.Structure, engine.Options)) {
	t.Run("published", func(t *testing.T) { test(t, w.Structure, engine.Options{Rounds: 3}) })
	t.Run("held", func(t *testing.T) {
		test(t, w.Structure, engine.Options{Rounds: 3, Hold: true, Shrink: 1, Anchor: 0.1})
	})
	t.Run("k-means", func(t *testing.T) {
		test(t, w.Structure, engine.Options{Rounds: 1, KMeans: true, Seed: 7, KeepLast: true})
	})
	t.Run("soft", func(t *testing.T) { test(t, engine.Structure{SoftFeedback: true}, engine.Options{Rounds: 3}) })
}

// A fleeting source spoils each shard when the next is asked for, as unmapping a file would.
type fleeting struct {
	shards [][]engine.Conversation
	lent   []engine.Conversation
	reads  int
}

func (f *fleeting) Shards() int { return len(f.shards) }

func (f *fleeting) Shard(_ context.Context, i int) ([]engine.Conversation, error) {
	for _, c := range f.lent {
		clear(c.Vectors)
		clear(c.Speakers)
		clear(c.Labels)
		clear(c.Feedback)
		clear(c.Soft)
	}
	f.lent, f.reads = nil, f.reads+1
	for _, c := range f.shards[i] {
		c.Vectors, c.Speakers = slices.Clone(c.Vectors), slices.Clone(c.Speakers)
		c.Labels, c.Feedback, c.Soft = slices.Clone(c.Labels), slices.Clone(c.Feedback), slices.Clone(c.Soft)
		f.lent = append(f.lent, c)
	}
	return f.lent, nil
}

func (s suite) shards(t *testing.T) {
	w, data := awkward(8)
	eachKindOfFit(t, w, func(t *testing.T, structure engine.Structure, o engine.Options) {
		source := &fleeting{shards: [][]engine.Conversation{data[:1], data[1:2], nil, data[2:]}}
		var reads []int
		counting := o
		counting.AfterRound = func(*engine.Snapshot) error {
			reads = append(reads, source.reads)
			return nil
		}
		got, err := engine.Fit(t.Context(), s.engine, source, structure, counting)
		must(t, err)
		s.rounding().sameFit(t, got, s.fit(t, data, structure, o))
		if o.Hold && source.reads != reads[0] {
			t.Errorf("held Gaussians need no vectors after round 0, but the shards read by each round number %v", reads)
		}
	})
}

func (s suite) ranks(t *testing.T) {
	w, data := awkward(9)
	eachKindOfFit(t, w, func(t *testing.T, structure engine.Structure, o engine.Options) {
		want := s.fit(t, data, structure, o)
		for _, shares := range [][][]engine.Conversation{{data[:3], data[3:]}, {data[4:], nil, data[:4]}} {
			fits := s.fitOnRanks(t, shares, structure, o)
			s.rounding().sameFit(t, fits[0], want)
			for rank, fit := range fits {
				if !reflect.DeepEqual(fit, fits[0]) {
					t.Errorf("rank %d of %d ended with another model than rank 0", rank, len(shares))
				}
			}
		}
	})
}

// fitOnRanks fits each share on a goroutine. Each sends its numbers to all, and adds them in rank order.
func (s suite) fitOnRanks(t *testing.T, shares [][]engine.Conversation, structure engine.Structure, o engine.Options) []*engine.Fitted {
	n := len(shares)
	mail := make([]chan []float64, n*n)
	for i := range mail {
		mail[i] = make(chan []float64, 2)
	}
	fits := make([]*engine.Fitted, n)
	group, ctx := errgroup.WithContext(t.Context())
	for rank, share := range shares {
		own := o
		own.Sum = func(values []float64) error {
			for to := range n {
				mail[rank*n+to] <- slices.Clone(values)
			}
			clear(values)
			for from := range n {
				select {
				case theirs := <-mail[from*n+rank]:
					if len(theirs) != len(values) {
						return fmt.Errorf("rank %d summed %d numbers, and rank %d %d", rank, len(values), from, len(theirs))
					}
					floats.Add(values, theirs)
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		}
		group.Go(func() (err error) {
			fits[rank], err = engine.Fit(ctx, s.engine, engine.InMemory(share), structure, own)
			return err
		})
	}
	must(t, group.Wait())
	return fits
}

// resume goes on from snapshots that have been through JSON, and expects the same bits.
func (s suite) resume(t *testing.T) {
	w, data := awkward(10)
	eachKindOfFit(t, w, func(t *testing.T, structure engine.Structure, o engine.Options) {
		var snapshots []*engine.Snapshot
		saving := o
		saving.AfterRound = func(live *engine.Snapshot) error {
			text, err := json.Marshal(live)
			must(t, err)
			snapshots = append(snapshots, &engine.Snapshot{Group: slices.Clone(live.Group)})
			return json.Unmarshal(text, snapshots[len(snapshots)-1])
		}
		want := s.fit(t, data, structure, saving)
		for _, i := range []int{0, len(snapshots)/2 - 1, len(snapshots) - 2, len(snapshots) - 1} {
			o.Resume = snapshots[i]
			if got := s.fit(t, data, structure, o); !reflect.DeepEqual(got, want) {
				t.Errorf("from snapshot %d: ELBO %v, want %v", i, got.ELBO, want.ELBO)
			}
		}
	})
}

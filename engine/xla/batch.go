package xla

import (
	"cmp"
	"context"
	"sync"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/work"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

type batch struct {
	*xlaEngine
	frame         engine.Frame
	conversations []engine.Conversation
	first         []int // where each conversation starts among the turns, and where the last ends

	blockTurns, tileTurns int
	blocks                []*block
	workers               []*worker
	firstDevice           int // differs between batches, so that small ones run side by side
	preparing             sync.WaitGroup

	updated   bool
	reasoning float64 // of the last update's tally
}

// A worker has some of a batch's blocks on one device. It has a runner while each runs it.
type worker struct {
	*batch
	*graphs.Runner
	index   int
	numbers map[int]*array
	speaker []float64 // tallyInPlace's scratch
}

// Load puts off each upload until it is needed: a fit that holds its Gaussians
// reads a shard's vectors in no round but the first.
func (e *xlaEngine) Load(_ context.Context, frame engine.Frame, conversations []engine.Conversation) (engine.Batch, error) {
	b := &batch{xlaEngine: e, frame: frame, conversations: conversations, first: make([]int, len(conversations)+1)}
	for i, c := range conversations {
		b.first[i+1] = b.first[i] + len(c.Speakers)
	}
	b.firstDevice = int(e.batches.Add(1) % int64(e.devices))
	b.packBlocks()
	for i := range min(e.devices, len(b.blocks)) {
		b.workers = append(b.workers, &worker{batch: b, index: i, numbers: map[int]*array{}})
	}
	return b, nil
}

// Prepare compiles a round's programs side by side while the vectors are uploaded.
// It drops an error, which the call that needs the program meets again.
func (b *batch) Prepare(plan engine.Plan) {
	if len(b.blocks) == 0 {
		return
	}
	k := &block{used: 1, members: b.blocks[0].members}
	p := &engine.Transitions{LogG: make([][2][2]float64, plan.Classes), LogF: make([][2][4][4]float64, plan.Classes), Coupled: plan.Coupled}
	round := func(r *graphs.Runner) {
		w := &worker{batch: b, Runner: r, numbers: map[int]*array{}}
		if !plan.Given {
			w.observe(k, w.putForm(engine.Form{}))
		}
		s := w.begin(k, p, putTerms(r, p))
		if s.sweep(nil); !plan.Fitting {
			s.sweep(func(int, *array) {})
		} else if s.tally(plan.Classes); !plan.Given {
			w.addMoments(engine.NewMoments(b.frame.Width()), k, k.weights, 0)
		}
	}
	b.preparing.Go(func() { _ = b.whileOpen(func() error { return b.runner.Rehearse(round) }) })
}

// each visits every block, always with the same worker. A worker calls begin once, to upload what its blocks share.
func (b *batch) each(ctx context.Context, begin func(*worker) (visit func(*block))) error {
	err := b.whileOpen(func() error {
		return work.Each(ctx, len(b.workers), len(b.workers), func(_, index int) error {
			return b.runner.Within(b.firstDevice+index, func(r *graphs.Runner) {
				w := b.workers[index]
				w.Runner = r
				visit := begin(w)
				for i := index; i < len(b.blocks) && ctx.Err() == nil; i += len(b.workers) {
					visit(b.blocks[i])
				}
			})
		})
	})
	return cmp.Or(err, ctx.Err())
}

// number returns an integer on the device, where it stays so that no later round uploads it.
func (w *worker) number(n int) *array {
	if w.numbers[n] == nil {
		w.numbers[n] = w.Keep(graphs.Put(w.Runner, []int32{int32(n)}))
	}
	return w.numbers[n]
}

// replace frees what a block kept, and keeps another array in its place.
func (w *worker) replace(kept **array, with *array) {
	w.Free(*kept)
	*kept = w.Keep(with)
}

func (b *batch) Close() error {
	b.preparing.Wait()
	return graphs.Guard(func() {
		for _, k := range b.blocks {
			b.runner.Free(k.turns, k.group, k.weights)
			b.runner.Free(k.features...)
			b.runner.Free(k.evidence...)
		}
		for _, w := range b.workers {
			for _, number := range w.numbers {
				b.runner.Free(number)
			}
		}
		b.blocks, b.workers = nil, nil
	})
}

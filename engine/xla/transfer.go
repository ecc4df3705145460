package xla

import (
	"context"
	"runtime"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/rows"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// features returns a block's tiles, which it centres and uploads the first time. They are padded with zeros.
func (w *worker) features(k *block) []*array {
	for len(k.features) < w.tiles(k) {
		k.features = append(k.features, w.Keep(w.putTile(k, len(k.features)*w.tileTurns)))
	}
	return k.features
}

var join = graphs.Program{Name: "join", Build: func(in []*node) []*node { return []*node{graph.Concatenate(in, 0)} }}

// putTile fills a GPU's large tile in pieces, on all cores.
func (w *worker) putTile(k *block, from int) *array {
	if w.tileTurns <= pieceTurns {
		return w.putRows(w.Runner, k, from, w.tileTurns)
	}
	pieces := w.Gather(w.tileTurns/pieceTurns, min(8, runtime.GOMAXPROCS(0)), func(r *graphs.Runner, i int) *array {
		return w.putRows(r, k, from+i*pieceTurns, pieceTurns)
	})
	defer w.Free(pieces...)
	return w.Run(join, pieces...)[0]
}

func (b *batch) putRows(r *graphs.Runner, k *block, from, n int) *array {
	if b.double {
		return putRowsAs[float64](b, r, k, from, n)
	}
	return putRowsAs[float32](b, r, k, from, n)
}

func putRowsAs[F float32 | float64](b *batch, r *graphs.Runner, k *block, from, n int) *array {
	width := b.frame.Width()
	return graphs.Compose(r, []int{n, width}, func(z []F) {
		b.eachRun(k, from, n, func(i, lo, hi, offset int) {
			c := &b.conversations[i]
			rows.FillRun(z[offset*width:][:(hi-lo)*width], b.frame.Centre, b.frame.Silence, c.Vectors, c.Speakers, lo)
		})
	})
}

// putFactor uploads values in the precision of products, padded with zeros.
func (w *worker) putFactor(values []float64, dims ...int) *array {
	if w.double {
		return putAs[float64](w.Runner, values, dims)
	}
	return putAs[float32](w.Runner, values, dims)
}

func putAs[F float32 | float64](r *graphs.Runner, values []float64, dims []int) *array {
	return graphs.Compose(r, dims, func(out []F) {
		for i, v := range values {
			out[i] = F(v)
		}
	})
}

// ofBlock picks from a batch's per-turn slice n of a block's turns, from the given one.
func (b *batch) ofBlock(k *block, values []float64, from, n int) []float64 {
	own := make([]float64, n)
	b.eachRun(k, from, n, func(i, lo, hi, offset int) { copy(own[offset:], values[b.first[i]:][lo:hi]) })
	return own
}

// groupOf returns a block's q(s), which is uniform at first.
func (w *worker) groupOf(k *block) *array {
	if k.group == nil {
		k.group = w.Keep(graphs.Compose(w.Runner, turnAxes(w.blockTurns), func(q []float64) {
			for i := range q {
				q[i] = 0.5
			}
		}))
	}
	return k.group
}

// evidenceOf returns an array for each of a block's tiles. One that holds no turn is ignored, so any will do.
func (w *worker) evidenceOf(k *block) []*array {
	for len(k.evidence) < w.tiles(k) {
		k.evidence = append(k.evidence, w.Keep(putAs[float64](w.Runner, nil, []int{w.tileTurns})))
	}
	return slices.Concat(k.evidence, slices.Repeat(k.evidence[:1], w.blockTurns/w.tileTurns-len(k.evidence)))
}

func (b *batch) Store(ctx context.Context, from engine.PerTurn) error {
	return b.each(ctx, func(w *worker) func(*block) {
		return func(k *block) {
			if from.Group != nil {
				w.replace(&k.group, graphs.Compose(w.Runner, turnAxes(b.blockTurns), func(q []float64) {
					b.eachTurn(k, func(i, t, place int) { q[place] = from.Group[b.first[i]+t] })
				}))
			}
			if from.Evidence != nil {
				w.Free(k.evidence...)
				k.evidence = nil
				for tile := range b.tiles(k) {
					own := b.ofBlock(k, from.Evidence, tile*b.tileTurns, b.tileTurns)
					k.evidence = append(k.evidence, w.Keep(putAs[float64](w.Runner, own, []int{b.tileTurns})))
				}
			}
		}
	})
}

func (b *batch) Fetch(ctx context.Context, into engine.PerTurn) error {
	return b.each(ctx, func(w *worker) func(*block) {
		return func(k *block) {
			if into.Group != nil {
				w.getTurns(into.Group, k, w.groupOf(k))
			}
			if into.Evidence != nil {
				for tile, a := range w.evidenceOf(k)[:b.tiles(k)] {
					own := graphs.View[float64](w.Runner, a)
					b.eachRun(k, tile*b.tileTurns, b.tileTurns, func(i, lo, hi, offset int) { copy(into.Evidence[b.first[i]:][lo:hi], own[offset:]) })
				}
			}
		}
	})
}

// getTurns copies an array on the turnAxes to the block's share of a per-turn slice.
func (w *worker) getTurns(dst []float64, k *block, a *array) {
	values := graphs.View[float64](w.Runner, a)
	w.eachTurn(k, func(i, t, place int) { dst[w.first[i]+t] = values[place] })
}

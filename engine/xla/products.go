package xla

import (
	"context"
	"sort"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/rows"
)

// evaluate returns z' Square z + Linear' z for each row z of a tile.
var evaluate = kernel{"evaluate", func(in []*node) []*node {
	z, square, linear := in[0], in[1], in[2]
	terms := mul(add(contract(z, 1, square, 0), graph.ExpandAxes(linear, 0)), z)
	return []*node{contract(terms, 1, graph.OnesLike(linear), 0)}
}}

// weighRows returns a tile's sums of w z z' and of w z. The product walks down the
// columns of z, so it takes strips that are short enough to stay in a CPU's cache.
var weighRows = kernel{"weigh_rows", func(in []*node) []*node {
	const strip = 512
	z, weights := in[0], in[1]
	strips := graph.Reshape(z, -1, strip, z.Shape().Dim(1))
	weighted := mul(strips, graph.Reshape(weights, -1, strip, 1))
	squares := graph.DotGeneral(strips, []int{1}, []int{0}, weighted, []int{1}, []int{0})
	return []*node{graph.ReduceSum(squares, 0), contract(weights, 0, z, 0)}
}}

// cutTiles takes the largest size whose padding is a small share of the batch.
func (b *batch) cutTiles() {
	b.tileTurns = b.geometry.tiles[0]
	for _, size := range b.geometry.tiles {
		if 2*size <= b.turns {
			b.tileTurns = size
		}
	}
	b.tiles = make([]*array, (b.turns+b.tileTurns-1)/b.tileTurns)
}

// span returns the turns of tile i.
func (b *batch) span(i int) (from, to int) { return i * b.tileTurns, min(b.turns, (i+1)*b.tileTurns) }

// tile returns the features of tile i's turns, padded with zeros.
func tile[F float32 | float64](b *batch, s *scope, i int) *array {
	if b.tiles[i] != nil {
		return b.tiles[i]
	}
	width := b.frame.Width()
	b.tiles[i] = s.keep(compose(s, []int{b.tileTurns, width}, func(rest []F) {
		from, to := b.span(i)
		for k := sort.SearchInts(b.first, from+1) - 1; from < to; k++ {
			c, n := &b.conversations[k], min(to, b.first[k+1])-from
			rows.FillRun(rest[:n*width], b.frame.Centre, b.frame.Silence, c.Vectors, c.Speakers, from-b.first[k])
			rest, from = rest[n*width:], from+n
		}
	}))
	return b.tiles[i]
}

// putAs copies values to the device as F, padded with zeros.
func putAs[F float32 | float64](s *scope, values []float64, dimensions ...int) *array {
	return compose(s, dimensions, func(out []F) {
		for i, v := range values {
			out[i] = F(v)
		}
	})
}

func accumulate[F float32 | float64](sum []float64, values []F) {
	for i, v := range values[:len(sum)] {
		sum[i] += float64(v)
	}
}

func (b *batch) Evaluate(ctx context.Context, f engine.Form, dst []float64) error {
	if b.precision == dtypes.Float64 {
		return evaluateIn[float64](ctx, b, f, dst)
	}
	return evaluateIn[float32](ctx, b, f, dst)
}

func evaluateIn[F float32 | float64](ctx context.Context, b *batch, f engine.Form, dst []float64) error {
	width := b.frame.Width()
	return b.each(ctx, len(b.tiles), func(s *scope, _ int) func(int) {
		square, linear := putAs[F](s, f.Square, width, width), putAs[F](s, f.Linear, width)
		return func(i int) {
			from, to := b.span(i)
			values := getAs[F](s, s.run(evaluate, tile[F](b, s, i), square, linear)[0])
			for turn, v := range values[:to-from] {
				dst[from+turn] = float64(v) + f.Constant
			}
		}
	})
}

func (b *batch) Moments(ctx context.Context, weights []float64) (*engine.Moments, error) {
	if b.precision == dtypes.Float64 {
		return momentsIn[float64](ctx, b, weights)
	}
	return momentsIn[float32](ctx, b, weights)
}

// momentsIn adds the tiles' sums in float64, in a fixed order.
func momentsIn[F float32 | float64](ctx context.Context, b *batch, weights []float64) (*engine.Moments, error) {
	width := b.frame.Width()
	parts := make([]*engine.Moments, min(b.workers, len(b.tiles)))
	err := b.each(ctx, len(b.tiles), func(s *scope, worker int) func(int) {
		m := engine.NewMoments(width)
		parts[worker] = m
		return func(i int) {
			from, to := b.span(i)
			weight := floats.Sum(weights[from:to])
			if weight == 0 {
				return
			}
			z, w := tile[F](b, s, i), putAs[F](s, weights[from:to], b.tileTurns)
			out := s.run(weighRows, z, w)
			accumulate(m.Square, getAs[F](s, out[0]))
			accumulate(m.Sum, getAs[F](s, out[1]))
			m.Weight += weight
		}
	})
	if err != nil {
		return nil, err
	}
	total := engine.NewMoments(width)
	for _, m := range parts {
		total.Add(m)
	}
	return total, nil
}

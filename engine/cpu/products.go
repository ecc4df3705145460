package cpu

import (
	"context"
	"errors"
	"sort"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/internal/rows"
)

// Both products are symmetric, so only a triangle is computed. They are built
// on Dgemv because it is gonum's one register-blocked kernel.
var kernels gonum.Implementation

const (
	tileTurns  = 64  // turns whose features are multiplied at once
	pieceTurns = 256 // the least work worth a partial sum
	band       = 16  // rows of the triangle that one call covers
)

func (b *batch) turnPieces() int { return min(maxPieces, (b.turns+pieceTurns-1)/pieceTurns) }

// A reader builds the features of turns in rising order.
type reader struct {
	*batch
	conversation int
	z            []float64
}

func (b *batch) readFrom(turn int) *reader {
	return &reader{b, sort.SearchInts(b.first, turn+1) - 1, make([]float64, b.frame.Width())}
}

// features returns a slice that the next call overwrites.
func (r *reader) features(turn int) []float64 {
	for turn >= r.first[r.conversation+1] {
		r.conversation++
	}
	c := &r.conversations[r.conversation]
	rows.Fill(r.z, r.frame.Centre, r.frame.Silence, c.Vectors, c.Speakers, turn-r.first[r.conversation])
	return r.z
}

func (b *batch) Observe(ctx context.Context, f engine.Form) error {
	width := b.frame.Width()
	// folded moves the weight of what lies right of each band's diagonal block to its mirror image.
	folded := make([]float64, width*width)
	for i := range width {
		copy(folded[i*width:], f.Square[i*width:(i+1)*width])
		floats.Scale(2, folded[i*width:][:i/band*band])
	}
	return b.inPieces(ctx, b.turns, b.turnPieces(), func(_, _, from, to int) error {
		r, y := b.readFrom(from), make([]float64, width)
		for turn := from; turn < to; turn++ {
			z := r.features(turn)
			copy(y, f.Linear)
			for lo := 0; lo < width; lo += band {
				hi := min(lo+band, width)
				kernels.Dgemv(blas.NoTrans, hi-lo, hi, 1, folded[lo*width:], width, z, 1, 1, y[lo:], 1)
			}
			b.evidence[turn] = floats.Dot(y, z) + f.Constant
		}
		return nil
	})
}

func (b *batch) SpeakerMoments(ctx context.Context, state int) (*engine.Moments, error) {
	if state != engine.T0 && state != engine.T1 || b.speaker == nil {
		return nil, errors.New("the speakers' moments are those of T0 or T1 after an update")
	}
	if state == engine.T1 {
		return b.Moments(ctx, b.speaker)
	}
	weights := make([]float64, b.turns)
	for i := range b.conversations {
		for turn := b.first[i] + 1; turn < b.first[i+1]; turn++ {
			weights[turn] = max(0, 1-b.speaker[turn])
		}
	}
	return b.Moments(ctx, weights)
}

func (b *batch) Moments(ctx context.Context, weights []float64) (*engine.Moments, error) {
	width := b.frame.Width()
	parts := make([]*engine.Moments, b.turnPieces())
	err := b.inPieces(ctx, b.turns, len(parts), func(_, piece, from, to int) error {
		r, t := b.readFrom(from), tile{columns: make([]float64, width*tileTurns), sum: engine.NewMoments(width)}
		for turn := from; turn < to; turn++ {
			if w := weights[turn]; w > 0 {
				t.add(w, r.features(turn))
			}
		}
		t.flush()
		parts[piece] = t.sum
		return nil
	})
	if err != nil {
		return nil, err
	}
	total := engine.NewMoments(width)
	for _, part := range parts {
		total.Add(part)
	}
	for i := range width {
		for j := range i {
			total.Square[j*width+i] = total.Square[i*width+j]
		}
	}
	return total, nil
}

// A tile gathers turns as columns, and adds them to the lower triangle of sum.
type tile struct {
	columns []float64 // Width x tileTurns
	weights [tileTurns]float64
	n       int
	sum     *engine.Moments
}

func (t *tile) add(w float64, z []float64) {
	for i, v := range z {
		t.columns[i*tileTurns+t.n] = v
	}
	t.weights[t.n] = w
	if t.n++; t.n == tileTurns {
		t.flush()
	}
}

func (t *tile) flush() {
	width, weights := len(t.sum.Sum), t.weights[:t.n]
	weighted := make([]float64, t.n, tileTurns)
	t.sum.Weight += floats.Sum(weights)
	for i := range width {
		floats.MulTo(weighted, weights, t.columns[i*tileTurns:][:t.n])
		t.sum.Sum[i] += floats.Sum(weighted)
		kernels.Dgemv(blas.NoTrans, i+1, t.n, 1, t.columns, tileTurns, weighted, 1, 1, t.sum.Square[i*width:], 1)
	}
	t.n = 0
}

package logistic

import (
	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// narrowMethod is for one problem of a few dense features, and puts its rows across the lanes of vectors.
type narrowMethod struct {
	*Task
	onHost
	set *kernels.Set
}

// narrowTile is a multiple of every kernel's lanes, and stays in the first cache.
const narrowTile = 512

func (narrowMethod) lanes() int { return 1 }

type narrowBlock struct {
	set              *kernels.Set
	tiles            []float32 // [tile][feature][row]
	offsets, targets []float32
}

func (m narrowMethod) pack(b *Block) packed {
	rows := roundUp(b.rows(), narrowTile)
	packed := &narrowBlock{set: m.set, tiles: vector(rows * m.Width)}
	packed.offsets, packed.targets = b.acrossLanes(0, 1, rows)
	for i := range b.rows() {
		tile := packed.tiles[i/narrowTile*narrowTile*m.Width+i%narrowTile:]
		for j, v := range b.Dense[i*m.Width:][:m.Width] {
			tile[j*narrowTile] = v
		}
	}
	return packed
}

func (b *narrowBlock) arrays() []spill.Array {
	return []spill.Array{spill.Of(&b.tiles), spill.Of(&b.offsets), spill.Of(&b.targets)}
}

func (b *narrowBlock) gradient(_ int, weights []float32, sum *parallel.Sum) error {
	sums, z := make([]float64, len(weights)), vector(narrowTile)
	for first := 0; first < len(b.targets); first += narrowTile {
		column := func(j int) []float32 { return b.tiles[first*len(weights)+j*narrowTile:][:narrowTile] }
		copy(z, b.offsets[first:])
		for j, w := range weights {
			axpy(float64(w), column(j), z)
		}
		b.set.Residuals(z, b.targets[first:])
		for j := range sums {
			sums[j] += dot(z, column(j))
		}
	}
	parallel.Add(sum, sums)
	return nil
}

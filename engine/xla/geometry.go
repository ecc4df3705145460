package xla

import (
	"math/bits"
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A geometry holds the sizes that suit a kind of device. All are multiples of 8 lanes.
type geometry struct {
	gpu     bool
	blocks  []int // the turns in a block, rising; a longer conversation doubles the last
	devices int   // that the blocks are spread over
}

// pieceTurns is the most turns whose features are uploaded at once.
const pieceTurns = 32768

func geometryOf(b graphs.Backend) geometry {
	if !b.GPUGeometry {
		// A block should stay in the caches of the core that has it.
		return geometry{blocks: []int{1024, 4096, 16384}, devices: b.Devices()}
	}
	// Each call costs a wait, so one block should hold all, yet be mostly full where memory matters.
	g := geometry{gpu: true, blocks: []int{4096}, devices: 1}
	for size := pieceTurns; size <= 1<<20; size += max(pieceTurns, 1<<(bits.Len(uint(size))-3)) {
		g.blocks = append(g.blocks, size)
	}
	return g
}

// blockSize returns the smallest size that holds the whole batch, or else the
// largest, doubled until it holds the longest conversation. It stretches by up to
// a quarter where that saves the devices a mostly empty last round of blocks.
func (g *geometry) blockSize(turns, longest int) int {
	size := g.blocks[len(g.blocks)-1]
	if i := slices.IndexFunc(g.blocks, func(n int) bool { return n >= turns }); i >= 0 {
		size = g.blocks[i]
	}
	for size < longest {
		size *= 2
	}
	// span is the turns that the busiest device sweeps, allowing for gaps between conversations.
	span := func(size int) int { return size * ((turns+turns/100-1)/(size*g.devices) + 1) }
	for _, stretched := range []int{size + size/8, size + size/4} {
		if turns > size*g.devices && 10*span(stretched) < 9*span(size) {
			return stretched
		}
	}
	return size
}

// tileSize returns the turns that one product takes: a whole block, or on a CPU a part that fits in a core's cache.
func (g *geometry) tileSize(block int) int {
	for !g.gpu && block >= 8192 {
		block /= 2
	}
	return block
}

// chainCount returns the length of a GPU's loop over n members. Few lengths mean few programs,
// and a member who is in no conversation adds nothing.
func chainCount(n int) int { return max(8, 1<<bits.Len(uint(n-1))) }

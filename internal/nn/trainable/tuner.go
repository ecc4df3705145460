package trainable

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// A Kind is one of the numbers that a Tuner keeps for each weight.
type Kind int

// Gradient is the sum since the last step, and cannot be written.
const (
	Current      Kind = kernels.Weights
	Average      Kind = kernels.Average
	SecondMoment Kind = kernels.SecondMoment
	FirstMoment  Kind = kernels.FirstMoment
	Gradient     Kind = kernels.Gradient
)

// A Tuning is what a Tuner is to fit: a Marked body with a Binary head. Its texts' words are rows of a table.
type Tuning struct {
	Network
	Words Array
	// Weight is that of each text in a step's loss.
	Weight float64
	// MarkPace is the marks' rate of learning, as a multiple of the other weights'.
	MarkPace float32
}

// A Tuner fits a network by Adam, a Sheet at a time. All that it keeps starts at zero.
type Tuner struct{ tuningEngine }

type tuningEngine interface {
	// Read returns the numbers of a kind, with the network's arrays end to end.
	Read(Kind) []float32
	// Write is the reverse of Read.
	Write(Kind, []float32)
	// Close frees the device's memory.
	Close()

	// pieceCells is the most that it takes at once.
	pieceCells() int
	compile([]Sheet) error
	// learn adds a piece's gradients and returns its loss. With a schedule, it then updates the weights.
	learn(piece Sheet, schedule []float32) float64
}

// NewGraphTuner tunes on a runner's device. With halved, the layers' large products round their operands to bfloat16.
func NewGraphTuner(run *graphs.Runner, t Tuning, halved bool) Tuner {
	return Tuner{newGraphTuner(run, t, halved)}
}

// NewKernelTuner tunes on the processor's vector kernels. short is that of [kernels.Set.NewDense].
func NewKernelTuner(set *kernels.Set, t Tuning, short bool) Tuner {
	return Tuner{newKernelTuner(set, t, short)}
}

// Compile readies, side by side, the programs that steps on sheets of these shapes need.
func (t Tuner) Compile(sheets []Sheet) error {
	sheets = slices.Clone(sheets)
	for i := range sheets {
		sheets[i].Height = t.pieceHeight(sheets[i])
	}
	return t.compile(sheets)
}

func (t Tuner) pieceHeight(s Sheet) int { return min(s.Height, max(1, t.pieceCells()/s.Columns)) }

// Step learns from one sheet, and returns its loss before the update. Steps count from 1.
func (t Tuner) Step(s Sheet, rate float64, step int) float64 {
	return t.inPieces(s, Adam.schedule(rate, step))
}

// Add adds a sheet's gradients to the Gradient, and changes nothing else.
func (t Tuner) Add(s Sheet) { t.inPieces(s, nil) }

func (t Tuner) inPieces(s Sheet, schedule []float32) (loss float64) {
	height := t.pieceHeight(s)
	for ; len(s.Rows) > height; s.Rows = s.Rows[height:] {
		loss += t.learn(Sheet{s.Rows[:height], height, s.Columns}, nil)
	}
	return loss + t.learn(Sheet{s.Rows, height, s.Columns}, schedule)
}

// Size is the number of the network's weights.
func (n Network) Size() (size int) {
	for _, dims := range slices.Concat(n.Shapes()...) {
		size += sizeOf(dims)
	}
	return size
}

// Split divides what a Tuner reads into the network's arrays, without copying.
func (n Network) Split(flat []float32) (weights Weights) {
	for _, group := range n.Shapes() {
		var arrays []Array
		for _, dims := range group {
			size := sizeOf(dims)
			arrays, flat = append(arrays, Array{dims, flat[:size:size]}), flat[size:]
		}
		weights = append(weights, arrays)
	}
	return weights
}

// Flat is the reverse of [Network.Split].
func (w Weights) Flat() []float32 {
	var all [][]float32
	for _, array := range slices.Concat(w...) {
		all = append(all, array.Data)
	}
	return slices.Concat(all...)
}

package finetune

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"
)

// The recipe. A stored Snapshot counts its steps by it.
const (
	// The tokens in a step. The least is some 35 rows of classroom talk, and the most is to keep a large GPU busy.
	leastCells, mostCells = 1024, 16384
	// Few examples get more epochs, since a network learns next to nothing in a few steps.
	usualEpochs, mostEpochs, leastSteps = 2, 8, 200
	warmUp                              = 0.1 // of the steps; the rate then falls to 0
	// The rate is MiniLM-L6's, and falls as an encoder's layers times its width grows.
	usualRate, usualSize, highestRate = 1.5e-4, 6 * 384, 3e-3
	// The root mean square of MiniLM-L6's word vectors, beside which the marks learn fast enough at its rate.
	usualWordSize = 0.056
)

// More ranks, and then larger steps, are taken only so far as each rank keeps this many steps.
var enoughSteps = 1000

// A Division is how a run's tokens are divided. It depends on the data and the ranks, and not on the backend.
type Division struct {
	Ranks int `json:"ranks,omitempty"` // that learn; any others wait
	Cells int `json:"cells,omitempty"` // in a step of one rank
}

func divide(tokens, ranks int) Division {
	spare := tokens / (leastCells * enoughSteps)
	d := Division{Ranks: max(1, min(ranks, spare)), Cells: leastCells}
	for spare /= d.Ranks; spare >= 2 && d.Cells < mostCells; spare /= 2 {
		d.Cells *= 2
	}
	return d
}

// planSteps lists the steps of all the epochs and ranks.
func (r *run) planSteps() {
	random, epochs := rand.New(rand.NewPCG(r.Seed, 1)), 0
	for ; epochs < cmp.Or(r.Epochs, usualEpochs) || r.Epochs == 0 && epochs < mostEpochs && len(r.steps) < leastSteps; epochs++ {
		steps := plan(r.pairs, random.Perm(len(r.pairs)), r.Cells)
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		r.steps = append(r.steps, steps...)
	}
	r.Weight = float64(len(r.steps)) / float64(epochs*len(r.pairs)) // the same however full a step is
	r.total = (len(r.steps) + r.Ranks - 1) / r.Ranks
}

func (r *run) peakRate() float64 {
	config := r.base.model.BERT.Config
	return min(usualRate*usualSize/float64(config.Layers*config.Hidden), highestRate)
}

func (r *run) rate() float64 {
	along := (float64(r.done) + 0.5) / float64(r.total)
	return r.peakRate() * min(along/warmUp, (1-along)/(1-warmUp))
}

// markPace makes the marks grow as fast beside any encoder's words as beside MiniLM's. At a large encoder's own rate they
// stay too faint to say who spoke. It is a whole number, so that the words that happen to be used seldom change it.
func markPace(words []float32, peakRate float64) float32 {
	wordSize := math.Sqrt(blas32.Implementation().Dsdot(len(words), words, 1, words, 1) / float64(len(words)))
	return float32(max(1, math.Round(wordSize/usualWordSize*usualRate/peakRate)))
}

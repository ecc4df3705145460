package trainable

import (
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// leastTableRows makes the word tables of small items one shape.
const leastTableRows = 256

// Trainer fits a network and a table of word vectors. The weights, their
// moving average and the optimiser's moments stay on the device.
type Trainer struct {
	// Dropout, if it is set, seeds the masks of the body's dropout. XLA and Go draw different ones from a seed.
	Dropout *rand.Rand

	learner // its groups are the network's, and last the word table
	rate    float64
	words   int
}

// NewTrainer starts from the given weights and word vectors, which it does not change.
func NewTrainer(run *graphs.Runner, network Network, weights Weights, words Array, optimiser Optimiser, rate float64) *Trainer {
	table := NewArray(powerOfTwo(max(words.Dims[0], leastTableRows)), network.Width())
	copy(table.Data, words.Data)
	weights = append(slices.Clone(weights), []Array{table})
	return &Trainer{learner: newLearner(run, network, weights, optimiser), rate: rate, words: words.Dims[0]}
}

func (t *Trainer) tableGroup() int { return len(t.state[0]) - 1 }

// Step learns from one batch, and returns its loss before the update. An answer is a non-empty
// list of rows of the word table.
func (t *Trainer) Step(answers [][]int32, targets []float32) float64 {
	t.step++
	schedule := graphs.Put(t.run, t.optimiser.schedule(t.rate, t.step), 3)
	defer t.run.Free(schedule)
	var groups []int
	var pending []*tensor
	return t.gradients(answers, targets, func(group int, gradients []*tensor) {
		groups, pending = append(groups, group), append(pending, gradients...)
		// Clipping needs the whole gradient. Adam updates a group at once, while it is in the cache.
		if t.optimiser == Adam || group == t.tableGroup() {
			t.update(groups, pending, schedule)
			groups, pending = nil, nil
		}
	})
}

var lookUp = stage.Stage{Name: "words", Graph: func(in *stage.Operands) *node { return in.Gather(in.X, in.Given[0]) }}

// gradients hands each group's gradients to learn, the word table's last, and returns the loss.
func (t *Trainer) gradients(answers [][]int32, targets []float32, learn func(int, []*tensor)) (loss float64) {
	run, weights := t.run, t.state[0]
	lengths := make([]int, len(answers))
	for i, answer := range answers {
		lengths[i] = len(answer)
	}
	b := newBatch(run, lengths, t.network.grid(), false)
	defer b.free(run)
	rows := make([]int32, b.size())
	for i, answer := range answers {
		for j, row := range answer {
			rows[b.cells[i][j]] = row
		}
	}
	p := newPass(b, stage.Pass{Run: run, Record: true, Dropout: t.Dropout, Learn: learn})
	ids := graphs.Put(run, rows, len(rows), 1)
	x, throughTable := p.Through(weights[t.tableGroup()][0], stage.Step{Stage: lookUp, Given: []*tensor{ids}})
	outputs, back := t.network.apply(p, weights[:t.tableGroup()], x)

	loss, slopes := lossOf(run, t.network.Head, outputs, slices.Collect(slices.Chunk(targets, 1)), 1/float64(len(answers)))
	learn(t.tableGroup(), []*tensor{throughTable(back(slopes))})
	run.Free(ids, x, outputs)
	return loss
}

// Words returns the moving average of the word vectors.
func (t *Trainer) Words() Array {
	table := graphs.Get[float32](t.run, t.state[1][t.tableGroup()][0])
	return Array{[]int{t.words, t.network.Width()}, table[:t.words*t.network.Width()]}
}

// Weights returns the moving average of the network's weights.
func (t *Trainer) Weights() Weights { return download(t.run, t.state[1][:t.tableGroup()]) }

// Predictor predicts with the moving average, without copying it. It is good until the next Step,
// and is not to be closed.
func (t *Trainer) Predictor() *Predictor {
	return &Predictor{run: t.run, network: t.network, weights: t.state[1][:t.tableGroup()]}
}

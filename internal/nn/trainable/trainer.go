package trainable

import (
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// leastTableRows makes the word tables of small items one shape.
const leastTableRows = 256

// Trainer fits a network and a table of word vectors. The weights, their
// moving average and the optimiser's moments stay on the device.
type Trainer struct {
	// Dropout, if it is set, seeds the masks of the body's dropout. XLA and Go draw different ones from a seed.
	Dropout *rand.Rand

	run       *graphs.Runner
	network   Network
	optimiser Optimiser
	rate      float64
	step      int
	words     int
	// state holds the weights, their average, then each moment. In each, the groups are the network's
	// and last the word table.
	state [][][]*tensor
}

// NewTrainer starts from the given weights and word vectors, which it does not change.
func NewTrainer(run *graphs.Runner, network Network, weights Weights, words Array, optimiser Optimiser, rate float64) *Trainer {
	table := NewArray(powerOfTwo(max(words.Dims[0], leastTableRows)), network.Width())
	copy(table.Data, words.Data)
	weights = append(slices.Clone(weights), []Array{table})

	largest := 0
	for _, array := range slices.Concat(weights...) {
		largest = max(largest, len(array.Data))
	}
	nothing, moments := make([]float32, largest), make(Weights, len(weights))
	for i, group := range weights {
		for _, array := range group {
			moments[i] = append(moments[i], Array{array.Dims, nothing[:len(array.Data)]})
		}
	}
	t := &Trainer{run: run, network: network, optimiser: optimiser, rate: rate, words: words.Dims[0]}
	t.state = [][][]*tensor{upload(run, weights), upload(run, weights)}
	for range optimiser.moments() {
		t.state = append(t.state, upload(run, moments))
	}
	return t
}

// Close frees the device's memory.
func (t *Trainer) Close() {
	for _, groups := range t.state {
		free(t.run, groups)
	}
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
	p := &pass{run: run, batch: b, record: true, dropout: t.Dropout, learn: learn}
	ids := graphs.Put(run, rows, len(rows), 1)
	lookUp := stage{name: "words", graph: func(in operands) *node { return gather(run, in.x, in.given.next()) }}
	x, throughTable := p.call(lookUp, -1, nil, weights[t.tableGroup()][0], ids)
	outputs, back := t.network.apply(p, weights[:t.tableGroup()], x)

	slopes, n := NewArray(outputs.Dims()...), float64(len(answers))
	for i, values := range readOutputs(run, outputs)[:len(answers)] {
		own, gradient := t.network.Head.loss(values, targets[i])
		loss += own / n
		for k, slope := range gradient {
			slopes.Row(i)[k] = float32(slope / n)
		}
	}
	learn(t.tableGroup(), []*tensor{throughTable(back(graphs.Put(run, slopes.Data, slopes.Dims...)))})
	run.Free(ids, x, outputs)
	return loss
}

func (t *Trainer) update(groups []int, gradients []*tensor, schedule *tensor) {
	var inputs []*tensor
	for _, part := range t.state {
		for _, group := range groups {
			inputs = append(inputs, part[group]...)
		}
	}
	outputs := t.run.Run(t.optimiser.update(len(gradients)), slices.Concat(inputs, gradients, []*tensor{schedule})...)
	for _, part := range t.state {
		for _, group := range groups {
			outputs = outputs[copy(part[group], outputs):]
		}
	}
	t.run.Free(gradients...)
}

// Words returns the moving average of the word vectors.
func (t *Trainer) Words() Array {
	table := graphs.Get[float32](t.run, t.state[1][t.tableGroup()][0])
	return Array{[]int{t.words, t.network.Width()}, table[:t.words*t.network.Width()]}
}

// Weights returns the moving average of the network's weights.
func (t *Trainer) Weights() Weights {
	weights := make(Weights, t.tableGroup())
	for i := range weights {
		for _, array := range t.state[1][i] {
			weights[i] = append(weights[i], Array{array.Dims(), graphs.Get[float32](t.run, array)})
		}
	}
	return weights
}

// Predictor predicts with the moving average, without copying it. It is good until the next Step,
// and is not to be closed.
func (t *Trainer) Predictor() *Predictor {
	return &Predictor{run: t.run, network: t.network, weights: t.state[1][:t.tableGroup()]}
}

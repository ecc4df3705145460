package trainable

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// Tuner fits a Marked network by Adam, a Sheet at a time.
type Tuner struct{ learner }

// NewTuner starts from the given weights, which it does not change.
func NewTuner(run *graphs.Runner, network Network, weights Weights) *Tuner {
	return &Tuner{newLearner(run, network, weights, Adam)}
}

// ResumeTuner goes on from the State that a tuner had after the given number of steps.
func ResumeTuner(run *graphs.Runner, network Network, state []Weights, steps int) *Tuner {
	t := &Tuner{learner{run: run, network: network, optimiser: Adam, step: steps}}
	for _, part := range state {
		t.state = append(t.state, upload(run, part))
	}
	return t
}

// State returns the weights, their moving average, and Adam's second and first moments.
func (t *Tuner) State() (state []Weights) {
	for _, part := range t.state {
		state = append(state, download(t.run, part))
	}
	return state
}

// Weights returns the moving average of the weights.
func (t *Tuner) Weights() Weights { return download(t.run, t.state[1]) }

// Compile readies, side by side, the programs that steps on sheets of these shapes need.
func (t *Tuner) Compile(sheets []Sheet) error {
	return t.run.Rehearse(func(run *graphs.Runner) {
		standIn := &Tuner{learner{run: run, network: t.network, optimiser: t.optimiser}}
		for _, part := range t.state {
			groups := make([][]*tensor, len(part))
			for i, group := range part {
				groups[i] = slices.Clone(group)
			}
			standIn.state = append(standIn.state, groups)
		}
		for _, s := range sheets {
			standIn.Step(s, 0, 0)
		}
	})
}

// Step learns from one sheet, and returns its loss before the update: the sum of its texts', each times weight.
func (t *Tuner) Step(s Sheet, rate, weight float64) float64 {
	t.step++
	schedule := graphs.Put(t.run, t.optimiser.schedule(rate, t.step), 3)
	defer t.run.Free(schedule)
	return t.gradients(s, weight, func(group int, gradients []*tensor) { t.update([]int{group}, gradients, schedule) })
}

// Gradients returns what Step would learn from, and changes nothing.
func (t *Tuner) Gradients(s Sheet, weight float64) (loss float64, gradients Weights) {
	groups := make([][]*tensor, len(t.state[0]))
	defer free(t.run, groups)
	loss = t.gradients(s, weight, func(group int, gradients []*tensor) { groups[group] = gradients })
	return loss, download(t.run, groups)
}

func (t *Tuner) gradients(s Sheet, weight float64, learn func(int, []*tensor)) float64 {
	b, x, texts := s.start(t.run, t.network.Body.(Marked))
	defer b.free(t.run)
	outputs, back := t.network.apply(newPass(b, stage.Pass{Run: t.run, Record: true, Learn: learn}), t.state[0], x)
	targets := make([][]float32, len(texts))
	for i, text := range texts {
		targets[i] = text.Targets
	}
	loss, slopes := lossOf(t.run, t.network.Head, outputs, targets, weight)
	t.run.Free(back(slopes), x, outputs)
	return loss
}

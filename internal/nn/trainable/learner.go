package trainable

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A learner keeps weights, their moving average and the optimiser's moments on the device.
type learner struct {
	run       *graphs.Runner
	network   Network
	optimiser Optimiser
	step      int
	state     [][][]*tensor // the weights, their average, then each moment
}

func newLearner(run *graphs.Runner, network Network, weights Weights, optimiser Optimiser) learner {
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
	l := learner{run: run, network: network, optimiser: optimiser}
	l.state = [][][]*tensor{upload(run, weights), upload(run, weights)}
	for range optimiser.moments() {
		l.state = append(l.state, upload(run, moments))
	}
	return l
}

// Close frees the device's memory.
func (l *learner) Close() {
	for _, groups := range l.state {
		free(l.run, groups)
	}
}

// update frees the gradients, which are those of the groups in order.
func (l *learner) update(groups []int, gradients []*tensor, schedule *tensor) {
	var inputs []*tensor
	for _, part := range l.state {
		for _, group := range groups {
			inputs = append(inputs, part[group]...)
		}
	}
	outputs := l.run.Run(l.optimiser.update(len(gradients)), slices.Concat(inputs, gradients, []*tensor{schedule})...)
	for _, part := range l.state {
		for _, group := range groups {
			outputs = outputs[copy(part[group], outputs):]
		}
	}
	l.run.Free(gradients...)
}

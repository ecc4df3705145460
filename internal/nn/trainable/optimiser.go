package trainable

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// Optimiser is a rule for updating weights. Neither rule has weight decay, so a word vector that
// no training answer uses never moves, and can be left out of training.
type Optimiser int

const (
	// RMSProp has rho 0.9, and first clips the norm of the whole gradient at 10.
	RMSProp Optimiser = iota
	// Adam has betas 0.9 and 0.999.
	Adam
)

const (
	rho          = 0.9
	clipNorm     = 10
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8
	averageDecay = 0.999
)

// moments is the number of arrays that the rule keeps for each array of weights.
func (o Optimiser) moments() int {
	if o == Adam {
		return 2
	}
	return 1
}

// schedule returns the three numbers of update that change with the step, which counts from 1:
// the rate, the correction of the second moment's root, and the new weights' share of the average.
func (o Optimiser) schedule(rate float64, step int) []float32 {
	t, correction := float64(step), 1.0
	if o == Adam {
		rate /= 1 - math.Pow(beta1, t)
		correction = 1 / math.Sqrt(1-math.Pow(beta2, t))
	}
	return []float32{float32(rate), float32(correction), float32(1 - min(averageDecay, (1+t)/(10+t)))}
}

// update returns the program that updates n arrays in place. Its inputs are n weights, n moving
// averages, n of each moment, n gradients and the schedule.
func (o Optimiser) update(n int) graphs.Program {
	return o.pacedUpdate(n, func(rate *node) *node { return rate })
}

// pacedUpdate lets pace turn the schedule's rate into one for each weight.
func (o Optimiser) pacedUpdate(n int, pace func(rate *node) *node) graphs.Program {
	kept := n * (2 + o.moments())
	rule := map[Optimiser]string{RMSProp: "rmsprop", Adam: "adam"}[o]
	return graphs.Program{Name: "scorer_update", Variant: rule, InPlace: kept, Build: func(in []*node) []*node {
		gradients := in[kept : kept+n]
		scheduled := func(i int) *node { return graph.Reshape(graph.Slice(in[kept+n], graph.AxisElem(i))) }
		rate, correction, share := pace(scheduled(0)), scheduled(1), scheduled(2)
		if o == RMSProp {
			gradients = clip(gradients)
		}
		out := make([]*node, kept)
		for i, gradient := range gradients {
			weight, average, direction, decay := in[i], in[n+i], gradient, rho
			if o == Adam {
				direction, decay = blend(in[3*n+i], gradient, beta1), beta2
				out[3*n+i] = direction
			}
			square := blend(in[2*n+i], graph.Square(gradient), decay)
			size := graph.AddScalar(graph.Mul(graph.Sqrt(square), correction), epsilon)
			weight = graph.Sub(weight, graph.Mul(rate, graph.Div(direction, size)))
			out[i], out[n+i], out[2*n+i] = weight, graph.Add(average, graph.Mul(share, graph.Sub(weight, average))), square
		}
		return out
	}}
}

func blend(old, fresh *node, decay float64) *node {
	return graph.Add(graph.MulScalar(old, decay), graph.MulScalar(fresh, 1-decay))
}

func clip(gradients []*node) []*node {
	sum := graph.ReduceAllSum(graph.Square(gradients[0]))
	for _, gradient := range gradients[1:] {
		sum = graph.Add(sum, graph.ReduceAllSum(graph.Square(gradient)))
	}
	excess := graph.MaxScalar(graph.DivScalar(graph.Sqrt(sum), clipNorm), 1)
	clipped := make([]*node, len(gradients))
	for i, gradient := range gradients {
		clipped[i] = graph.Div(gradient, excess)
	}
	return clipped
}

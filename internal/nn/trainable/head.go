package trainable

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// A Head is a linear map of a body's features, and the loss that it learns under.
type Head interface {
	Outputs() int
	// loss returns one text's loss, and its gradient for the outputs.
	loss(outputs []float64, targets []float32) (float64, []float64)
}

// Regression learns a number, under squared error.
type Regression struct{}

// Outputs implements Head.
func (Regression) Outputs() int { return 1 }

func (Regression) loss(outputs []float64, targets []float32) (float64, []float64) {
	miss := outputs[0] - float64(targets[0])
	return miss * miss, []float64{2 * miss}
}

// Binary learns the log-odds of this many targets, under the sum of their cross-entropies. Each is 1, 0, or negative if unknown.
type Binary int

// Outputs implements Head.
func (b Binary) Outputs() int { return int(b) }

func (Binary) loss(logits []float64, targets []float32) (total float64, slopes []float64) {
	slopes = make([]float64, len(logits))
	for k, logit := range logits {
		if target := float64(targets[k]); target >= 0 {
			softplus := max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit)))
			total, slopes[k] = total+softplus-target*logit, math.Exp(logit-softplus)-target
		}
	}
	return total, slopes
}

// crossEntropy is Binary's loss on a device, summed over the texts.
func crossEntropy(logits, targets *node) *node {
	known := graph.MinScalar(graph.OnePlus(targets), 1)
	larger := graph.StopGradient(graph.MaxScalar(logits, 0)) // so the slope is right at 0 too
	softplus := graph.Add(larger, graph.Log(graph.Add(graph.Exp(graph.Neg(larger)), graph.Exp(graph.Sub(logits, larger)))))
	return graph.ReduceAllSum(graph.Mul(known, graph.Sub(softplus, graph.Mul(targets, logits))))
}

// lossOf returns the sum of the slots' losses, each times weight, and its gradient for the outputs.
func lossOf(run *graphs.Runner, head Head, outputs *tensor, targets [][]float32, weight float64) (loss float64, gradient *tensor) {
	slopes := NewArray(outputs.Dims()...)
	for i, values := range readOutputs(run, outputs)[:len(targets)] {
		own, gradient := head.loss(values, targets[i])
		loss += own * weight
		for k, slope := range gradient {
			slopes.Row(i)[k] = float32(slope * weight)
		}
	}
	return loss, graphs.Put(run, slopes.Data, slopes.Dims...)
}

var linearHead = stage.Stage{Name: "head", Graph: func(in *stage.Operands) *node {
	matrix, bias := in.Weights[0], in.Weights[1]
	return graph.Add(graph.ReduceSum(graph.Mul(graph.InsertAxes(in.X, -1), graph.InsertAxes(matrix, 0)), 1), graph.InsertAxes(bias, 0))
}}

// readOutputs returns the head's outputs for each slot.
func readOutputs(run *graphs.Runner, outputs *tensor) [][]float64 {
	var values []float64
	for _, value := range graphs.Get[float32](run, outputs) {
		values = append(values, float64(value))
	}
	return slices.Collect(slices.Chunk(values, outputs.Dims()[1]))
}

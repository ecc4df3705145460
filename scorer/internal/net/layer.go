package net

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
)

// A layer's tape is its products with these matrices, then the left factors of the last three.
var taped = []int{bert.Query, bert.Key, bert.Value, bert.AttentionOut, bert.Up, bert.Down}

const sharingInput = 3 // the matrices that multiply the layer's input itself

// attentionBias lets a token see only its own answer: [rows, 1, columns, columns].
func attentionBias(owner *node) *node {
	apart := graph.NotEqual(graph.InsertAxes(owner, -1), graph.InsertAxes(owner, 1))
	return graph.InsertAxes(graph.MulScalar(graph.ConvertDType(apart, dtypes.Float32), -1e9), 1)
}

// layerForward takes the weights, x and the cells' owners, and returns the output and the tape.
func (m Transformer) layerForward(in []*node) []*node {
	w, x, owner := in[:bert.LayerWeights], in[bert.LayerWeights], in[bert.LayerWeights+1]
	factors, products := map[*node]*node{}, map[*node]*node{}
	record := func(x, w *node) *node {
		factors[w], products[w] = x, bert.Product(x, w)
		return products[w]
	}
	x = graph.Reshape(x, owner.Shape().Dim(0), owner.Shape().Dim(1), -1)
	outputs := []*node{matrix(bert.Layer(m.Config, w, x, attentionBias(owner), bert.Hooks{Product: record}))}
	for _, i := range taped {
		outputs = append(outputs, products[w[i]])
	}
	for _, i := range taped[sharingInput:] {
		outputs = append(outputs, factors[w[i]])
	}
	return outputs
}

// layerBackward takes layerForward's inputs, the output's gradient and the tape, and returns the
// gradients for x and for the weights.
func (m Transformer) layerBackward(in []*node) []*node {
	w, in := in[:bert.LayerWeights], in[bert.LayerWeights:]
	x, owner, dOutput, tape := in[0], in[1], in[2], in[3:]
	var input, output, dw [bert.LayerWeights]*node // of each linear map
	for k, i := range taped {
		input[i], output[i] = x, graph.Add(tape[k], graph.InsertAxes(w[i+1], 0))
		if k >= sharingInput {
			input[i] = tape[len(taped)+k-sharingInput]
		}
	}
	linear := func(i int, d *node) *node {
		dw[i], dw[i+1] = contract(input[i], 0, d, 0), graph.ReduceSum(d, 0)
		return contract(d, 1, w[i], 1)
	}
	norm := func(gain int, sum, d *node) (dSum *node) {
		dSum, dw[gain], dw[gain+1] = m.normBackward(sum, w[gain], d)
		return dSum
	}

	d := norm(bert.OutputGain, graph.Add(input[bert.Up], output[bert.Down]), dOutput)
	d = graph.Add(d, linear(bert.Up, graph.Mul(linear(bert.Down, d), geluSlope(output[bert.Up]))))
	d = norm(bert.AttentionGain, graph.Add(x, output[bert.AttentionOut]), d)
	dq, dk, dv := m.attentionBackward(output[bert.Query], output[bert.Key], output[bert.Value], owner, linear(bert.AttentionOut, d))
	d = graph.Add(graph.Add(d, linear(bert.Query, dq)), graph.Add(linear(bert.Key, dk), linear(bert.Value, dv)))
	return append([]*node{d}, dw[:]...)
}

// attentionBackward differentiates softmax(q kᵀ / √size + bias) v. All are [cells, hidden].
func (m Transformer) attentionBackward(q, k, v, owner, dMixed *node) (dq, dk, dv *node) {
	size := m.Config.Hidden / m.Config.Heads
	scale := 1 / math.Sqrt(float64(size))
	split := func(x *node) *node {
		return graph.Transpose(graph.Reshape(x, owner.Shape().Dim(0), owner.Shape().Dim(1), m.Config.Heads, size), 1, 2)
	}
	join := func(x *node) *node { return graph.Reshape(graph.Transpose(x, 1, 2), -1, m.Config.Hidden) }
	product := func(a *node, aAxis int, b *node, bAxis int) *node {
		return graph.DotGeneral(a, []int{aAxis}, []int{0, 1}, b, []int{bAxis}, []int{0, 1})
	}
	q, k, v, dMixed = split(graph.MulScalar(q, scale)), split(k), split(v), split(dMixed)
	attention := graph.Softmax(graph.Add(product(q, 3, k, 3), attentionBias(owner)), 3)
	dAttention := product(dMixed, 3, v, 3)
	dScores := graph.Mul(attention, graph.Sub(dAttention, graph.ReduceAndKeep(graph.Mul(attention, dAttention), graph.ReduceSum, 3)))
	return graph.MulScalar(join(product(dScores, 3, k, 2)), scale), join(product(dScores, 2, q, 2)), join(product(attention, 2, dMixed, 2))
}

// normBackward differentiates bert.Norm of a matrix.
func (m Transformer) normBackward(x, gain, d *node) (dx, dGain, dShift *node) {
	mean := func(x *node) *node { return graph.ReduceAndKeep(x, graph.ReduceMean, 1) }
	centred := graph.Sub(x, mean(x))
	inverse := graph.Reciprocal(graph.Sqrt(graph.AddScalar(mean(graph.Square(centred)), m.Config.Epsilon)))
	unit, dUnit := graph.Mul(centred, inverse), graph.Mul(d, graph.InsertAxes(gain, 0))
	dx = graph.Mul(inverse, graph.Sub(graph.Sub(dUnit, mean(dUnit)), graph.Mul(unit, mean(graph.Mul(dUnit, unit)))))
	return dx, graph.ReduceSum(graph.Mul(d, unit), 0), graph.ReduceSum(d, 0)
}

// geluSlope is the derivative of x Φ(x).
func geluSlope(x *node) *node {
	below := graph.MulScalar(graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))), 0.5)
	density := graph.MulScalar(graph.Exp(graph.MulScalar(graph.Square(x), -0.5)), 1/math.Sqrt(2*math.Pi))
	return graph.Add(below, graph.Mul(x, density))
}

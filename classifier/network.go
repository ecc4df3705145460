package classifier

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// tileRows is how many rows go through the network at once on the host.
const tileRows = 128

// pass is the network's forward pass on the host, in float64, with buffers for one tile of rows.
type pass struct {
	shape
	product           *kernels.Multiplier
	x, hidden, logits []float64
}

func newPass(s shape, rows int) *pass {
	return &pass{s, kernels.Best().NewMultiplier(), make([]float64, rows*s.dim), make([]float64, rows*s.dim), make([]float64, rows*s.classes)}
}

func (p *pass) run(weights []float64, x []float32) {
	rows, w := len(x)/p.dim, split(p.shape, weights)
	input, hidden := p.x[:len(x)], p.hidden[:len(x)]
	for i, v := range x {
		input[i] = float64(v)
	}
	for i := range rows {
		copy(hidden[i*p.dim:], w.hiddenBias)
		copy(p.logits[i*p.classes:], w.outBias)
	}
	p.product.Add(blas.NoTrans, blas.Trans, matrix(rows, p.dim, input), matrix(p.dim, p.dim, w.hidden), matrix(rows, p.dim, hidden))
	for i, v := range hidden {
		hidden[i] = ifPositive(v, v)
	}
	p.product.Add(blas.NoTrans, blas.Trans, matrix(rows, p.dim, hidden), matrix(p.classes, p.dim, w.out), matrix(rows, p.classes, p.logits))
}

// ifPositive is v where by is above 0 or NaN, and otherwise 0. It has no branch, since half of the units are on.
func ifPositive(by, v float64) float64 {
	bits := math.Float64bits(v)
	if by <= 0 {
		bits = 0
	}
	return math.Float64frombits(bits)
}

func matrix(rows, columns int, data []float64) blas64.General {
	return blas64.General{Rows: rows, Cols: columns, Stride: columns, Data: data}
}

// softmax turns logits into probabilities in place, and returns the log of their normaliser.
func softmax(logits []float64) float64 {
	top, sum := floats.Max(logits), 0.0
	for k, v := range logits {
		logits[k] = math.Exp(v - top)
		sum += logits[k]
	}
	for k := range logits {
		logits[k] /= sum
	}
	return top + math.Log(sum)
}

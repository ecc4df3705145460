package classifier

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
)

// tileRows is how many rows go through the network at once on the host. A tile stays in cache,
// and gonum sums in the same order for any height up to its own block size of 64.
const tileRows = 64

// Prediction is what a Classifier says of N rows.
type Prediction struct {
	// Class is each row's feedback class: the largest raw logit among the classes that had
	// examples. Training weighs the classes equally, so this favours rare ones.
	Class []int
	// Probability is N x C, row by row. It is calibrated: log Counts[k] is added to logit k,
	// which undoes the class weights.
	Probability []float64
	// Evidence is each row's calibrated probability of a class above 0.
	Evidence []float64
}

// Predict classifies the rows of x (N x Dim) on all cores. A row's result does not depend on the
// rows beside it. It fails if x is not made of whole, finite rows.
func (c *Classifier) Predict(x []float32) (Prediction, error) {
	if len(x)%c.Dim != 0 {
		return Prediction{}, fmt.Errorf("%d numbers are not whole vectors of the classifier's %d dimensions", len(x), c.Dim)
	}
	rows, classes := len(x)/c.Dim, len(c.Counts)
	p := Prediction{make([]int, rows), make([]float64, rows*classes), make([]float64, rows)}
	tiles := (rows + tileRows - 1) / tileRows
	workers := min(runtime.GOMAXPROCS(0), tiles)
	failures := make([]error, workers)
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() {
			failures[w] = c.predictRows(x, w*tiles/workers*tileRows, min(rows, (w+1)*tiles/workers*tileRows), p)
		})
	}
	group.Wait()
	if err := cmp.Or(failures...); err != nil {
		return Prediction{}, err
	}
	return p, nil
}

func (c *Classifier) predictRows(x []float32, from, to int, p Prediction) error {
	classes, logCounts := len(c.Counts), c.logCounts()
	pass := c.newPass(min(tileRows, to-from))
	for start := from; start < to; start += tileRows {
		end := min(to, start+tileRows)
		pass.run(x[start*c.Dim : end*c.Dim])
		for row := start; row < end; row++ {
			logits := pass.logits[(row-start)*classes:][:classes]
			if firstNonFinite(logits) >= 0 {
				return fmt.Errorf("vector %d holds NaN or a value too large to classify; scale vectors to about unit length", row+1)
			}
			best, probability := -1, p.Probability[row*classes:][:classes]
			for k, logit := range logits {
				probability[k] = float64(logit) + logCounts[k]
				if c.Counts[k] > 0 && (best < 0 || logit > logits[best]) {
					best = k
				}
			}
			softmax(probability)
			p.Class[row], p.Evidence[row] = best, min(1, floats.Sum(probability[1:]))
		}
	}
	return nil
}

// EvidenceGradient returns the calibrated log-odds of evidence, log(P(class > 0) / P(class 0)),
// for one vector, and its gradient with respect to that vector. If class 0 had no examples the
// log-odds are +Inf everywhere, and the gradient is zero.
func (c *Classifier) EvidenceGradient(x []float32) (logOdds float64, gradient []float64, err error) {
	if len(x) != c.Dim {
		return 0, nil, fmt.Errorf("the vector has %d dimensions, but the classifier takes %d", len(x), c.Dim)
	}
	pass := c.newPass(1)
	pass.run(x)
	if firstNonFinite(pass.logits) >= 0 {
		return 0, nil, errors.New("the vector holds NaN or a value too large to classify; scale it to about unit length")
	}
	gradient = make([]float64, c.Dim)
	if c.Counts[0] == 0 {
		return math.Inf(1), gradient, nil
	}
	byLogit := convert[float64](pass.logits)
	floats.Add(byLogit, c.logCounts())
	logOdds = softmax(byLogit[1:]) - byLogit[0]
	byLogit[0] = -1
	for unit, activation := range pass.hidden[:c.Dim] {
		if activation <= 0 {
			continue
		}
		byUnit := 0.0
		for k, g := range byLogit {
			byUnit += g * float64(pass.weights.out[k*c.Dim+unit])
		}
		for i, w := range pass.weights.hidden[unit*c.Dim:][:c.Dim] {
			gradient[i] += byUnit * float64(w)
		}
	}
	return logOdds, gradient, nil
}

// logCounts is -Inf for a class with no example, which gives it probability 0.
func (c *Classifier) logCounts() []float64 {
	logs := make([]float64, len(c.Counts))
	for k, count := range c.Counts {
		logs[k] = math.Log(float64(count))
	}
	return logs
}

// pass holds the buffers of a forward pass over one tile.
type pass struct {
	shape
	weights layers[float32]
	// gonum's float32 dot product sums in an order that depends on its first operand's alignment,
	// so every row of input and hidden starts on a 16-byte boundary.
	stride                int
	input, hidden, logits []float32
}

func (c *Classifier) newPass(rows int) *pass {
	stride := (c.Dim + 3) &^ 3
	return &pass{
		shape: c.shape(), weights: split(c.shape(), c.Weights), stride: stride,
		input: make([]float32, rows*stride), hidden: make([]float32, rows*stride), logits: make([]float32, rows*len(c.Counts)),
	}
}

func (p *pass) run(x []float32) {
	rows := len(x) / p.dim
	for i := range rows {
		copy(p.input[i*p.stride:], x[i*p.dim:][:p.dim])
		copy(p.hidden[i*p.stride:], p.weights.hiddenBias)
		copy(p.logits[i*p.classes:], p.weights.outBias)
	}
	impl := blas32.Implementation()
	impl.Sgemm(blas.NoTrans, blas.Trans, rows, p.dim, p.dim, 1, p.input, p.stride, p.weights.hidden, p.dim, 1, p.hidden, p.stride)
	for i, v := range p.hidden[:rows*p.stride] {
		p.hidden[i] = max(v, 0)
	}
	impl.Sgemm(blas.NoTrans, blas.Trans, rows, p.classes, p.dim, 1, p.hidden, p.stride, p.weights.out, p.dim, 1, p.logits, p.classes)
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

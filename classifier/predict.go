package classifier

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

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
	weights, failures := convert[float64](c.Weights), make([]error, workers)
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() {
			failures[w] = c.predictRows(weights, x, w*tiles/workers*tileRows, min(rows, (w+1)*tiles/workers*tileRows), p)
		})
	}
	group.Wait()
	if err := cmp.Or(failures...); err != nil {
		return Prediction{}, err
	}
	return p, nil
}

func (c *Classifier) predictRows(weights []float64, x []float32, from, to int, p Prediction) error {
	classes, logCounts := len(c.Counts), c.logCounts()
	pass := newPass(c.shape(), min(tileRows, to-from))
	for start := from; start < to; start += tileRows {
		end := min(to, start+tileRows)
		pass.run(weights, x[start*c.Dim:end*c.Dim])
		for row := start; row < end; row++ {
			logits := pass.logits[(row-start)*classes:][:classes]
			if tooLarge(logits) {
				return fmt.Errorf("vector %d holds NaN or a value too large to classify; scale vectors to about unit length", row+1)
			}
			best, probability := -1, p.Probability[row*classes:][:classes]
			for k, logit := range logits {
				probability[k] = logit + logCounts[k]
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
	pass, weights := newPass(c.shape(), 1), convert[float64](c.Weights)
	pass.run(weights, x)
	if tooLarge(pass.logits) {
		return 0, nil, errors.New("the vector holds NaN or a value too large to classify; scale it to about unit length")
	}
	gradient = make([]float64, c.Dim)
	if c.Counts[0] == 0 {
		return math.Inf(1), gradient, nil
	}
	byLogit, w := pass.logits, split(c.shape(), weights)
	floats.Add(byLogit, c.logCounts())
	logOdds = softmax(byLogit[1:]) - byLogit[0]
	byLogit[0] = -1
	for unit, activation := range pass.hidden {
		if activation <= 0 {
			continue
		}
		byUnit := 0.0
		for k, g := range byLogit {
			byUnit += g * w.out[k*c.Dim+unit]
		}
		floats.AddScaled(gradient, byUnit, w.hidden[unit*c.Dim:][:c.Dim])
	}
	return logOdds, gradient, nil
}

// tooLarge reports a logit that is NaN or beyond float32.
func tooLarge(logits []float64) bool {
	return slices.ContainsFunc(logits, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) })
}

// logCounts is -Inf for a class with no example, which gives it probability 0.
func (c *Classifier) logCounts() []float64 {
	logs := make([]float64, len(c.Counts))
	for k, count := range c.Counts {
		logs[k] = math.Log(float64(count))
	}
	return logs
}

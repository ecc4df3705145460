// Package classifier labels single turns from their vectors.
//
// The network is Linear(D, D), ReLU, Linear(D, C). It is trained with the data-emphasized
// ELBO (DE-ELBO) of Harvey et al., which learns its own regularisation and so needs no
// validation set. Class 0 means "no evidence" and every other class is evidence.
package classifier

import (
	"errors"
	"fmt"
	"math"
)

// Classifier is a trained network. It is plain data, and safe for concurrent use.
type Classifier struct {
	// Dim is D, the length of an input vector and the width of the hidden layer.
	Dim int `json:"dim"`
	// Counts is the number of training examples of each of the C classes.
	Counts []int `json:"class_counts"`
	// Weights holds, in order and row by row: the hidden layer's matrix (D x D, a row for
	// each unit), its bias (D), the output layer's matrix (C x D) and its bias (C).
	Weights []float32 `json:"weights,omitempty"`
}

// Validate reports whether c is whole. Call it on a Classifier that was read from a file.
func (c *Classifier) Validate() error {
	if c.Dim < 1 || c.Dim > maxDim {
		return fmt.Errorf("the classifier has %d dimensions; it must have 1 to %d", c.Dim, maxDim)
	}
	present := 0
	for class, count := range c.Counts {
		if count < 0 {
			return fmt.Errorf("the classifier has a negative count for class %d", class)
		}
		if count > 0 {
			present++
		}
	}
	if present < 2 {
		return errors.New("the classifier knows fewer than two classes")
	}
	if want := c.shape().size(); len(c.Weights) != want {
		return fmt.Errorf("the classifier has %d weights, but %d dimensions and %d classes need %d",
			len(c.Weights), c.Dim, len(c.Counts), want)
	}
	if i := firstNonFinite(c.Weights); i >= 0 {
		return fmt.Errorf("the classifier's weight %d is not a finite number", i)
	}
	return nil
}

// maxDim keeps the number of weights within an int32, which XLA indexes with.
const maxDim = 1 << 15

type shape struct{ dim, classes int }

func (c *Classifier) shape() shape { return shape{c.Dim, len(c.Counts)} }

// size is n, the number of weights.
func (s shape) size() int { return (s.dim + s.classes) * (s.dim + 1) }

// layers are views of a flat weight vector.
type layers[T float32 | float64] struct{ hidden, hiddenBias, out, outBias []T }

func split[T float32 | float64](s shape, flat []T) layers[T] {
	var l layers[T]
	l.hidden, flat = flat[:s.dim*s.dim], flat[s.dim*s.dim:]
	l.hiddenBias, flat = flat[:s.dim], flat[s.dim:]
	l.out, l.outBias = flat[:s.classes*s.dim], flat[s.classes*s.dim:]
	return l
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// firstNonFinite returns the index of the first NaN or infinity, or -1.
func firstNonFinite(values []float32) int {
	for i, v := range values {
		if v-v != 0 {
			return i
		}
	}
	return -1
}

func convert[To, From float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

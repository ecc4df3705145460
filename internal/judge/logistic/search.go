package logistic

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

const (
	remembered = 8
	mostPasses = 400
	// A search ends after this many steps running that each gain less than a tolerance of the loss at the start.
	smallSteps = 2
	// Among many rows and weights, the last passes cost seconds and gain a few in log probability, where chance alone moves it by hundreds.
	leastTolerance, toleranceByRow, mostTolerance = 1e-8, 1e-9, 1e-4
	manyRows                                      = 1000
)

var errNotFinite = errors.New("the regression could not be fitted; scale the vectors to about unit length")

// A search is L-BFGS for one problem, turned inside out so that many can wait for the same pass. gonum's drives its own evaluations.
// It needs no value of the loss, which float32 would round too coarsely: the loss is convex, so slopes tell enough.
type search struct {
	// trial is where the next gradient is wanted, or nil once weights are final.
	trial, weights []float32

	gradient, direction []float32
	guess               *curvature
	slope, step         float64
	history             []change
	smallGain           float64
	passes, small       int
}

// A change is one step, and what it did to the gradient.
type change struct {
	step, gradient []float32
	curvature      float64
}

func newSearch(m *moments, problem int) *search {
	n, rate := m.features(), m.rate(problem)
	tolerance := leastTolerance
	if m.SparseWidth > 0 && m.rows[problem] >= manyRows && !m.Thorough {
		tolerance = min(toleranceByRow*m.rows[problem], mostTolerance)
	}
	return &search{
		trial: vector(n), weights: vector(n), gradient: vector(n), direction: vector(n), guess: m.curvature(problem),
		smallGain: tolerance * (m.rows[problem] + 1) * -(rate*math.Log(rate) + (1-rate)*math.Log1p(-rate)),
	}
}

// advance takes the gradient of the log loss at trial, and chooses the next.
func (s *search) advance(gradient []float32) error {
	axpy(1, s.trial, gradient) // the prior's
	if size := dot(gradient, gradient); math.IsNaN(size) || math.IsInf(size, 0) {
		return errNotFinite
	}
	slope := dot(gradient, s.direction)
	switch s.passes++; {
	case s.passes == mostPasses:
		s.trial = nil
		return nil
	case s.passes == 1:
	case slope > -0.5*s.slope: // well past the lowest point: go back to where the slope would be 0 if it were straight
		s.try(s.step * s.slope / (s.slope - slope))
		return nil
	default:
		s.remember(gradient)
		if s.small++; -s.step*(s.slope+slope)/2 > s.smallGain {
			s.small = 0
		}
	}
	copy(s.weights, s.trial)
	copy(s.gradient, gradient)
	switch s.aim(); {
	case math.IsNaN(s.slope):
		return errNotFinite
	case s.small == smallSteps || s.slope >= 0:
		s.trial = nil
	default:
		s.try(1)
	}
	return nil
}

func (s *search) try(step float64) {
	s.step = step
	copy(s.trial, s.weights)
	axpy(step, s.direction, s.trial)
}

func (s *search) remember(gradient []float32) {
	var c change
	if len(s.history) == remembered {
		c, s.history = s.history[0], slices.Delete(s.history, 0, 1)
	} else {
		c = change{step: vector(len(gradient)), gradient: vector(len(gradient))}
	}
	for j, g := range gradient {
		c.step[j], c.gradient[j] = s.trial[j]-s.weights[j], g-s.gradient[j]
	}
	if c.curvature = dot(c.step, c.gradient); c.curvature > 0 { // as it is, but for rounding
		s.history = append(s.history, c)
	}
}

// aim sets the direction by the two-loop recursion.
func (s *search) aim() {
	shares, scale := make([]float64, len(s.history)), 0.1
	if len(s.history) > 0 {
		last := s.history[len(s.history)-1]
		copy(s.direction, last.gradient)
		s.guess.divide(s.direction)
		scale = last.curvature / max(dot(last.gradient, s.direction), 1e-30)
	}
	clear(s.direction)
	axpy(-1, s.gradient, s.direction)
	for i, c := range slices.Backward(s.history) {
		shares[i] = dot(c.step, s.direction) / c.curvature
		axpy(-shares[i], c.gradient, s.direction)
	}
	s.guess.divide(s.direction)
	blas32.Implementation().Sscal(len(s.direction), float32(scale), s.direction, 1)
	for i, c := range s.history {
		axpy(shares[i]-dot(c.gradient, s.direction)/c.curvature, c.step, s.direction)
	}
	s.slope = dot(s.gradient, s.direction)
}

func dot(a, b []float32) float64 { return float64(blas32.Implementation().Sdot(len(a), a, 1, b, 1)) }

func axpy(by float64, x, y []float32) { blas32.Implementation().Saxpy(len(x), float32(by), x, 1, y, 1) }

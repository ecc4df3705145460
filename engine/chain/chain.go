// Package chain does exact inference in a hidden Markov chain of K states and T steps: filtering,
// smoothing, the Viterbi path and posterior sampling. It knows no model, and works in float64.
//
// The weight of a path z is
//
//	Initial[z_0] L_0[z_0]  A_1[z_0, z_1] L_1[z_1]  ...  A_T-1[z_T-2, z_T-1] L_T-1[z_T-1]
//
// for transition matrices A and likelihoods L. Weights need not sum to 1; if they do not,
// "log likelihood" means the log of all paths' total weight.
package chain

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Chain is plain data, which no method changes. Matrices are stored row by row.
type Chain struct {
	// Initial has the weight of each of the K states at step 0.
	Initial []float64
	// Transitions holds K x K matrices, [from, to]: one for every step, or T-1 of them, the first leading into step 1.
	Transitions [][]float64
	// LogLikelihoods is T x K: the log density of each step's observation in each state. It may hold -Inf.
	// If it is nil, the likelihoods are part of Transitions, which then has T-1 matrices.
	LogLikelihoods []float64
}

// ErrImpossible says that every path has a weight of zero.
var ErrImpossible = errors.New("the observations are impossible under this chain")

// States returns K.
func (c Chain) States() int { return len(c.Initial) }

// Steps returns T.
func (c Chain) Steps() int {
	if c.LogLikelihoods == nil {
		return len(c.Transitions) + 1
	}
	return len(c.LogLikelihoods) / max(c.States(), 1)
}

// into returns the matrix that leads into step t.
func (c Chain) into(t int) []float64 { return c.Transitions[min(t, len(c.Transitions))-1] }

func (c Chain) validate() error {
	states, steps := c.States(), c.Steps()
	isBadWeight := func(w float64) bool { return !(w >= 0 && w <= math.MaxFloat64) }
	switch {
	case states == 0 || steps == 0:
		return errors.New("a chain needs a state and a step")
	case len(c.LogLikelihoods)%states != 0:
		return fmt.Errorf("%d log likelihoods do not make rows of %d states", len(c.LogLikelihoods), states)
	case len(c.Transitions) != 1 && len(c.Transitions) != steps-1:
		return fmt.Errorf("%d steps need 1 transition matrix or %d, not %d", steps, steps-1, len(c.Transitions))
	case slices.ContainsFunc(c.Initial, isBadWeight):
		return errors.New("an initial weight is negative, infinite or NaN")
	case slices.ContainsFunc(c.LogLikelihoods, func(v float64) bool { return !(v <= math.MaxFloat64) }):
		return errors.New("a log likelihood is +Inf or NaN")
	}
	for i, matrix := range c.Transitions {
		if len(matrix) != states*states || slices.ContainsFunc(matrix, isBadWeight) {
			return fmt.Errorf("transition matrix %d is not %d x %[2]d finite weights of at least 0", i, states)
		}
	}
	return nil
}

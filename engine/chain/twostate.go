package chain

import "math"

// smoothTwoStates is SmoothInto with the loops over states written out. Nearly all of a fit's time is spent here.
func (c Chain) smoothTwoStates(probabilities []float64, pairs [][]float64) (logLikelihood float64) {
	scale := c.Initial[0] + c.Initial[1]
	forward0, forward1 := c.Initial[0]/scale, c.Initial[1]/scale
	probabilities[0], probabilities[1] = forward0, forward1
	for t, matrix := range c.Transitions {
		a := (*[4]float64)(matrix)
		forward0, forward1 = forward0*a[0]+forward1*a[2], forward0*a[1]+forward1*a[3]
		sum := forward0 + forward1
		forward0, forward1 = forward0/sum, forward1/sum
		probabilities[2*t+2], probabilities[2*t+3] = forward0, forward1
		// A logarithm costs more than the rest of the step, so one serves many.
		if scale *= sum; scale < 1e-100 || scale > 1e100 {
			logLikelihood, scale = logLikelihood+math.Log(scale), 1
		}
	}
	backward0, backward1 := 1.0, 1.0
	for t := len(c.Transitions) - 1; t >= 0; t-- {
		a, pair, p := (*[4]float64)(c.Transitions[t]), (*[4]float64)(pairs[t]), (*[4]float64)(probabilities[2*t:])
		a00, a01, a10, a11 := a[0]*backward0, a[1]*backward1, a[2]*backward0, a[3]*backward1
		backward0, backward1 = a00+a01, a10+a11
		inverse := 1 / (p[0]*backward0 + p[1]*backward1)
		forward0, forward1 = p[0]*inverse, p[1]*inverse
		pair[0] += forward0 * a00
		pair[1] += forward0 * a01
		pair[2] += forward1 * a10
		pair[3] += forward1 * a11
		p[2], p[3] = forward0*a00+forward1*a10, forward0*a01+forward1*a11
		backward0, backward1 = backward0*inverse, backward1*inverse
	}
	probabilities[0], probabilities[1] = probabilities[0]*backward0, probabilities[1]*backward1
	return logLikelihood + math.Log(scale)
}

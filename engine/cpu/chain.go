package cpu

import "math"

// A square holds a number for each move [from][to] of a two-state chain.
type square [2][2]float64

// A link is one step of a chain: its weights, and where its pair posterior is added.
type link struct{ weights, pairs *square }

// forwardBackward smooths a two-state chain whose step t >= 1 is links[t].
// It leaves the marginals in q and returns the log of the paths' total weight.
func forwardBackward(start [2]float64, links []link, q [][2]float64) (logZ float64) {
	q[0] = start
	a0, a1, z := start[0], start[1], 1.0
	for t := 1; t < len(links); t++ {
		w := links[t].weights
		a0, a1 = a0*w[0][0]+a1*w[1][0], a0*w[0][1]+a1*w[1][1]
		sum := a0 + a1
		a0, a1 = a0/sum, a1/sum
		q[t] = [2]float64{a0, a1}
		// A logarithm costs more than the rest of the step, so one serves many.
		if z *= sum; z < 1e-100 {
			logZ, z = logZ+math.Log(z), 1
		}
	}
	b0, b1 := 1.0, 1.0
	for t := len(links) - 1; t >= 1; t-- {
		w, pairs := links[t].weights, links[t].pairs
		w00, w01, w10, w11 := w[0][0]*b0, w[0][1]*b1, w[1][0]*b0, w[1][1]*b1
		b0, b1 = w00+w01, w10+w11
		scale := 1 / (q[t-1][0]*b0 + q[t-1][1]*b1)
		a0, a1 = q[t-1][0]*scale, q[t-1][1]*scale
		pairs[0][0] += a0 * w00
		pairs[0][1] += a0 * w01
		pairs[1][0] += a1 * w10
		pairs[1][1] += a1 * w11
		q[t] = [2]float64{a0*w00 + a1*w10, a0*w01 + a1*w11}
		b0, b1 = b0*scale, b1*scale
	}
	q[0] = [2]float64{start[0] * b0, start[1] * b1}
	return logZ + math.Log(z)
}

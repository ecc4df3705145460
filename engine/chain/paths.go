package chain

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Viterbi returns the most likely path and the log of its weight, in O(T K^2). The lower state wins a tie.
func (c Chain) Viterbi() (path []int, logWeight float64, err error) {
	if err := c.validate(); err != nil {
		return nil, 0, err
	}
	states, steps := c.States(), c.Steps()
	best, next, candidates := make([]float64, states), make([]float64, states), make([]float64, states)
	cameFrom := make([]int, steps*states)
	for t := range steps {
		for to := range states {
			if next[to] = math.Log(c.Initial[to]); t > 0 {
				for from := range states {
					candidates[from] = best[from] + math.Log(c.into(t)[from*states+to])
				}
				from := floats.MaxIdx(candidates)
				cameFrom[t*states+to], next[to] = from, candidates[from]
			}
		}
		if best, next = next, best; c.LogLikelihoods != nil {
			floats.Add(best, c.LogLikelihoods[t*states:][:states])
		}
	}
	path = make([]int, steps)
	path[steps-1] = floats.MaxIdx(best)
	if logWeight = best[path[steps-1]]; math.IsInf(logWeight, -1) {
		return nil, 0, ErrImpossible
	}
	for t := steps - 1; t > 0; t-- {
		path[t-1] = cameFrom[t*states+path[t]]
	}
	return path, logWeight, nil
}

// Sample draws a path from the posterior, by forward filtering and backward sampling.
// With log likelihoods of zero, it draws from the prior.
func (c Chain) Sample(random *rand.Rand) ([]int, error) {
	f, err := c.Filter()
	if err != nil {
		return nil, err
	}
	states, path := c.States(), make([]int, c.Steps())
	for t := len(path) - 1; t >= 0; t-- {
		weights := f.Probabilities[t*states:][:states]
		for from := 0; from < states && t+1 < len(path); from++ {
			weights[from] *= c.into(t + 1)[from*states+path[t+1]]
		}
		path[t] = draw(weights, random)
	}
	return path, nil
}

// draw never gives a state of no weight, whatever the rounding.
func draw(weights []float64, random *rand.Rand) (state int) {
	left := random.Float64() * floats.Sum(weights)
	for k, w := range weights {
		if w > 0 && left >= 0 {
			state, left = k, left-w
		}
	}
	return state
}

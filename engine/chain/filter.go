package chain

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Filtered is the result of the forward pass.
type Filtered struct {
	// Probabilities is T x K: p(z_t | the observations up to t).
	Probabilities []float64
	// LogPredictive[t] is log p(observation t | those before it). They sum to LogLikelihood.
	LogPredictive []float64
	LogLikelihood float64
}

// Filter runs the forward algorithm, in O(T K^2).
func (c Chain) Filter() (*Filtered, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	f := &Filtered{Probabilities: make([]float64, c.Steps()*c.States()), LogPredictive: make([]float64, c.Steps())}
	if f.LogLikelihood = c.forward(f.Probabilities, f.LogPredictive); !(f.LogLikelihood > math.Inf(-1)) {
		return nil, ErrImpossible
	}
	return f, nil
}

func (c Chain) forward(filtered, logPredictive []float64) (logLikelihood float64) {
	states := c.States()
	logs := make([]float64, states)
	for t := range c.Steps() {
		now := filtered[t*states:][:states]
		if t == 0 {
			copy(now, c.Initial)
		} else {
			c.predict(now, filtered[(t-1)*states:][:states], t)
		}
		// Conditioning in logs keeps a likely state that cannot be reached from hiding the others.
		for k, p := range now {
			if logs[k] = math.Log(p); c.LogLikelihoods != nil {
				logs[k] += c.LogLikelihoods[t*states+k]
			}
		}
		total := floats.LogSumExp(logs)
		for k, v := range logs {
			now[k] = math.Exp(v - total)
		}
		if logLikelihood += total; logPredictive != nil {
			logPredictive[t] = total
		}
	}
	return logLikelihood
}

// predict takes the probabilities of step t-1 through the transition into step t.
func (c Chain) predict(dst, before []float64, t int) {
	clear(dst)
	for from, p := range before {
		floats.AddScaled(dst, p, c.into(t)[from*len(dst):][:len(dst)])
	}
}

// Smoothed is the posterior given all the observations.
type Smoothed struct {
	// Probabilities is T x K: p(z_t | all observations).
	Probabilities []float64
	// Pairs holds T-1 matrices: p(z_t = from, z_t+1 = to | all observations).
	Pairs         [][]float64
	LogLikelihood float64
}

// Smooth runs the forward-backward algorithm, in O(T K^2).
func (c Chain) Smooth() (*Smoothed, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	size := c.States() * c.States()
	s, cells := &Smoothed{Probabilities: make([]float64, c.Steps()*c.States())}, make([]float64, (c.Steps()-1)*size)
	for t := range c.Steps() - 1 {
		s.Pairs = append(s.Pairs, cells[t*size:][:size:size])
	}
	if s.LogLikelihood = c.SmoothInto(s.Probabilities, s.Pairs); !(s.LogLikelihood > math.Inf(-1)) {
		return nil, ErrImpossible
	}
	return s, nil
}

// SmoothInto is Smooth for an inner loop, and checks nothing. It overwrites probabilities, and adds to pairs,
// whose matrices may be shared among steps to sum them. The result is -Inf or NaN for impossible observations.
func (c Chain) SmoothInto(probabilities []float64, pairs [][]float64) (logLikelihood float64) {
	states := c.States()
	if states == 2 && c.LogLikelihoods == nil {
		return c.smoothTwoStates(probabilities, pairs)
	}
	logLikelihood = c.forward(probabilities, nil)
	predicted := make([]float64, states)
	for t := c.Steps() - 1; t > 0; t-- {
		before, now := probabilities[(t-1)*states:][:states], probabilities[t*states:][:states]
		c.predict(predicted, before, t)
		for from, filtered := range before {
			before[from] = 0
			for to, smoothed := range now {
				if smoothed > 0 {
					pair := filtered * c.into(t)[from*states+to] / predicted[to] * smoothed
					pairs[t-1][from*states+to] += pair
					before[from] += pair
				}
			}
		}
	}
	return logLikelihood
}

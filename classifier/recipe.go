package classifier

import (
	"cmp"
	"errors"
	"fmt"
)

// The recipes that Options.Recipe may name.
const (
	// Balanced trains on minibatches in which all classes are equally likely, with clipped gradients.
	Balanced = "balanced"
	// Published is the recipe as published: all rows at every step, class weights 1/n_k and 70 runs.
	// Its loss is dominated by the KL term, so the winning network is close to a uniform guess.
	Published = "published"
)

// Options controls Train. The zero value is the balanced recipe.
type Options struct {
	// Recipe is Balanced (the default) or Published.
	Recipe string
	// Seed fixes the starting weights, the minibatches and the weight noise, alike on every backend.
	Seed uint64
	// Rates, Seeds and Steps, when set, replace the recipe's learning rates, its number of seeds
	// for each rate, and its 1,000 steps.
	Rates []float64
	Seeds int
	Steps int
	// Progress, if set, is called after each step of the whole grid.
	Progress func(done, total int)
}

const (
	momentum = 0.9
	startRho = 1e-4 // the posterior's first standard deviation
	// The balanced recipe's minibatch, and the weight samples behind its final loss.
	minibatchRows    = 256
	finalLossSamples = 16
)

// grid is a recipe's runs. Run i has seed i / len(rates) and rate i % len(rates). Runs of one
// seed share their start and their noise, so they differ by the rate alone.
type grid struct {
	recipe       string
	rates        []float64
	seeds, steps int
}

func (g grid) runs() int            { return g.seeds * len(g.rates) }
func (g grid) seed(run int) int     { return run / len(g.rates) }
func (g grid) rate(run int) float64 { return g.rates[run%len(g.rates)] }
func (g grid) balanced() bool       { return g.recipe == Balanced }

func newGrid(o Options) (grid, error) {
	g := grid{recipe: cmp.Or(o.Recipe, Balanced)}
	switch g.recipe {
	case Balanced:
		g.rates, g.seeds = []float64{0.1, 0.03}, 1
	case Published:
		g.rates, g.seeds = []float64{1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5, 0.9, 1.3, 1.7, 2.1, 2.5, 2.9, 3.3}, 5
	default:
		return g, fmt.Errorf("unknown classifier recipe %q; use %s or %s", o.Recipe, Balanced, Published)
	}
	if o.Seeds < 0 || o.Steps < 0 {
		return g, errors.New("the classifier's numbers of seeds and steps cannot be negative")
	}
	for _, rate := range o.Rates {
		if !finite(rate) || rate <= 0 {
			return g, fmt.Errorf("the classifier's learning rate %v is not a positive number", rate)
		}
	}
	if len(o.Rates) > 0 {
		g.rates = o.Rates
	}
	g.seeds, g.steps = cmp.Or(o.Seeds, g.seeds), cmp.Or(o.Steps, 1000)
	return g, nil
}

package chain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine/chain"
)

func near(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func infer(t *testing.T, c chain.Chain) (*chain.Filtered, *chain.Smoothed, []int, float64) {
	t.Helper()
	filtered, err1 := c.Filter()
	smoothed, err2 := c.Smooth()
	path, logWeight, err3 := c.Viterbi()
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	return filtered, smoothed, path, logWeight
}

func TestAgainstHmmlearn(t *testing.T) {
	var want struct {
		Initial, Transitions, Smoothed, Filtered []float64
		Viterbi                                  []int
		LogLikelihoods                           []float64 `json:"log_likelihoods"`
		LogLikelihood                            float64   `json:"log_likelihood"`
		ViterbiLogWeight                         float64   `json:"viterbi_log_weight"`
	}
	data, err := os.ReadFile("testdata/hmmlearn.json")
	if err := errors.Join(err, json.Unmarshal(data, &want)); err != nil {
		t.Fatal(err)
	}
	filtered, smoothed, path, logWeight := infer(t, chain.Chain{Initial: want.Initial, Transitions: [][]float64{want.Transitions}, LogLikelihoods: want.LogLikelihoods})
	near(t, "filtered", filtered.Probabilities, want.Filtered)
	near(t, "smoothed", smoothed.Probabilities, want.Smoothed)
	near(t, "logs", []float64{filtered.LogLikelihood, smoothed.LogLikelihood, logWeight}, []float64{want.LogLikelihood, want.LogLikelihood, want.ViterbiLogWeight})
	if !slices.Equal(path, want.Viterbi) {
		t.Errorf("path %v, want %v", path, want.Viterbi)
	}
}

// randomChain has weights that do not sum to 1, and a move that is barred at each step.
func randomChain(random *rand.Rand, states, steps int, likelihoods bool) chain.Chain {
	fill := func(n int, value func() float64) (values []float64) {
		for range n {
			values = append(values, value())
		}
		return values
	}
	c := chain.Chain{Initial: fill(states, random.ExpFloat64)}
	for range steps - 1 {
		matrix := fill(states*states, random.ExpFloat64)
		if c.Transitions = append(c.Transitions, matrix); states > 1 {
			matrix[random.IntN(len(matrix))] = 0
		}
	}
	if likelihoods {
		c.LogLikelihoods = fill(steps*states, random.NormFloat64)
	}
	return c
}

// everyPath visits the paths through the first steps, with their weights.
func everyPath(c chain.Chain, steps int, visit func(path []int, weight float64)) {
	states := c.States()
	for code := range int(math.Pow(float64(states), float64(steps))) {
		path, weight := make([]int, steps), c.Initial[code%states]
		for t := range path {
			if path[t], code = code%states, code/states; t > 0 {
				weight *= c.Transitions[t-1][path[t-1]*states+path[t]]
			}
			if c.LogLikelihoods != nil {
				weight *= math.Exp(c.LogLikelihoods[t*states+path[t]])
			}
		}
		visit(path, weight)
	}
}

func TestAgainstEveryPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for trial := range 40 {
		states, steps := 1+trial%4, 1+trial/4%5
		c := randomChain(random, states, steps, trial >= 20)
		filtered, smoothed, viterbi, logWeight := infer(t, c)
		for step := range steps {
			want := make([]float64, states)
			everyPath(c, step+1, func(path []int, weight float64) { want[path[step]] += weight })
			near(t, "log predictive", []float64{floats.Sum(filtered.LogPredictive[:step+1])}, []float64{math.Log(floats.Sum(want))})
			floats.Scale(1/floats.Sum(want), want)
			near(t, "filtered", filtered.Probabilities[step*states:][:states], want)
		}
		marginals, pairs, most := make([]float64, steps*states), make([]float64, (steps-1)*states*states), 0.0
		var best []int
		everyPath(c, steps, func(path []int, weight float64) {
			if weight > most {
				best, most = path, weight
			}
			for step, k := range path {
				p := weight / math.Exp(filtered.LogLikelihood)
				if marginals[step*states+k] += p; step > 0 {
					pairs[((step-1)*states+path[step-1])*states+k] += p
				}
			}
		})
		near(t, "smoothed", smoothed.Probabilities, marginals)
		near(t, "pairs", slices.Concat(smoothed.Pairs...), pairs)
		near(t, "logs", []float64{smoothed.LogLikelihood, logWeight}, []float64{filtered.LogLikelihood, math.Log(most)})
		if !slices.Equal(viterbi, best) {
			t.Errorf("path %v, want %v", viterbi, best)
		}
	}
}

func TestSamplesFollowThePosterior(t *testing.T) {
	const draws = 20_000
	random := rand.New(rand.NewPCG(2, 0))
	c, seen := randomChain(random, 3, 3, true), map[[3]int]float64{}
	for range draws {
		path, _ := c.Sample(random)
		seen[[3]int(path)]++
	}
	filtered, _ := c.Filter()
	everyPath(c, 3, func(path []int, weight float64) {
		want := draws * weight / math.Exp(filtered.LogLikelihood)
		if got := seen[[3]int(path)]; math.Abs(got-want) > 4*math.Sqrt(want) {
			t.Errorf("path %v was drawn %v times, want about %.0f", path, got, want)
		}
	})
}

func TestALikelyStateThatCannotBeReached(t *testing.T) {
	_, smoothed, _, _ := infer(t, chain.Chain{Initial: []float64{1, 0}, Transitions: [][]float64{{1, 0, 0, 1}}, LogLikelihoods: []float64{0, 5000, -3, 5000}})
	near(t, "smoothed", append(smoothed.Probabilities, smoothed.LogLikelihood), []float64{1, 0, 1, 0, -3})
}

func TestRefusals(t *testing.T) {
	half, stay := []float64{0.5, 0.5}, []float64{1, 0, 0, 1}
	for name, c := range map[string]chain.Chain{
		"empty":        {},
		"ragged":       {Initial: half, Transitions: [][]float64{stay}, LogLikelihoods: make([]float64, 5)},
		"two of three": {Initial: half, Transitions: [][]float64{stay, stay}, LogLikelihoods: make([]float64, 8)},
		"small matrix": {Initial: half, Transitions: [][]float64{half}},
		"negative":     {Initial: []float64{-1, 2}},
		"NaN":          {Initial: half, LogLikelihoods: []float64{0, math.NaN()}},
		"no weight":    {Initial: []float64{1, 0}, Transitions: [][]float64{{0, 0, 1, 1}, stay}},
		"impossible":   {Initial: half, Transitions: [][]float64{stay}, LogLikelihoods: []float64{0, math.Inf(-1), math.Inf(-1), 0, 0, 0}},
	} {
		_, err1 := c.Filter()
		_, err2 := c.Smooth()
		_, _, err3 := c.Viterbi()
		if err1 == nil || err2 == nil || err3 == nil {
			t.Errorf("%s: %v, %v, %v", name, err1, err2, err3)
		}
	}
}

// A die is fair or loaded, and is seldom swapped. The loaded one gives a six half of the time.
func Example() {
	c := chain.Chain{Initial: []float64{0.5, 0.5}, Transitions: [][]float64{{0.9, 0.1, 0.1, 0.9}}}
	for _, roll := range []int{1, 4, 2, 3, 5, 2, 6, 6, 1, 6, 6, 6} {
		loaded := 0.1
		if roll == 6 {
			loaded = 0.5
		}
		c.LogLikelihoods = append(c.LogLikelihoods, math.Log(1.0/6), math.Log(loaded))
	}
	path, _, _ := c.Viterbi()
	smoothed, _ := c.Smooth()
	fmt.Printf("%v, and loaded at the end with probability %.2f", path, smoothed.Probabilities[len(smoothed.Probabilities)-1])
	// Output: [0 0 0 0 0 0 1 1 1 1 1 1], and loaded at the end with probability 0.93
}

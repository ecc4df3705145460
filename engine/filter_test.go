package engine_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/chain"
	"github.com/mechtrace/mechtrace/engine/cpu"
)

// If a member's past says nothing of their next turn, the group is a plain chain, and the filter is exact.
func TestFilterIsExactWithoutMembersMemory(t *testing.T) {
	soft := &engine.SoftParams{Start: 0.2, Stay: [2]float64{0.9, 0.8}, Rate: [2][2]float64{{0.05, 0.05}, {0.4, 0.4}}, Persist: 0.5, Base: 0.1, Strength: 1}
	f, err := engine.NewFilter(&engine.Params{Structure: engine.Structure{SoftFeedback: true}, Soft: soft})
	if err != nil {
		t.Fatal(err)
	}
	plain, random := chain.Chain{Initial: []float64{0.8, 0.2}, Transitions: [][]float64{{0.9, 0.1, 0.2, 0.8}}}, rand.New(rand.NewPCG(1, 0))
	for turn := range 30 {
		p, speaker, silent := random.Float64(), turn%3, (turn+2)%3
		before := f.Reasoning(silent)
		for _, rate := range []float64{0.05, 0.4} {
			plain.LogLikelihoods = append(plain.LogLikelihoods, math.Log(rate*p/0.1+(1-rate)*(1-p)/0.9))
		}
		if err := f.Step(engine.Turn{Speaker: speaker, Soft: p}); err != nil {
			t.Fatal(err)
		}
		want, _ := plain.Filter()
		if got := []float64{f.Group(), f.Reasoning(silent)}; !floats.EqualApprox(got, []float64{want.Probabilities[2*turn+1], before / 2}, 1e-12) {
			t.Fatalf("turn %d: got %v, want %v and %v", turn, got, want.Probabilities[2*turn+1], before/2)
		}
	}
	if before := f.Group(); f.Step(engine.Turn{Soft: math.NaN()}) == nil || f.Step(engine.Turn{Speaker: -1}) == nil || f.Group() != before {
		t.Error("a bad turn was taken in")
	}
}

// With no group chain, the members are independent, so the last filtered turn is the last smoothed one.
func TestGaussianModelsFilterAndELBO(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	c := engine.Conversation{Members: 2}
	for turn := range 40 {
		label := int8(random.IntN(3))
		c.Speakers, c.Labels = append(c.Speakers, int32((turn+1)/2%2)), append(c.Labels, label)
		c.Vectors = append(c.Vectors, float32(label)/2+float32(random.NormFloat64()), float32(random.NormFloat64()))
	}
	c.Feedback = c.Labels
	data, structure := []engine.Conversation{c}, engine.Structure{Dim: 2, Classes: 3, NoSystem: true, KeepRows: true, Strengths: []float64{0, 1, 0.5}}
	fitted, err := engine.Fit(t.Context(), cpu.New(), engine.InMemory(data), structure, engine.Options{Rounds: 2})
	if err != nil {
		t.Fatal(err)
	}
	smoothed, _ := engine.Apply(t.Context(), cpu.New(), fitted.Params, data)
	f, _ := engine.NewFilter(fitted.Params)
	for turn := range c.Speakers {
		if err := f.Step(c.Turn(turn)); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := []float64{f.Reasoning(0), f.Reasoning(1)}, smoothed[0].Reasoning[78:]; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("filtered %v, smoothed %v", got, want)
	}
	inference, _ := engine.Infer(fitted.Params, c, nil)
	if terms, _ := inference.ELBO(); math.Abs(floats.Sum(terms)-fitted.ELBO[fitted.KeptRound]) > 1e-4 {
		t.Errorf("the turns' shares sum to %v, and the ELBO is %v", floats.Sum(terms), fitted.ELBO[fitted.KeptRound])
	}
	c.Feedback[3] = 2
	if x, _ := engine.Explain(fitted.Params, c, 3); x.Member[1] != 2.5 {
		t.Errorf("a class of strength 0.5 pushes by %v", x.Member[1])
	}
}

// burst is talk among three members, in which a classifier finds reasoning from turn 20 to turn 39.
func burst() (*engine.Params, engine.Conversation) {
	c := engine.Conversation{Members: 3}
	for t := range 100 {
		c.Speakers, c.Soft = append(c.Speakers, int32(t%3)), append(c.Soft, 0.01)
		if t/20 == 1 {
			c.Soft[t] = 0.9
		}
	}
	data := engine.InMemory([]engine.Conversation{c})
	fitted, err := engine.Fit(context.Background(), cpu.New(), data, engine.Structure{SoftFeedback: true}, engine.Options{Rounds: 5})
	if err != nil {
		log.Fatal(err)
	}
	return fitted.Params, c
}

func ExampleFilter() {
	params, c := burst()
	filter, err := engine.NewFilter(params)
	for t := 0; err == nil && filter.Group() < 0.9; t++ {
		if err = filter.Step(c.Turn(t)); filter.Group() >= 0.9 {
			fmt.Println("sure of an episode by turn", t)
		}
	}
	// Output: sure of an episode by turn 21
}

func ExampleInfer() {
	params, c := burst()
	inference, err := engine.Infer(params, c, nil)
	if err != nil {
		log.Fatal(err)
	}
	likeliest, _ := inference.MostLikely()
	drawn, _ := inference.Sample(rand.New(rand.NewPCG(1, 1)))
	elbo, _ := inference.ELBO()
	fmt.Println(likeliest.Group[17:23], drawn.Members[0][30] == engine.T1, floats.Sum(elbo) > 0)
	// Output: [0 0 0 1 1 1] true true
}

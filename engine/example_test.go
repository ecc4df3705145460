package engine_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
)

// Two members take turns, and reason in turns 20 to 39. For XLA or a GPU, take the engine from xla.New.
func Example() {
	ctx, e, random := context.Background(), cpu.New(), rand.New(rand.NewPCG(1, 1))
	c := engine.Conversation{Members: 2}
	for t := range 60 {
		label := int8(t / 20 % 2)
		c.Speakers, c.Labels = append(c.Speakers, int32(t%2)), append(c.Labels, label)
		c.Vectors = append(c.Vectors, float32(label)+0.1*float32(random.NormFloat64()), float32(random.NormFloat64()))
	}
	c.Feedback = c.Labels
	data := []engine.Conversation{c}
	fitted, err := engine.Fit(ctx, e, engine.InMemory(data), engine.Structure{Dim: 2, Classes: 2}, engine.Options{Rounds: 3})
	if err != nil {
		log.Fatal(err)
	}
	posteriors, err := engine.Apply(ctx, e, fitted.Params, data)
	if err != nil {
		log.Fatal(err)
	}
	for _, t := range []int{10, 30} {
		fmt.Printf("turn %d: %.1f\n", t, posteriors[0].Reasoning[t*c.Members+int(c.Speakers[t])])
	}
	// Output:
	// turn 10: 0.0
	// turn 30: 1.0
}

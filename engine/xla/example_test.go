package xla_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/xla"
)

// The engine goes wherever that of cpu.New does, and gives the same results.
func ExampleNew() {
	d, err := device.Open(device.Options{}) // a GPU, or else XLA on the CPU, or else plain Go
	if err != nil {
		log.Fatal(err)
	}
	e := cpu.New()
	if d.Name() != device.CPU {
		if e, err = xla.New(d); err != nil {
			log.Fatal(err)
		}
	}
	defer e.Close()

	// Two members take turns, and a classifier finds reasoning likely in turns 20 to 39.
	c := engine.Conversation{Members: 2}
	for t := range 60 {
		c.Speakers, c.Soft = append(c.Speakers, int32(t%2)), append(c.Soft, 0.05+0.85*float64(t/20%2))
	}
	ctx, data := context.Background(), []engine.Conversation{c}
	fitted, err := engine.Fit(ctx, e, engine.InMemory(data), engine.Structure{SoftFeedback: true}, engine.Options{Rounds: 3})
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

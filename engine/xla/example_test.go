package xla_test

import (
	"log"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine/xla"
)

// The engine goes wherever that of cpu.New does, as in the example of package engine.
func ExampleNew() {
	gpu, err := device.Open(device.Options{Backend: device.CUDA})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := xla.New(gpu); err != nil {
		log.Fatal(err)
	}
}

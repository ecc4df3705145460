package device_test

import (
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/device"
)

// A backend that is named is opened or refused, and never replaced. With none named, Open takes the fastest that works.
func ExampleOpen() {
	d, err := device.Open(device.Options{Backend: device.CPU})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d)
	// Output: cpu (plain Go, f64)
}

package encoder_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/encoder"
)

// A reduction is fitted once, on the training texts, and then takes any text to a short vector.
// Open also takes a folder, or a name on the Hugging Face hub such as encoder.Default.
func Example() {
	ctx := context.Background()
	e, err := encoder.Open(ctx, encoder.Builtin, encoder.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	reduction, err := e.FitReduction(ctx, []string{"the heat melts the ice", "the ice melts", "pass the ruler", "where is the ruler"}, 2)
	if err != nil {
		log.Fatal(err)
	}
	vectors, _, err := e.Encode(ctx, reduction, []string{"heat melts it", "the ice is melting", "my ruler"})
	if err != nil {
		log.Fatal(err)
	}
	first, second, third := vectors[0:2], vectors[2:4], vectors[4:6]
	dot := func(a, b []float32) float32 { return a[0]*b[0] + a[1]*b[1] }
	fmt.Println(dot(first, second) > dot(first, third))
	// Output: true
}

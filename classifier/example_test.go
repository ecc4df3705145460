package classifier_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/classifier"
)

func ExampleTrain() {
	const dim, classes = 2, 2
	var x []float32
	var labels []int
	for i := range 200 {
		label := i % classes
		x, labels = append(x, float32(2*label-1), float32(i%7)/7), append(labels, label)
	}
	c, _, err := classifier.Train(context.Background(), nil, x, dim, labels, classes, classifier.Options{Seed: 1, Steps: 200})
	if err != nil {
		log.Fatal(err)
	}
	p, err := c.Predict([]float32{-1, 0.5, 1, 0.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class)
	// Output: [0 1]
}

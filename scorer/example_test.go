package scorer_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/mechtrace/mechtrace/scorer"
)

func ExampleFit() {
	ctx := context.Background()
	table := "text,score\n" + strings.Repeat("it melts because heat flows in,1\nit just melts,0\n", 16)
	answers, err := scorer.Read("ice.csv", []byte(table), scorer.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	settings := scorer.Settings{Units: 16, Epochs: 30, Rates: []float64{0.01}, NoTuning: true}
	model, err := scorer.Fit(ctx, answers, scorer.Options{Settings: settings})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	predictions, err := model.Predict(ctx, []scorer.Answer{{Text: "because heat flows in"}, {Text: "it just melts"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predictions[0].Score, predictions[1].Score)
	// Output: 1 0
}

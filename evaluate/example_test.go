package evaluate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/evaluate"
	"github.com/mechtrace/mechtrace/pipeline"
)

// A model is measured on conversations that it did not train on.
func ExampleMeasure() {
	ctx := context.Background()
	example, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	training, heldOut := example, example
	training.Conversations, heldOut.Conversations = example.Conversations[:3], example.Conversations[3:6]

	settings := pipeline.DefaultTrainOptions()
	settings.Encoder, settings.Dimensions = encoder.Builtin, 8
	model, _, err := pipeline.Train(ctx, nil, training, settings)
	if err != nil {
		log.Fatal(err)
	}
	// Measure would warn here if the model had trained on any of them.
	options := pipeline.AnalyzeOptions{Runtime: pipeline.Runtime{Warn: func(message error) { fmt.Println("warning:", message) }}}
	report, err := evaluate.Measure(ctx, nil, model, heldOut, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Conversations, "conversations; better than guessing:", report.Classifier.StudentAUC.Value > 0.7)
	// Output: 3 conversations; better than guessing: true
}

func ExampleCrossValidate() {
	data, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	data.Conversations = data.Conversations[:4]
	options := pipeline.DefaultTrainOptions()
	options.Encoder, options.Dimensions = encoder.Builtin, 8
	cv, err := evaluate.CrossValidate(context.Background(), nil, data, options, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(cv.Folds), "folds; better than guessing:", cv.Pooled.Classifier.StudentAUC.Value > 0.7)
	// Output: 2 folds; better than guessing: true
}

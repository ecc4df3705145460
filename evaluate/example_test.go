package evaluate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/evaluate"
	"github.com/mechtrace/mechtrace/pipeline"
)

func ExampleMeasure() {
	data, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	model, err := pipeline.Starter()
	if err != nil {
		log.Fatal(err)
	}
	data.Conversations = data.Conversations[:4]
	options := pipeline.AnalyzeOptions{Runtime: pipeline.Runtime{Warn: func(message string) { fmt.Println(message) }}}
	report, err := evaluate.Measure(context.Background(), nil, model, data, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Classifier.StudentAUC.Value > 0.8, report.ELBOPerTurn.Defined())
	// Output:
	// the model was trained on 4 of these conversations, so the metrics flatter it; judge it on others
	// true true
}

func ExampleCrossValidate() {
	data, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	data.Conversations = data.Conversations[:4]
	options := pipeline.DefaultTrainOptions()
	options.Encoder, options.Dimensions = encoder.Builtin, 32
	cv, err := evaluate.CrossValidate(context.Background(), nil, data, options, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(cv.Folds), "folds; better than guessing:", cv.Pooled.Classifier.StudentAUC.Value > 0.7)
	// Output: 2 folds; better than guessing: true
}

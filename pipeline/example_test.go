package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/pipeline"
)

// For files, give pipeline.Data{Paths: ...}. A nil device is the fastest that works.
func Example() {
	ctx := context.Background()
	data, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	training, lesson := data, data
	training.Conversations, lesson.Conversations = data.Conversations[1:7], data.Conversations[:1]

	options := pipeline.DefaultTrainOptions()
	options.Encoder = encoder.Builtin
	model, _, err := pipeline.Train(ctx, nil, training, options)
	if err != nil {
		log.Fatal(err)
	}
	analyzer, err := pipeline.NewAnalyzer(ctx, nil, model, pipeline.AnalyzeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer analyzer.Close()
	err = analyzer.Each(ctx, lesson, func(r *pipeline.Result) error {
		fmt.Println(r.Conversation.Name, "has", len(r.Moments(pipeline.DefaultWindow, 2)), "moments to read")
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: antibiotic-resistance has 2 moments to read
}

package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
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

func fewExamples() pipeline.Data {
	data, err := pipeline.Example()
	if err != nil {
		log.Fatal(err)
	}
	data.Conversations = data.Conversations[:3]
	return data
}

func trainOrDie(data pipeline.Data, options pipeline.TrainOptions) *pipeline.Model {
	model, _, err := pipeline.Train(context.Background(), nil, data, options)
	if err != nil {
		log.Fatal(err)
	}
	return model
}

func ExampleModel_Parameters() {
	model, err := pipeline.Reasons()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("an episode goes on with probability %.1f", model.Parameters().Soft.Stay[1])
	// Output: an episode goes on with probability 0.9
}

func ExampleSettings_dimensions() {
	options := pipeline.DefaultTrainOptions()
	options.Encoder, options.Dimensions = encoder.Builtin, 16
	fmt.Println(trainOrDie(fewExamples(), options).Parameters().Dim)
	// Output: 16
}

// This encoder knows only how long a turn is.
func ExampleData_embed() {
	data := fewExamples()
	data.Embed = func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		for _, text := range texts {
			sin, cos := math.Sincos(math.Log1p(float64(len(text))) / 4)
			vectors = append(vectors, []float32{float32(sin), float32(cos)})
		}
		return vectors, nil
	}
	fmt.Println(trainOrDie(data, pipeline.DefaultTrainOptions()).Parameters().Dim)
	// Output: 2
}

// The switching model finds episodes of whatever a classifier of your own detects: here, questions.
func ExampleData_feedback() {
	data, options := fewExamples(), pipeline.DefaultTrainOptions()
	options.Feedback = pipeline.FeedbackGiven
	data.Feedback = func(c transcript.Conversation) (probabilities []float64, _ error) {
		for _, turn := range c.Turns {
			probabilities = append(probabilities, 0.02+0.9*float64(min(1, strings.Count(turn.Text, "?"))))
		}
		return probabilities, nil
	}
	analyzer, err := pipeline.NewAnalyzer(context.Background(), nil, trainOrDie(data, options), pipeline.AnalyzeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer analyzer.Close()
	episodes := 0
	err = analyzer.Each(context.Background(), data, func(r *pipeline.Result) error {
		episodes += len(r.Episodes())
		return nil
	})
	fmt.Println(episodes > 0, err)
	// Output: true <nil>
}

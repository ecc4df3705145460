package pipeline

import (
	"context"
	_ "embed"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/transcript"
)

//go:embed starter.mt
var starterFile []byte

var starter = sync.OnceValues(func() (*Model, error) { return ParseModel(starterFile) })

// Starter returns the built-in model for the Russ codebook, which needs no labels and no download.
// It learned from the made-up conversations of [Example]: show its [Model.Notice] with its results.
func Starter() (*Model, error) { return starter() }

// Example returns the built-in conversations, which are made up, model-written and model-labelled
// with the Russ codebook.
func Example() (Data, error) {
	data := Data{Read: transcript.Options{Codebook: transcript.Russ()}}
	for _, file := range example.Files() {
		read, err := transcript.Parse(context.Background(), file.Name, file.Data, data.Read)
		if err != nil {
			return Data{}, err
		}
		data.Conversations = append(data.Conversations, read.Conversations...)
	}
	return data, nil
}

// Notice is what users must be told beside the results of a model that learned from the example.
// It is empty for any other model.
func (m *Model) Notice() string {
	if !m.content.FromExample {
		return ""
	}
	return "This model learned from made-up conversations, model-written and model-labelled, not from real students. " +
		"Treat its results as a first guess: label a sample of your own transcripts to check it, or to train your own."
}

var exampleDigests = sync.OnceValue(func() (digests []string) {
	data, _ := Example()
	for _, c := range data.Conversations {
		digests = append(digests, textDigest(c))
	}
	return digests
})

// includesExample reports whether any of the sorted digests is that of an example conversation.
func includesExample(digests []string) bool {
	return slices.ContainsFunc(exampleDigests(), func(digest string) bool {
		_, found := slices.BinarySearch(digests, digest)
		return found
	})
}

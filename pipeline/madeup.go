package pipeline

import (
	"context"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/transcript"
)

// Example returns the built-in conversations, which are made up, model-written and model-labelled
// with the Russ codebook.
func Example() (Data, error) { return readMadeUp(example.Files()) }

func readMadeUp(files []example.File) (Data, error) {
	data := Data{Read: transcript.Options{Codebook: transcript.Russ()}}
	for _, file := range files {
		read, err := transcript.Parse(context.Background(), file.Name, file.Data, data.Read)
		if err != nil {
			return Data{}, err
		}
		data.Conversations = append(data.Conversations, read.Conversations...)
	}
	return data, nil
}

// Notice is what users must be told beside the results of a model that learned from made-up conversations.
// It is empty for any other model.
func (m *Model) Notice() string {
	if !m.content.FromExample {
		return ""
	}
	return "This model learned from made-up conversations, model-written and model-labelled, not from real students. " +
		"Treat its results as a first guess: label a sample of your own transcripts to check it, or to train your own."
}

var madeUpDigests = sync.OnceValue(func() map[string]bool {
	data, _ := readMadeUp(slices.Concat(example.Files(), example.Lessons()))
	digests := map[string]bool{}
	for _, c := range data.Conversations {
		digests[textDigest(c)] = true
	}
	return digests
})

func isMadeUp(digest string) bool { return madeUpDigests()[digest] }

// madeUpShare is that of the labels.
func (t *trainer) madeUpShare() float64 {
	madeUp := 0
	for _, o := range t.outlines {
		if isMadeUp(o.Text) {
			madeUp += o.Labelled
		}
	}
	return float64(madeUp) / float64(max(t.report.Labelled, 1))
}

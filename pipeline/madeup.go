package pipeline

import (
	"context"
	_ "embed"
	"slices"
	"strings"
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

// fewLabels is the number below which a model that revises a starter is still mostly that.
const fewLabels = 200

// Notice is what users must be told beside the results of a model that rests on made-up conversations, or on a
// codebook's examples alone. It is empty for any other model.
func (m *Model) Notice() string {
	const advice = "Treat its results as a first guess: label a sample of your own transcripts to check it, or to train your own."
	switch c := &m.content; {
	case c.FromExample:
		return "This model learned from made-up conversations, model-written and model-labelled, not from real students. " + advice
	case c.FromStarter && c.Summary.Labelled < fewLabels:
		return "This model is the starter, revised by few labels, so it learned partly from made-up conversations, model-written and model-labelled. " +
			"Treat its results as a first guess, and label more turns."
	case m.FromExamplesAlone():
		return "This model knows only the codebook's examples, and learned from no labelled turn. " + advice
	case c.Evidence != nil && c.Evidence.Network == nil:
		return "This model rests on the codebook's examples, since its labels are all of one kind. " + advice
	}
	return ""
}

// FromExamplesAlone reports whether all that the model knows of reasoning came from its codebook's examples.
func (m *Model) FromExamplesAlone() bool {
	return m.content.Evidence != nil && m.content.Summary.Labelled == 0 && !m.content.FromStarter
}

// madeUpDigests lists the textDigest of each built-in conversation, which saves every run from parsing them all.
//
//go:embed madeup.txt
var madeUpDigests string

func isMadeUp(digest string) bool { return slices.Contains(madeUpList(), digest) }

var madeUpList = sync.OnceValue(func() []string { return strings.Fields(madeUpDigests) })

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

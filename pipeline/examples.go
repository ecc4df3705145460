package pipeline

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/transcript"
)

// CanStartFromExamples reports whether a class that counts as reasoning lists examples, so that [Train] needs no labels.
func CanStartFromExamples(book *transcript.Codebook) bool {
	dimensions := book.Dimensions
	return slices.ContainsFunc(judge.CodesOf(book), func(code judge.Code) bool {
		return code.Reasoning && len(dimensions[code.Dimension].Classes[code.Class].Examples) > 0
	})
}

// TrainFromExamples is [Train] on the codebook's examples and the data's words. It sees no label, so the labels can measure it.
func TrainFromExamples(ctx context.Context, d *device.Device, data Data, options TrainOptions) (*Model, error) {
	data.unlabelled = true
	m, _, err := Train(ctx, d, data, options)
	return m, err
}

func withoutLabels(f func(transcript.File) error) func(transcript.File) error {
	return func(file transcript.File) error {
		file.Conversations = slices.Clone(file.Conversations)
		for i := range file.Conversations {
			c := &file.Conversations[i]
			c.Turns = slices.Clone(c.Turns)
			for t := range c.Turns {
				c.Turns[t].Codes, c.Turns[t].Annotations = 0, nil
			}
		}
		return f(file)
	}
}

func examplesIn(book *transcript.Codebook) (texts []string) {
	for _, d := range book.Dimensions {
		for _, class := range d.Classes {
			texts = append(texts, class.Examples...)
		}
	}
	return texts
}

// withoutExamples is for a model's file, which holds no text: examples may be quotations.
func withoutExamples(book *transcript.Codebook) *transcript.Codebook {
	book = book.Clone()
	for _, d := range book.Dimensions {
		for i := range d.Classes {
			d.Classes[i].Examples = nil
		}
	}
	return book
}

// embeddedExamples returns judge.Options.Examples.
func embeddedExamples(book *transcript.Codebook, vectors map[string][]float32) []judge.Examples {
	of := func(class transcript.Class) (all [][]float32) {
		for _, text := range class.Examples {
			if vector := vectors[text]; vector != nil {
				all = append(all, vector)
			}
		}
		return all
	}
	all, dimensions := make([]judge.Examples, 1), book.Dimensions
	for _, code := range judge.CodesOf(book) {
		classes := dimensions[code.Dimension].Classes
		own := judge.Examples{With: of(classes[code.Class]), Without: of(classes[0])}
		if all = append(all, own); code.Reasoning {
			all[0].With, all[0].Without = append(all[0].With, own.With...), append(all[0].Without, own.Without...)
		} else if code.Students {
			all[0].Without = append(all[0].Without, own.With...)
		}
	}
	return all
}

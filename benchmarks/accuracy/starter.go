package main

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/pipeline"
)

// starter measures the built-in model against labels from other codebooks, none of which it has seen.
func (b *benchmark) starter(ctx context.Context) error {
	model, err := pipeline.Starter()
	if err != nil {
		return err
	}
	t := b.newTable("The starter model", "data", "signal", "AUC", "yield", "rho")
	for _, set := range []struct {
		name string
		corpus
		window int
	}{
		{"TalkMoves, all lessons", b.test.with(slices.Concat(b.train.conversations, b.test.conversations)), pipeline.DefaultWindow},
		{"DeliData, all chats", b.deli, chatWindow},
	} {
		results, err := b.analyze(ctx, model, set.conversations)
		if err != nil {
			return err
		}
		trials := newTrials(2, set.corpus, set.window)
		for _, r := range results {
			for i, signal := range [][]float64{r.Evidence, turnLengths(r.Conversation)} {
				if err := trials[i].Add(ranked(r.Conversation, r.Evidence, signal)); err != nil {
					return err
				}
			}
		}
		for i, name := range []string{"the starter", "turn length"} {
			r := trials[i].Report()
			t.row(set.name, name, r.Classifier.AUC, r.Windows.Signals[1].Yield, r.Windows.Signals[1].Rho)
		}
	}
	return nil
}

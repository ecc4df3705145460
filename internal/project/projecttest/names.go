package projecttest

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/internal/people"
)

// Names stands for the pretrained finder of names, which would need a download. It knows just these people.
type Names []string

// Vocabulary has the words that tests also use as names.
func (Names) Vocabulary(context.Context) (map[string]bool, error) {
	return map[string]bool{"will": true, "mark": true}, nil
}

// Recognize is sure of its people, and of nobody else.
func (n Names) Recognize(_ context.Context, mentions []people.Mention) ([]people.Verdict, error) {
	verdicts := make([]people.Verdict, len(mentions))
	for i, m := range mentions {
		if slices.Contains(n, m.Text[m.Start:m.End]) {
			verdicts[i].Person = 1
		}
	}
	return verdicts, nil
}

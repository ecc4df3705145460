package project

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// languageWarnings says if the model cannot read the language of an upload.
func (m *runner) languageWarnings(ctx context.Context, conversations []transcript.Conversation) (warnings []string, err error) {
	if !slices.ContainsFunc(conversations, notEnglish) {
		return nil, nil
	}
	err = m.with(ctx, stored, func(a *pipeline.Analyzer) error {
		if a.EnglishOnly() {
			warnings = append(warnings, "some of this talk seems not to be in English. The model in use reads only English, and will miss reasoning in it; "+
				"label some, and use a model from `mechtrace train --encoder "+encoder.Multilingual+"`")
		}
		return nil
	})
	return warnings, err
}

func notEnglish(c transcript.Conversation) bool {
	texts := make([]string, len(c.Turns))
	for t, turn := range c.Turns {
		texts[t] = turn.Text
	}
	return words.NotEnglish(texts)
}

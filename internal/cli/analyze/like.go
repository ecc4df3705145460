package analyze

import (
	"context"

	"github.com/mechtrace/mechtrace/internal/search"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	alikePrinted = 20
	// rememberedVectors spares a run that may keep no vectors on disk from embedding a text twice.
	rememberedVectors = 50_000
)

// likeness returns what gives each turn's likeness to the sentence of --like. Without that flag it gives nil.
func (c *command) likeness(ctx context.Context, a *pipeline.Analyzer) (func(*transcript.Conversation) ([]float64, error), error) {
	if c.like == "" {
		return func(*transcript.Conversation) ([]float64, error) { return nil, nil }, nil
	}
	sought, err := search.OfSentence(ctx, a, c.like)
	return func(conversation *transcript.Conversation) (likeness []float64, err error) {
		turns, err := search.OfTurns(ctx, a, conversation)
		for _, turn := range turns {
			likeness = append(likeness, sought.Likeness(turn))
		}
		return likeness, err
	}, err
}

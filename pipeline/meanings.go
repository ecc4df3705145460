package pipeline

import (
	"context"
	"errors"
	"slices"
)

// Meanings returns the encoder's whole vector for each text, by whose cosines texts can be compared.
func (a *Analyzer) Meanings(ctx context.Context, texts []string) ([][]float32, error) {
	e := a.embedder
	if e.encoder == nil {
		return nil, errors.New("this model was trained on given vectors, and has no encoder with which to compare meanings; use the starter for that")
	}
	vectors, err := e.encoder.Whole(ctx, e.reduction, texts)
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	return slices.Collect(slices.Chunk(vectors, len(vectors)/len(texts))), nil
}

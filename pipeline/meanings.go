package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
)

// Meanings returns a vector of unit length for each text, by which texts can be compared. Those of a pretrained encoder
// are whole: the model's reduction keeps what told its training data apart, and may have lost what a search is about.
func (a *Analyzer) Meanings(ctx context.Context, texts []string) ([][]float32, error) {
	var vectors []float32
	var err error
	switch e := a.embedder.encoder; {
	case e == nil:
		return nil, errors.New("this model was trained on given vectors, and has no encoder with which to compare meanings; use the starter for that")
	case len(texts) == 0:
		return nil, nil
	case e.Name() == encoder.Builtin:
		vectors, _, err = e.Encode(ctx, a.embedder.reduction, texts)
	default:
		vectors, _, err = e.Embed(ctx, texts)
	}
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(vectors, len(vectors)/len(texts))), nil
}

package encoder

import (
	"context"

	"github.com/mechtrace/mechtrace/encoder/internal/ngram"
	"github.com/mechtrace/mechtrace/encoder/internal/pca"
)

// foldedWidth is the length of Builtin's whole vectors. Its counts are signed, so columns that are added up cancel on average.
const foldedWidth = 1024

// Whole returns a vector for each text, by which texts can be compared. It has not been through the reduction, which keeps what
// varied in one corpus and may lose a rare word. Builtin takes only its weights from r, and leaves out the text's length.
func (e *Encoder) Whole(ctx context.Context, r *Reduction, texts []string) ([]float32, error) {
	if e.name != Builtin {
		vectors, _, err := e.Embed(ctx, texts)
		return vectors, err
	}
	if err := e.check(r); err != nil {
		return nil, err
	}
	vectors := make([]float32, len(texts)*foldedWidth)
	_, err := countAll(ctx, texts, func(i int, c ngram.Counts) {
		row, vector := c.Vector(r.Weights), vectors[i*foldedWidth:][:foldedWidth]
		for n, column := range row.Index {
			if !ngram.IsLength(column) {
				vector[column%foldedWidth] += row.Value[n]
			}
		}
		pca.Normalize(vector)
	})
	return vectors, err
}

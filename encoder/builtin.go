package encoder

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder/internal/ngram"
	"github.com/mechtrace/mechtrace/encoder/internal/pca"
	"github.com/mechtrace/mechtrace/internal/words"
)

// builtin is latent semantic analysis of hashed n-grams. All that it learns is in its Reduction.
type builtin struct{}

func (builtin) fingerprint() string { return Builtin + "-" + ngram.Version }
func (builtin) precision() string   { return device.F32 }
func (builtin) width() int          { return ngram.Width }
func (builtin) kind() string        { return kindNGrams }
func (builtin) close() error        { return nil }

func (builtin) fit(ctx context.Context, texts distinctTexts, dim int) (*Reduction, error) {
	counts := make([]ngram.Counts, len(texts.texts))
	_, err := countAll(ctx, texts.texts, func(i int, c ngram.Counts) { counts[i] = c })
	if err != nil {
		return nil, err
	}
	weights := ngram.Weights(counts, texts.repeats)
	rows := make([]pca.Row, len(counts))
	for i, c := range counts {
		rows[i] = c.Vector(weights)
	}
	basis, err := pca.Sparse(ctx, rows, texts.repeats, ngram.Width, dim)
	if err != nil {
		return nil, err
	}
	return &Reduction{Kind: kindNGrams, Width: ngram.Width, Dim: dim, Weights: weights, Mean: basis.Mean, Components: basis.Components}, nil
}

func (builtin) encode(ctx context.Context, p projector, texts distinctTexts, dst []float32) (Stats, error) {
	cut, err := countAll(ctx, texts.texts, func(i int, c ngram.Counts) {
		p.sparse(texts.row(dst, i, p.Dim), c.Vector(p.Weights))
	})
	stats := Stats{Embedded: len(texts.texts), Limit: ngram.MaxWords}
	for i := range cut {
		if cut[i] {
			stats.Cut += int(texts.repeats[i])
		}
	}
	return stats, err
}

// countAll calls use, on all cores, with each text's counts, and returns which texts were cut.
func countAll(ctx context.Context, texts []string, use func(int, ngram.Counts)) ([]bool, error) {
	cut := make([]bool, len(texts))
	inParallel(len(texts), func(first, last int) {
		var counter ngram.Counter
		var spans []words.Span
		for i := first; i < last && ctx.Err() == nil; i++ {
			spans, cut[i] = words.Append(spans[:0], texts[i], ngram.MaxWords)
			use(i, counter.Count(texts[i], spans))
		}
	})
	return cut, ctx.Err()
}

// saliency is how far the score falls when each word in turn is left out.
func (builtin) saliency(ctx context.Context, p projector, text string, direction []float64, out []Word) error {
	spans, _ := words.Append(nil, text, ngram.MaxWords)
	var counter ngram.Counter
	vector := make([]float32, p.Dim)
	score := func(spans []words.Span) float64 {
		p.sparse(vector, counter.Count(text, spans).Vector(p.Weights))
		return dot(direction, vector)
	}
	whole := score(spans)
	for i := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		out[i].Weight = whole - score(slices.Concat(spans[:i], spans[i+1:]))
	}
	return nil
}

// inParallel splits 0..n into a range for each core.
func inParallel(n int, work func(first, last int)) {
	step := max(64, (n+runtime.GOMAXPROCS(0)-1)/runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for first := 0; first < n; first += step {
		workers.Go(func() { work(first, min(first+step, n)) })
	}
	workers.Wait()
}

func (builtin) englishOnly() bool { return false }

func (b builtin) gives(width int) bool { return width == b.width() }

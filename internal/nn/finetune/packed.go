package finetune

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// packed is the forward pass of trainable.Marked and its head, over vector kernels.
type packed struct {
	layers            *bert.Packed
	marks, head, bias trainable.Array
	panel             int // tokens
}

func (b *Base) pack(ctx context.Context, set *kernels.Set, weights trainable.Weights) (*packed, error) {
	var embeddings [][]float32
	for _, array := range weights[0] {
		embeddings = append(embeddings, array.Data)
	}
	layers, err := bert.Pack(ctx, b.model.BERT.Config, set, false, embeddings, func(layer int) (arrays [][]float32, _ error) {
		for _, array := range weights[1+layer] {
			arrays = append(arrays, transposed(array))
		}
		return arrays, nil
	})
	marks, head := weights[len(weights)-2], weights[len(weights)-1]
	return &packed{layers, marks[0], head[0], head[1], set.Width()}, err
}

func transposed(a trainable.Array) []float32 {
	if len(a.Dims) == 1 {
		return a.Data
	}
	values := make([]float32, len(a.Data))
	for i := range a.Dims[0] {
		for j, v := range a.Row(i) {
			values[j*a.Dims[0]+i] = v
		}
	}
	return values
}

func (p *packed) predict(ctx context.Context, texts []trainable.Text) ([][]float64, error) {
	width := p.head.Dims[0]
	lengths, sums, word := make([]int, len(texts)), trainable.NewArray(len(texts), width), make([]float32, width)
	for i, text := range texts {
		lengths[i] = len(text.Words)
	}
	err := p.layers.RunOn(ctx, lengths, func(text, position int) ([]float32, error) {
		copy(word, texts[text].Words[position])
		for mark := range marks {
			if texts[text].Marks[position]>>mark&1 == 1 {
				trainable.AddScaled(word, trainable.MarkGain, p.marks.Row(mark))
			}
		}
		return word, nil
	}, func(text, position int, vector []float32) {
		if position >= texts[text].PooledFrom {
			trainable.AddScaled(sums.Row(text), 1, vector)
		}
	})
	logOdds := make([][]float64, len(texts))
	for i, text := range texts {
		outputs := slices.Clone(p.bias.Data)
		for j, sum := range sums.Row(i) {
			trainable.AddScaled(outputs, sum/float32(lengths[i]-text.PooledFrom), p.head.Row(j))
		}
		for _, v := range outputs {
			logOdds[i] = append(logOdds[i], float64(v))
		}
	}
	return logOdds, err
}

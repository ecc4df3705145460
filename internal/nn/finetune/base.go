// Package finetune trains a pretrained encoder of package bert and a sigmoid head for each of several targets together, on turns
// with the turn before as their context, and applies the result.
//
// The table of words is not trained. So a tuned model stays small, and does not show which words it was trained on.
package finetune

import (
	"context"
	"fmt"
	"sync"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// A Base is the pretrained encoder, which a tuned model still needs for its tokenizer and its table of words.
// It is safe for concurrent use.
type Base struct {
	model *sentence.Model
	limit int // tokens in an example

	mu    sync.Mutex
	words map[int32][]float32 // those read so far
}

// Open finds, or downloads, an encoder.
func Open(ctx context.Context, name string, options hub.Options) (*Base, error) {
	repo, err := hub.Open(name, options)
	if err != nil {
		return nil, err
	}
	model, err := sentence.Open(ctx, repo, func(string) {}) // its prompt and pooling play no part
	if err != nil {
		return nil, err
	}
	if model.BERT == nil || model.Limit < leastLimit {
		model.Close()
		return nil, fmt.Errorf("%s cannot be fine-tuned; choose a %s model that reads at least %d tokens, such as sentence-transformers/all-MiniLM-L6-v2",
			name, bert.Kinds, leastLimit)
	}
	return &Base{model: model, limit: min(model.Limit, longRow), words: map[int32][]float32{}}, nil
}

// Close closes the encoder's files.
func (b *Base) Close() error { return b.model.Close() }

func (b *Base) network(targets int) trainable.Network {
	config := b.model.BERT.Config
	config.Positions = b.limit
	body := trainable.Marked{Transformer: trainable.Transformer{Config: config}, Marks: marks}
	return trainable.Network{Body: body, Head: trainable.Binary(targets)}
}

// pretrained returns the body's weights. The turn's mark starts as BERT's second token type, and the others as nothing.
func (b *Base) pretrained() (trainable.Weights, error) {
	model := b.model.BERT
	weights, err := trainable.ReadLayers(model)
	if err != nil {
		return nil, err
	}
	width := model.Config.Hidden
	weights[0][bert.Positions] = trainable.Array{Dims: []int{b.limit, width}, Data: weights[0][bert.Positions].Data[:b.limit*width]}
	vectors := trainable.NewArray(marks, width)
	if second := vectors.Row(0); model.Config.Types > 1 {
		err = model.Types.ReadAt(second, width)
		for i, first := range weights[0][bert.TokenType].Data {
			second[i] = (second[i] - first) / trainable.MarkGain
		}
	}
	return append(weights, []trainable.Array{vectors}), err
}

func (b *Base) vectors(ids []int32) ([][]float32, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	vectors, width := make([][]float32, len(ids)), b.model.BERT.Config.Hidden
	for i, id := range ids {
		if vectors[i] = b.words[id]; vectors[i] != nil {
			continue
		}
		vectors[i] = make([]float32, width)
		if err := b.model.BERT.Words.ReadAt(vectors[i], int(id)*width); err != nil {
			return nil, err
		}
		b.words[id] = vectors[i]
	}
	return vectors, nil
}

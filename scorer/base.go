package scorer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// randomWidth is the length of word vectors when there is no GloVe.
const randomWidth = 100

// base is what the models of all items share.
type base struct {
	body    trainable.Body
	lexicon *tokens.Lexicon
}

func (b base) network() trainable.Network {
	return trainable.Network{Body: b.body, Head: trainable.Regression{}}
}

func (b base) read(text string) tokens.Text { return b.lexicon.Read(text, b.body.Longest()) }

// origin is a base with what training starts from.
type origin struct {
	base
	optimiser   trainable.Optimiser
	start       func(*rand.Rand) trainable.Weights // the body's
	fingerprint string                             // of the pretrained numbers
}

func (o Options) hubOptions() hub.Options {
	return hub.Options{Warn: setting.Texts(o.Warn), Progress: func(file string, done, total int64) {
		o.progress("downloading "+file+" (MB)", int(done>>20), int(total>>20))
	}}
}

func loadRNN(ctx context.Context, items []*item, o Options) (*origin, error) {
	lexicon := tokens.NewWordLexicon(randomWidth)
	hash := sha256.New()
	if o.Vectors == "" {
		o.warn("the word vectors start at random; %v stanfordnlp/glove gives the published model's GloVe", setting.Vectors)
	} else {
		wanted := map[string]bool{}
		for _, it := range items {
			for _, answer := range it.answers {
				for _, token := range tokens.Split(answer.Text).Tokens {
					wanted[token.Name] = true
				}
			}
		}
		var err error
		if lexicon, err = tokens.LoadGloVe(ctx, o.Vectors, wanted, o.hubOptions()); err != nil {
			return nil, err
		}
		known := 0
		for word := range wanted {
			if lexicon.Knows(word) {
				known++
			}
		}
		if 2*known < len(wanted) {
			o.warn("%s has only %d of the answers' %d different words; is it for their language?", o.Vectors, known, len(wanted))
		}
		if err := binary.Write(hash, binary.LittleEndian, lexicon.Table); err != nil {
			return nil, err
		}
	}
	gru := trainable.GRU{Inputs: lexicon.Width, Units: o.Units}
	return &origin{base{gru, lexicon}, trainable.RMSProp, gru.Random, fmt.Sprintf("%x", hash.Sum(nil))}, nil
}

func loadTransformer(ctx context.Context, o Options) (*origin, error) {
	repo, err := hub.Open(o.Encoder, o.hubOptions())
	if err != nil {
		return nil, err
	}
	model, err := bert.Open(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	body, words, pretrained, err := trainable.ReadBERT(model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Encoder, err)
	}
	names := model.Tokenizer.Spec().Vocabulary
	lexicon := tokens.NewLexicon(body.Width(), names, words[:len(names)*body.Width()], model.Tokenizer)
	start := func(*rand.Rand) trainable.Weights { return pretrained }
	return &origin{base{body, lexicon}, trainable.Adam, start, model.SHA256}, nil
}

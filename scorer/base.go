package scorer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/internal/bert"
	"github.com/mechtrace/mechtrace/internal/hub"
	"github.com/mechtrace/mechtrace/internal/scorenet"
	"github.com/mechtrace/mechtrace/internal/scoretext"
)

// randomWidth is the length of word vectors when there is no GloVe.
const randomWidth = 100

// base is what the models of all items share.
type base struct {
	body    scorenet.Body
	lexicon *scoretext.Lexicon
}

func (b base) read(text string) scoretext.Text { return b.lexicon.Read(text, b.body.Longest()) }

// origin is a base with what training starts from.
type origin struct {
	base
	optimiser   scorenet.Optimiser
	start       func(mean float32, random *rand.Rand) scorenet.Weights
	fingerprint string // of the pretrained numbers
}

func (o Options) hubOptions() hub.Options {
	return hub.Options{Warn: o.Warn, Progress: func(file string, done, total int64) {
		o.progress("downloading "+file+" (MB)", int(done>>20), int(total>>20))
	}}
}

func loadRNN(ctx context.Context, items []*item, o Options) (*origin, error) {
	lexicon := scoretext.NewWordLexicon(randomWidth)
	hash := sha256.New()
	if o.Vectors == "" {
		o.warn("the word vectors start at random; --vectors stanfordnlp/glove gives the published model's GloVe")
	} else {
		wanted := map[string]bool{}
		for _, it := range items {
			for _, answer := range it.answers {
				for _, token := range scoretext.Split(answer.Text).Tokens {
					wanted[token.Name] = true
				}
			}
		}
		var err error
		if lexicon, err = scoretext.LoadGloVe(ctx, o.Vectors, wanted, o.hubOptions()); err != nil {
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
	gru := scorenet.GRU{Inputs: lexicon.Width, Units: o.Units}
	return &origin{base{gru, lexicon}, scorenet.RMSProp, gru.Start, fmt.Sprintf("%x", hash.Sum(nil))}, nil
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
	body, words, pretrained, err := scorenet.ReadBERT(model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Encoder, err)
	}
	names := model.Tokenizer.Spec().Vocabulary
	lexicon := scoretext.NewLexicon(body.Width(), names, words[:len(names)*body.Width()], model.Tokenizer)
	start := func(mean float32, random *rand.Rand) scorenet.Weights { return body.Start(pretrained, mean, random) }
	return &origin{base{body, lexicon}, scorenet.Adam, start, model.SHA256}, nil
}

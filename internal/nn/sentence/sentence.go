// Package sentence reads a sentence-transformers model, or a bare transformer, as one network.
package sentence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/bpe"
	"github.com/mechtrace/mechtrace/internal/nn/gemma"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/unigram"
	"github.com/mechtrace/mechtrace/internal/nn/wordpiece"
)

// A Model holds its files open. Its weights stay on disk until Pack or a transformer.Runner reads them.
type Model struct {
	Network    transformer.Network // to vectors of unit length
	Kept       int                 // how many of a vector's first entries the model asks to be used; no part of the Fingerprint
	Limit      int                 // tokens of a text that are read
	Matryoshka bool                // trained so that a vector's first entries can stand alone
	Prefix     string              // what it was trained to find before every text; Tokenize does not add it
	BERT       *bert.Model         // nil for another architecture

	tokenize func(text string, limit int) ([]transformer.Token, bool)
	// identity lists all that decides the vectors. Stored models hold its
	// hash, so what is written to it for a given model must never change.
	identity string
	files    []io.Closer

	plainHead plainHead
}

// settings are those of sentence_bert_config.json.
type settings struct {
	Limit     int  `json:"max_seq_length"`
	Lowercase bool `json:"do_lower_case"`
}

// Open finds, or downloads, a model's files. Small ones come first, so that a model is refused before its weights are fetched.
func Open(ctx context.Context, repo *hub.Repo, warn func(string)) (*Model, error) {
	var config struct {
		Type string `json:"model_type"`
	}
	if err := repo.JSON(ctx, "config.json", &config); err != nil {
		return nil, err
	}
	m := &Model{}
	open := m.openBERT
	if config.Type == gemma.ModelType {
		open = m.openGemma
	} else if bert.UsesBytePairs(config.Type) {
		open = m.openBytePairs
	} else if !bert.Reads(config.Type) {
		return nil, fmt.Errorf("%s is a %q model; choose a %s model, such as sentence-transformers/all-MiniLM-L6-v2, or EmbeddingGemma", repo.Name(), config.Type, bert.Kinds)
	}
	head, err := readHead(ctx, repo, warn)
	if err != nil {
		return nil, err
	}
	var tokenizer struct {
		Limit float64 `json:"model_max_length"` // 1e30 when there is none
	}
	if err := repo.OptionalJSON(ctx, "tokenizer_config.json", &tokenizer); err != nil {
		return nil, err
	}
	if err := open(ctx, repo, head.settings); err != nil {
		return nil, err
	}
	m.Limit = min(m.Limit, cmp.Or(head.settings.Limit, int(min(tokenizer.Limit, 1<<30)), m.Limit))
	m.identity += fmt.Sprintln("limit", m.Limit)
	if err = m.addHead(ctx, repo, head); err == nil && m.Limit < 3 {
		err = fmt.Errorf("%s has a length limit of %d tokens, which leaves no room for text; raise its max_seq_length", repo.Name(), m.Limit)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Model) openBERT(ctx context.Context, repo *hub.Repo, s settings) error {
	pieces, err := unigram.Load(ctx, repo)
	if err != nil {
		return err
	}
	if pieces != nil {
		return m.openWith(ctx, repo, s, pieces, "unigram "+pieces.Identity)
	}
	b, err := bert.Open(ctx, repo)
	if err != nil {
		return err
	}
	tokenizer, spec := b.Tokenizer, b.Tokenizer.Spec()
	if s.Lowercase && !spec.Lowercase {
		spec.Lowercase = true
		if tokenizer, err = wordpiece.New(spec); err != nil {
			b.Close()
			return err
		}
	}
	m.takeBERT(repo, b, spec.Lowercase, spec.StripAccents, spec.SplitChinese, spec.LongestWord, slices.Sorted(slices.Values(spec.Reserved)), spec.Vocabulary)
	m.tokenize = func(text string, limit int) ([]transformer.Token, bool) {
		pieces, cut := tokenizer.Encode(text, limit)
		tokens := make([]transformer.Token, len(pieces))
		for i, p := range pieces {
			tokens[i] = transformer.Token{ID: p.ID, Start: p.Start, End: p.End}
		}
		return tokens, cut
	}
	return nil
}

// takeBERT is given all that decides the tokenizer's ids.
func (m *Model) takeBERT(repo *hub.Repo, b *bert.Model, tokenizer ...any) {
	m.identity = fmt.Sprintln(append([]any{b.Config.ModelType, b.SHA256, b.Config.Layers, b.Config.Heads, b.Config.Epsilon}, tokenizer...)...)
	if b.FirstPosition > 0 {
		m.identity += fmt.Sprintln("first position", b.FirstPosition)
	}
	m.BERT, m.files, m.Network, m.Limit = b, append(m.files, b), b.Network(), b.Config.Positions
	m.Prefix = prefixFor(repo.Name(), b.SHA256)
}

func (m *Model) openBytePairs(ctx context.Context, repo *hub.Repo, s settings) error {
	pairs, err := bpe.Load(ctx, repo)
	if err != nil {
		return err
	}
	return m.openWith(ctx, repo, s, pairs, "bpe "+pairs.Identity)
}

// An otherTokenizer is not WordPiece.
type otherTokenizer interface {
	Size() int
	Encode(text string, limit int) ([]transformer.Token, bool)
}

func (m *Model) openWith(ctx context.Context, repo *hub.Repo, s settings, tokenizer otherTokenizer, identity string) error {
	if s.Lowercase {
		return fmt.Errorf("%s sets do_lower_case, which is supported only for a WordPiece tokenizer", repo.Name())
	}
	b, err := bert.OpenFor(ctx, repo, tokenizer.Size())
	if err != nil {
		return err
	}
	m.takeBERT(repo, b, identity)
	m.tokenize = tokenizer.Encode
	return nil
}

func (m *Model) openGemma(ctx context.Context, repo *hub.Repo, s settings) error {
	if s.Lowercase {
		return fmt.Errorf("%s sets do_lower_case, which is not supported for Gemma", repo.Name())
	}
	g, err := gemma.Open(ctx, repo)
	if err != nil {
		return err
	}
	m.files, m.Network, m.Limit = append(m.files, g), g.Network, g.Positions
	m.identity, m.tokenize, m.Matryoshka = g.Identity, g.Tokenizer.Encode, true
	return nil
}

// Tokenize returns the tokens that the network reads, and whether some of the text was left out.
func (m *Model) Tokenize(text string) (tokens []transformer.Token, cut bool) {
	return m.tokenize(text, m.Limit)
}

// TokenizeUpTo is Tokenize with another limit, of at least 2.
func (m *Model) TokenizeUpTo(text string, limit int) (tokens []transformer.Token, cut bool) {
	return m.tokenize(text, limit)
}

// Fingerprint is a hash of all that decides the vectors.
func (m *Model) Fingerprint() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(m.identity))) }

// Close closes the model's files.
func (m *Model) Close() (err error) {
	for _, f := range m.files {
		err = cmp.Or(err, f.Close())
	}
	return err
}

// Package bert reads BERT and its relatives, and has their network twice: as the one graph, and as a forward pass over vector kernels.
package bert

import (
	"context"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
	"github.com/mechtrace/mechtrace/internal/nn/wordpiece"
)

// Config is the part of config.json that shapes the network.
type Config struct {
	ModelType        string  `json:"model_type"`
	Vocabulary       int     `json:"vocab_size"`
	Hidden           int     `json:"hidden_size"`
	Layers           int     `json:"num_hidden_layers"`
	Heads            int     `json:"num_attention_heads"`
	Intermediate     int     `json:"intermediate_size"`
	Positions        int     `json:"max_position_embeddings"` // without the rows before a text's first
	Types            int     `json:"type_vocab_size"`
	Epsilon          float64 `json:"layer_norm_eps"`
	Activation       string  `json:"hidden_act"`
	HiddenDropout    float64 `json:"hidden_dropout_prob"`
	AttentionDropout float64 `json:"attention_probs_dropout_prob"`
	PositionType     string  `json:"position_embedding_type,omitempty"`
	Decoder          bool    `json:"is_decoder,omitempty"`
}

// Validate refuses the variants that the graphs here would misread.
func (c Config) Validate() error {
	switch {
	case !Reads(c.ModelType):
		return fmt.Errorf("its model type is %q", c.ModelType)
	case c.Activation != "gelu":
		return fmt.Errorf("its activation is %q, and only \"gelu\" is supported", c.Activation)
	case c.PositionType != "" && c.PositionType != "absolute":
		return fmt.Errorf("its positions are %q, and only \"absolute\" is supported", c.PositionType)
	case c.Decoder:
		return errors.New("it is a decoder, not an encoder")
	case min(c.Vocabulary, c.Hidden, c.Layers, c.Heads, c.Intermediate, c.Positions-2, c.Types) < 1,
		c.Layers > 1000, c.Hidden%c.Heads != 0, c.Epsilon <= 0:
		return errors.New("its sizes are missing or impossible")
	}
	return nil
}

// A Model is an open BERT checkpoint. Its weights stay on disk until they are read.
type Model struct {
	Config    Config
	Tokenizer *wordpiece.Tokenizer // nil from OpenFor
	SHA256    string               // of the weights' file

	FirstPosition int // the row of the checkpoint's table at which a text starts

	Words, Types weights.Stored     // tables, [rows, Hidden]
	Groups       [][]weights.Stored // as Config.Shapes has them

	file *weights.File
}

// Open finds, or downloads, a model's configuration, tokenizer and weights, and checks that they agree.
func Open(ctx context.Context, repo *hub.Repo) (*Model, error) {
	return open(ctx, repo, func(m *Model) (_ int, err error) {
		if m.Tokenizer, err = wordpiece.LoadBetween(ctx, repo, m.Config.family().opening, m.Config.family().closing); err != nil {
			return 0, err
		}
		return len(m.Tokenizer.Spec().Vocabulary), nil
	})
}

// OpenFor is Open for a caller that has read another kind of tokenizer, with the given number of ids.
func OpenFor(ctx context.Context, repo *hub.Repo, ids int) (*Model, error) {
	return open(ctx, repo, func(*Model) (int, error) { return ids, nil })
}

func open(ctx context.Context, repo *hub.Repo, readTokenizer func(*Model) (ids int, err error)) (*Model, error) {
	var file configFile
	if err := repo.JSON(ctx, "config.json", &file); err != nil {
		return nil, err
	}
	m := &Model{Config: file.Config, FirstPosition: file.firstPosition()}
	m.Config.Positions -= m.FirstPosition
	if err := m.Config.Validate(); err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; choose a plain %s model", repo.Name(), err, Kinds)
	}
	n, err := readTokenizer(m)
	if err != nil {
		return nil, err
	}
	if n > m.Config.Vocabulary {
		return nil, fmt.Errorf("%s has %d tokens in its tokenizer but %d in its config.json; get a fresh copy of the model", repo.Name(), n, m.Config.Vocabulary)
	}
	if m.file, m.SHA256, err = weights.OpenIn(ctx, repo, "."); err != nil {
		return nil, err
	}
	if err := m.findWeights(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close closes the weights' file.
func (m *Model) Close() error { return m.file.Close() }

// Package gemma reads EmbeddingGemma, a Gemma 3 whose attention looks both ways.
package gemma

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// ModelType is what config.json calls this architecture.
const ModelType = "gemma3_text"

const (
	sliding = "sliding_attention"
	full    = "full_attention"
)

type config struct {
	Vocabulary    int      `json:"vocab_size"`
	Hidden        int      `json:"hidden_size"`
	Intermediate  int      `json:"intermediate_size"`
	Layers        int      `json:"num_hidden_layers"`
	Heads         int      `json:"num_attention_heads"`
	KeyHeads      int      `json:"num_key_value_heads"`
	HeadSize      int      `json:"head_dim"`
	Positions     int      `json:"max_position_embeddings"`
	Epsilon       float64  `json:"rms_norm_eps"`
	QueryScalar   float64  `json:"query_pre_attn_scalar"`
	Window        int      `json:"sliding_window"` // both sides together
	LayerTypes    []string `json:"layer_types"`
	Pattern       int      `json:"sliding_window_pattern"`
	Activation    string   `json:"hidden_activation"`
	Bidirectional bool     `json:"use_bidirectional_attention"`
	AttentionBias bool     `json:"attention_bias"`
	Softcapping   *float64 `json:"attn_logit_softcapping"`

	// transformers 4 writes the first three, and transformers 5 the last.
	FullTheta    float64         `json:"rope_theta"`
	SlidingTheta float64         `json:"rope_local_base_freq"`
	RopeScaling  map[string]any  `json:"rope_scaling"`
	Rope         map[string]rope `json:"rope_parameters"`
}

type rope struct {
	Type  string  `json:"rope_type"`
	Theta float64 `json:"rope_theta"`
}

// settle fills in what the file left implicit, and refuses what the graphs would misread.
func (c *config) settle() error {
	c.FullTheta, c.SlidingTheta = cmp.Or(c.Rope[full].Theta, c.FullTheta), cmp.Or(c.Rope[sliding].Theta, c.SlidingTheta)
	switch {
	case !c.Bidirectional:
		return errors.New("it is a language model that reads left to right, not EmbeddingGemma")
	case c.Activation != "gelu_pytorch_tanh":
		return fmt.Errorf("its activation %q is not supported", c.Activation)
	case c.AttentionBias || c.Softcapping != nil:
		return errors.New("attention with a bias or a soft cap is not supported")
	case c.RopeScaling != nil || cmp.Or(c.Rope[full].Type, "default") != "default" || cmp.Or(c.Rope[sliding].Type, "default") != "default":
		return errors.New("scaled rotary positions are not supported")
	case min(c.Vocabulary, c.Hidden, c.Intermediate, c.Layers, c.Heads, c.KeyHeads, c.HeadSize, c.Positions-2, c.Window, c.Pattern) < 1,
		min(c.Epsilon, c.QueryScalar, c.FullTheta, c.SlidingTheta) <= 0, c.Layers > 1000, c.Heads%c.KeyHeads != 0, c.HeadSize%2 != 0,
		c.LayerTypes != nil && len(c.LayerTypes) != c.Layers:
		return errors.New("its sizes are missing or impossible")
	}
	for i := len(c.LayerTypes); i < c.Layers; i++ {
		if c.LayerTypes = append(c.LayerTypes, sliding); (i+1)%c.Pattern == 0 {
			c.LayerTypes[i] = full
		}
	}
	for _, kind := range c.LayerTypes {
		if kind != sliding && kind != full {
			return fmt.Errorf("its layer type %q is not supported", kind)
		}
	}
	return nil
}

// A Model is an open checkpoint. Its weights stay on disk until they are read.
type Model struct {
	Tokenizer *Tokenizer
	// Network leads from words to the last layer's tokens, ready for pooling.
	Network   transformer.Network
	Positions int    // the most tokens that it was built for
	Identity  string // differs between models that could give different vectors

	file *weights.File
}

// Open finds, or downloads, a model's configuration, tokenizer and weights, and checks that they agree.
func Open(ctx context.Context, repo *hub.Repo) (*Model, error) {
	c := config{Epsilon: 1e-6, QueryScalar: 256, Pattern: 6, Activation: "gelu_pytorch_tanh", FullTheta: 1e6, SlidingTheta: 1e4}
	if err := repo.JSON(ctx, "config.json", &c); err != nil {
		return nil, err
	}
	if err := c.settle(); err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; choose google/embeddinggemma-300m", repo.Name(), err)
	}
	tokenizer, err := loadTokenizer(ctx, repo, c.Vocabulary)
	if err != nil {
		return nil, err
	}
	file, sum, err := weights.OpenIn(ctx, repo, ".")
	if err != nil {
		return nil, err
	}
	m := &Model{Tokenizer: tokenizer, Positions: c.Positions, file: file}
	m.Identity = fmt.Sprintln("gemma", sum, tokenizer.sha256, len(tokenizer.ending), c.Heads, c.KeyHeads, c.Epsilon, c.QueryScalar, c.Window, c.LayerTypes, c.FullTheta, c.SlidingTheta)
	if m.Network, err = c.network(file); err != nil {
		file.Close()
		return nil, err
	}
	return m, nil
}

// Close closes the weights' file.
func (m *Model) Close() error { return m.file.Close() }

func (c config) network(file *weights.File) (transformer.Network, error) {
	f, root := weights.Finder{File: file}, ""
	if file.Has("model.embed_tokens.weight") {
		root = "model."
	}
	n := transformer.Network{Words: f.Find(root+"embed_tokens.weight", c.Vocabulary, c.Hidden), Hidden: c.Hidden, Width: c.Hidden}
	n.Steps = append(n.Steps, transformer.Step{Stage: c.scaleStage()})
	layers := map[string]stage.Stage{sliding: c.layerStage(sliding, c.SlidingTheta, c.Window/2+1), full: c.layerStage(full, c.FullTheta, 0)}
	for i, kind := range c.LayerTypes {
		name := func(part string) string { return fmt.Sprintf("%slayers.%d.%s.weight", root, i, part) }
		n.Steps = append(n.Steps, transformer.Step{Stage: layers[kind], Weights: []weights.Stored{
			beforeAttention: f.Find(name("input_layernorm"), c.Hidden),
			query:           f.Linear(name("self_attn.q_proj"), c.Hidden, c.Heads*c.HeadSize),
			queryNorm:       f.Find(name("self_attn.q_norm"), c.HeadSize),
			key:             f.Linear(name("self_attn.k_proj"), c.Hidden, c.KeyHeads*c.HeadSize),
			keyNorm:         f.Find(name("self_attn.k_norm"), c.HeadSize),
			value:           f.Linear(name("self_attn.v_proj"), c.Hidden, c.KeyHeads*c.HeadSize),
			attentionOut:    f.Linear(name("self_attn.o_proj"), c.Heads*c.HeadSize, c.Hidden),
			afterAttention:  f.Find(name("post_attention_layernorm"), c.Hidden),
			beforeMLP:       f.Find(name("pre_feedforward_layernorm"), c.Hidden),
			gate:            f.Linear(name("mlp.gate_proj"), c.Hidden, c.Intermediate),
			up:              f.Linear(name("mlp.up_proj"), c.Hidden, c.Intermediate),
			down:            f.Linear(name("mlp.down_proj"), c.Intermediate, c.Hidden),
			afterMLP:        f.Find(name("post_feedforward_layernorm"), c.Hidden),
		}})
	}
	n.Steps = append(n.Steps, transformer.Step{Stage: c.normStage(), Weights: []weights.Stored{f.Find(root+"norm.weight", c.Hidden)}})
	return n, f.Err
}

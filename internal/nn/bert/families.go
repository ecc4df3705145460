package bert

import "encoding/json"

// Kinds names the families for a user.
const Kinds = "BERT, DistilBERT, RoBERTa, XLM-R or MPNet"

// A family is a kind of checkpoint that fills the groups of weights. The graph and the kernels see only the groups.
type family struct {
	root string // under which a checkpoint with a task's head keeps the encoder
	layerNames

	// renamed has BERT's name for each key of config.json that differs.
	renamed map[string]string
	// untyped has no token types, and so gets one of zeros.
	untyped bool
	// afterPadding counts positions from the padding token's id plus one.
	afterPadding bool
	// distances names the table of what the distance between two tokens adds to their attention score.
	distances string

	// bytePairs is true if the tokenizer is byte-level BPE. Opening and closing are a WordPiece tokenizer's, if not BERT's.
	bytePairs        bool
	opening, closing string
}

type layerNames struct {
	layer string // with its number

	query, key, value, attentionOut, attentionNorm, up, down, outputNorm string
}

var bertLayers = layerNames{
	layer: "encoder.layer.%d.",
	query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
	attentionOut: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
	up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
}

// families are by config.json's model_type.
var families = map[string]family{
	"bert":        {root: "bert.", layerNames: bertLayers},
	"roberta":     {root: "roberta.", layerNames: bertLayers, afterPadding: true, bytePairs: true},
	"xlm-roberta": {root: "roberta.", layerNames: bertLayers, afterPadding: true},
	"mpnet": {
		root: "mpnet.", untyped: true, afterPadding: true, distances: "encoder.relative_attention_bias.weight", opening: "<s>", closing: "</s>",
		layerNames: layerNames{
			layer: "encoder.layer.%d.",
			query: "attention.attn.q", key: "attention.attn.k", value: "attention.attn.v",
			attentionOut: "attention.attn.o", attentionNorm: "attention.LayerNorm",
			up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
		},
	},
	"distilbert": {
		root: "distilbert.", untyped: true,
		layerNames: layerNames{
			layer: "transformer.layer.%d.",
			query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
			attentionOut: "attention.out_lin", attentionNorm: "sa_layer_norm",
			up: "ffn.lin1", down: "ffn.lin2", outputNorm: "output_layer_norm",
		},
		renamed: map[string]string{
			"dim": "hidden_size", "n_layers": "num_hidden_layers", "n_heads": "num_attention_heads", "hidden_dim": "intermediate_size",
			"activation": "hidden_act", "dropout": "hidden_dropout_prob", "attention_dropout": "attention_probs_dropout_prob",
		},
	},
}

// Reads reports whether a model_type is of this package.
func Reads(modelType string) bool {
	_, known := families[modelType]
	return known
}

// UsesBytePairs reports whether a model_type's tokenizer is that of package bpe.
func UsesBytePairs(modelType string) bool { return families[modelType].bytePairs }

func (c Config) family() family { return families[c.ModelType] }

// A configFile is the config.json of any family.
type configFile struct {
	Config
	Padding int `json:"pad_token_id"`
}

func (c *configFile) UnmarshalJSON(data []byte) error {
	type plain configFile
	*c = configFile{Config{Epsilon: 1e-12, Activation: "gelu", Types: 2, HiddenDropout: 0.1, AttentionDropout: 0.1}, 1}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return err
	}
	if err := json.Unmarshal(data, (*plain)(c)); err != nil {
		return err
	}
	for theirs, ours := range c.family().renamed {
		if value, given := keys[theirs]; given {
			if err := json.Unmarshal([]byte(`{"`+ours+`":`+string(value)+"}"), (*plain)(c)); err != nil {
				return err
			}
		}
	}
	if c.family().untyped {
		c.Types = 1
	}
	return nil
}

func (c configFile) firstPosition() int {
	if c.family().afterPadding {
		return max(0, c.Padding+1)
	}
	return 0
}

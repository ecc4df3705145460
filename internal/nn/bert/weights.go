package bert

import (
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// The order of the first group of weights.
const (
	Positions = iota
	TokenType
	EmbeddingGain
	EmbeddingShift
)

// The order of a layer's weights. Matrices are [in, out].
const (
	Query = iota
	QueryBias
	Key
	KeyBias
	Value
	ValueBias
	AttentionOut
	AttentionOutBias
	AttentionGain
	AttentionShift
	Up
	UpBias
	Down
	DownBias
	OutputGain
	OutputShift
	LayerWeights // how many there are
)

// Shapes gives the dimensions of the weights in each group: the embeddings, and then each layer.
func (c Config) Shapes() [][][]int {
	h, inner := c.Hidden, c.Intermediate
	layer := slices.Repeat([][]int{{h}}, LayerWeights)
	for _, square := range []int{Query, Key, Value, AttentionOut} {
		layer[square] = []int{h, h}
	}
	layer[Up], layer[UpBias], layer[Down] = []int{h, inner}, []int{inner}, []int{inner, h}
	return slices.Concat([][][]int{{{c.Positions, h}, {h}, {h}, {h}}}, slices.Repeat([][][]int{layer}, c.Layers))
}

// A family is a kind of checkpoint that fills those groups. The graph and the kernels see only the groups.
type family struct {
	root  string // under which a checkpoint with a task's head keeps the encoder
	layer string // with its number

	query, key, value, attentionOut, attentionNorm, up, down, outputNorm string
}

// families are by config.json's model_type.
var families = map[string]family{
	"bert": {
		root: "bert.", layer: "encoder.layer.%d.",
		query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
		attentionOut: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
		up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
	},
}

// Reads reports whether a model_type is of this package.
func Reads(modelType string) bool {
	_, known := families[modelType]
	return known
}

func (m *Model) findWeights() error {
	const words = "embeddings.word_embeddings.weight"
	c, f, names := m.Config, weights.Finder{File: m.file}, families[m.Config.ModelType]
	root := ""
	if m.file.Has(names.root + words) {
		root = names.root
	}
	norm := func(name string) []weights.Stored {
		gain, shift := name+".weight", name+".bias"
		if m.file.Has(name + ".gamma") {
			gain, shift = name+".gamma", name+".beta"
		}
		return []weights.Stored{f.Find(gain, c.Hidden), f.Find(shift, c.Hidden)}
	}
	linear := func(name string, in, out int) []weights.Stored {
		return []weights.Stored{f.Linear(name+".weight", in, out), f.Find(name+".bias", out)}
	}
	m.Words = f.Find(root+words, c.Vocabulary, c.Hidden)
	positions := f.Find(root+"embeddings.position_embeddings.weight", c.Positions, c.Hidden)
	m.Types = f.Find(root+"embeddings.token_type_embeddings.weight", c.Types, c.Hidden)
	if f.Err != nil {
		return f.Err
	}
	m.Groups = [][]weights.Stored{append([]weights.Stored{positions, m.Types.FirstRow()}, norm(root+"embeddings.LayerNorm")...)}
	for i := range c.Layers {
		layer := root + fmt.Sprintf(names.layer, i)
		m.Groups = append(m.Groups, slices.Concat(
			linear(layer+names.query, c.Hidden, c.Hidden),
			linear(layer+names.key, c.Hidden, c.Hidden),
			linear(layer+names.value, c.Hidden, c.Hidden),
			linear(layer+names.attentionOut, c.Hidden, c.Hidden),
			norm(layer+names.attentionNorm),
			linear(layer+names.up, c.Hidden, c.Intermediate),
			linear(layer+names.down, c.Intermediate, c.Hidden),
			norm(layer+names.outputNorm),
		))
	}
	return f.Err
}

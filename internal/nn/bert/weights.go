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
	// Distances, [heads, buckets], is only MPNet's. Its layers share one table, of which each tunes its own copy.
	Distances
	LayerWeights // the most that there are
)

// Shapes gives the dimensions of the weights in each group: the embeddings, and then each layer.
func (c Config) Shapes() [][][]int {
	h, inner := c.Hidden, c.Intermediate
	layer := slices.Repeat([][]int{{h}}, Distances)
	for _, square := range []int{Query, Key, Value, AttentionOut} {
		layer[square] = []int{h, h}
	}
	layer[Up], layer[UpBias], layer[Down] = []int{h, inner}, []int{inner}, []int{inner, h}
	if c.family().distances != "" {
		layer = append(layer, []int{c.Heads, buckets})
	}
	return slices.Concat([][][]int{{{c.Positions, h}, {h}, {h}, {h}}}, slices.Repeat([][][]int{layer}, c.Layers))
}

func (m *Model) findWeights() error {
	const words = "embeddings.word_embeddings.weight"
	c, f, names := m.Config, weights.Finder{File: m.file}, m.Config.family()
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
	positions := f.Find(root+"embeddings.position_embeddings.weight", m.FirstPosition+c.Positions, c.Hidden)
	if m.Types = weights.Zeros(c.Types, c.Hidden); !names.untyped {
		m.Types = f.Find(root+"embeddings.token_type_embeddings.weight", c.Types, c.Hidden)
	}
	var distances []weights.Stored
	if names.distances != "" {
		distances = append(distances, f.Linear(root+names.distances, c.Heads, buckets))
	}
	if f.Err != nil {
		return f.Err
	}
	m.Groups = [][]weights.Stored{append([]weights.Stored{positions.From(m.FirstPosition), m.Types.FirstRow()}, norm(root+"embeddings.LayerNorm")...)}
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
			distances,
		))
	}
	return f.Err
}

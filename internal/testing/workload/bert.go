package workload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

// BERT is the size of a model with random weights, for a machine that can download none.
type BERT struct{ Layers, Hidden, Heads, Words int }

// MiniLM is the size of the default encoder.
var MiniLM = BERT{Layers: 6, Hidden: 384, Heads: 12, Words: 30522}

// Texts makes up n texts in every model's words. Like classroom turns, most are short and a few are long.
func Texts(n int) []string {
	random, texts := rand.New(rand.NewPCG(2, 2)), make([]string, n)
	for i := range texts {
		words := make([]string, 2+min(200, int(math.Exp(2.4+random.NormFloat64()))))
		for j := range words {
			words[j] = fmt.Sprint("w", 5+random.IntN(995))
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// Write makes a model's folder, which PyTorch's libraries read too.
func (b BERT) Write(folder string) error {
	const positions = 256
	vocabulary := []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
	for len(vocabulary) < b.Words {
		vocabulary = append(vocabulary, fmt.Sprint("w", len(vocabulary)))
	}
	config := fmt.Sprintf(`{"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, "type_vocab_size": 2, "max_position_embeddings": %d,
"num_hidden_layers": %d, "hidden_size": %d, "intermediate_size": %d, "num_attention_heads": %d, "vocab_size": %d}`,
		positions, b.Layers, b.Hidden, 4*b.Hidden, b.Heads, b.Words)
	weights, err := b.weights(positions)
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(folder, name), data, 0o644) }
	return errors.Join(err, os.MkdirAll(folder, 0o755),
		write("config.json", []byte(config)),
		write("tokenizer_config.json", []byte(`{"do_lower_case": true}`)),
		write("vocab.txt", []byte(strings.Join(vocabulary, "\n"))),
		write("model.safetensors", weights))
}

func (b BERT) weights(positions int) (file []byte, err error) {
	random, tensors := rand.New(rand.NewPCG(3, 3)), map[string]safetensors.TensorView{}
	add := func(name string, mean float64, dims ...int) {
		size, shape := 1, []uint64(nil)
		for _, n := range dims {
			size, shape = size*n, append(shape, uint64(n))
		}
		data := make([]byte, 0, 4*size)
		for range size {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(mean+0.04*random.NormFloat64())))
		}
		view, failed := safetensors.NewTensorView(safetensors.F32, shape, data)
		tensors[name], err = view, errors.Join(err, failed)
	}
	linear := func(name string, out, in int) {
		add(name+".weight", 0, out, in)
		add(name+".bias", 0, out)
	}
	norm := func(name string) {
		add(name+".LayerNorm.weight", 1, b.Hidden)
		add(name+".LayerNorm.bias", 0, b.Hidden)
	}
	add("embeddings.word_embeddings.weight", 0, b.Words, b.Hidden)
	add("embeddings.position_embeddings.weight", 0, positions, b.Hidden)
	add("embeddings.token_type_embeddings.weight", 0, 2, b.Hidden)
	norm("embeddings")
	for i := range b.Layers {
		layer := fmt.Sprint("encoder.layer.", i, ".")
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(layer+"attention."+name, b.Hidden, b.Hidden)
		}
		norm(layer + "attention.output")
		linear(layer+"intermediate.dense", 4*b.Hidden, b.Hidden)
		linear(layer+"output.dense", b.Hidden, 4*b.Hidden)
		norm(layer + "output")
	}
	linear("pooler.dense", b.Hidden, b.Hidden)
	if err != nil {
		return nil, err
	}
	return safetensors.Serialize(tensors, map[string]string{"format": "pt"})
}

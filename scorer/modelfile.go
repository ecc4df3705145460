package scorer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/nn/wordpiece"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Version 2 adds the kind Meaning, and each item's topic.
var modelFormat = bundle.Format{Kind: "scorer", Version: 2}

// modelFile is a model less its arrays, which are "lexicon", and for item i "i/words" and "i/group/index".
type modelFile struct {
	Settings  Settings        `json:"settings"`
	Width     int             `json:"width"`
	Words     []string        `json:"words,omitempty"` // an rnn's lexicon
	BERT      *bert.Config    `json:"bert,omitempty"`
	Tokenizer *wordpiece.Spec `json:"tokenizer,omitempty"`
	Encoder   encoderIdentity `json:"encoder,omitzero"`
	Items     []*itemModel    `json:"items"`
}

func wordsName(item int) string { return fmt.Sprintf("%d/words", item) }

// weightsName follows the file, which holds an rnn's head in the one group with its four other arrays.
func (m *Model) weightsName(item, group, index int) string {
	if m.settings.Kind == RNN {
		group, index = 0, 4*group+index
	}
	return fmt.Sprintf("%d/%d/%d", item, group, index)
}

// Save writes the model to a file, whole or not at all, to be applied on any backend. Under Meaning the file names its
// encoder, and otherwise needs nothing else. It holds no answer, but it does list the words of the training answers.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Encode) }

// Encode writes what Save stores.
func (m *Model) Encode(w io.Writer) error {
	file := modelFile{Settings: m.settings, Encoder: m.encoder, Items: m.items}
	if m.Kind() == Meaning {
		if info, err := os.Stat(file.Settings.Encoder); err == nil && info.IsDir() && m.encoder.Dim > 0 { // or it would be found from this folder only
			if file.Settings.Encoder, err = filepath.Abs(file.Settings.Encoder); err != nil {
				return err
			}
		}
		return modelFormat.Write(w, file, bundle.Arrays{})
	}
	file.Width = m.lexicon.Width
	for _, source := range []*string{&file.Settings.Encoder, &file.Settings.Vectors} {
		if filepath.IsAbs(*source) { // a model is passed around, and a path can name its maker
			*source = filepath.Base(*source)
		}
	}
	if body, is := m.body.(trainable.Transformer); is {
		spec := m.lexicon.Pieces.Spec()
		file.BERT, file.Tokenizer = &body.Config, &spec
	} else {
		file.Words = m.lexicon.Names
	}
	arrays := map[string][]float32{"lexicon": m.lexicon.Table}
	for i, it := range m.items {
		arrays[wordsName(i)] = it.words.Data
		for g, group := range it.weights {
			for k, array := range group {
				arrays[m.weightsName(i, g, k)] = array.Data
			}
		}
	}
	return modelFormat.Write(w, file, bundle.Arrays{Float32: arrays})
}

// Load reads a model's file, to be run on d.
func Load(path string, d *device.Device) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, setting.Errorf("%s: %w; give a file that %v wrote", path, errors.Unwrap(err), setting.SaveScorer)
	}
	return Decode(path, data, d)
}

// Decode is Load for a file's content. The name is for errors.
func Decode(name string, data []byte, d *device.Device) (*Model, error) {
	var file modelFile
	arrays, _, err := modelFormat.Read(data, &file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m := &Model{settings: file.Settings, items: file.Items, encoder: file.Encoder}
	if err = m.validateItems(); err == nil && m.Kind() != Meaning {
		if m.base, err = file.base(arrays.Float32["lexicon"]); err == nil {
			err = m.attach(arrays.Float32)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, modelFormat.Damaged(err))
	}
	if d, err = device.OrFastest(d); err != nil {
		return nil, err
	}
	m.run, m.reading = graphs.NewRunner(d), Options{Settings: m.settings, Device: d}
	return m, nil
}

func (f modelFile) base(table []float32) (b base, err error) {
	var pieces *wordpiece.Tokenizer
	switch {
	case f.Settings.Kind == RNN && f.Settings.Units > 0:
		b.body = trainable.GRU{Inputs: f.Width, Units: f.Settings.Units}
	case f.Settings.Kind == Transformer && f.BERT != nil && f.Tokenizer != nil && f.BERT.Hidden == f.Width:
		if err := f.BERT.Validate(); err != nil {
			return b, err
		}
		if pieces, err = wordpiece.New(*f.Tokenizer); err != nil {
			return b, err
		}
		b.body, f.Words = trainable.Transformer{Config: *f.BERT}, f.Tokenizer.Vocabulary
	default:
		return b, errors.New("it describes no network")
	}
	if !holds(table, len(f.Words), f.Width) {
		return b, errors.New("its word vectors have the wrong size")
	}
	b.lexicon = tokens.NewLexicon(f.Width, f.Words, table, pieces)
	return b, nil
}

func (m *Model) validateItems() error {
	if len(m.items) == 0 || slices.Contains(m.items, nil) {
		return errors.New("it has no items")
	}
	for _, it := range m.items {
		whole := it.Scale.validate() == nil && it.Scale.Min < it.Scale.Max && (it.Baselines.TFIDF.Valid() || it.SumOfIdeas && it.Baselines.TFIDF == nil)
		if m.Kind() == Meaning {
			whole = whole && it.Topic != nil && len(it.Topic.Centre) == m.encoder.Dim && it.Meaning.validate(it.Item, m.encoder.Dim) == nil
		} else {
			whole = whole && it.Ideas == nil && !it.SumOfIdeas && (it.Topic == nil || it.Topic.Centre == nil)
		}
		if !whole {
			return fmt.Errorf("%s is incomplete", itemLabel(it.Name))
		}
	}
	return nil
}

func (m *Model) attach(arrays map[string][]float32) error {
	for i, it := range m.items {
		whole := true
		take := func(name string, dims ...int) trainable.Array {
			whole = whole && holds(arrays[name], dims...)
			return trainable.Array{Dims: dims, Data: arrays[name]}
		}
		it.words = take(wordsName(i), len(it.Tokens), m.body.Width())
		for g, group := range m.base.network().Shapes() {
			it.weights = append(it.weights, nil)
			for k, dims := range group {
				it.weights[g] = append(it.weights[g], take(m.weightsName(i, g, k), dims...))
			}
		}
		if !whole {
			return fmt.Errorf("%s is incomplete", itemLabel(it.Name))
		}
	}
	return nil
}

// holds reports whether data is a non-empty array of these dimensions.
func holds(data []float32, dims ...int) bool {
	size := len(data)
	for _, dim := range dims {
		if dim < 1 || size%dim != 0 {
			return false
		}
		size /= dim
	}
	return size == 1
}

// Package scorer predicts rubric scores from short written answers and shows which words each
// prediction rests on, after Riordan, Bichler, Bradford and Linn.
//
// [Read] or [ReadFiles] gives the answers. [CrossValidate] says how well a kind of model agrees with
// the human scores, and [Fit] makes a [Model] that scores and explains new answers.
// Every item (question) gets a model of its own. With a [Rubric], it also says which ideas an answer holds, and where.
// docs/method.md describes the method.
package scorer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// Kind is a kind of model.
type Kind string

const (
	// Meaning is a regression on the frozen vectors of an answer's clauses, its wording and its length. It alone learns ideas.
	Meaning Kind = "meaning"
	// RNN is a GRU with max pooling over word vectors.
	RNN Kind = "rnn"
	// Transformer is BERT, fine-tuned in every layer.
	Transformer Kind = "transformer"
)

// DefaultEncoder is the transformer that is fine-tuned unless another is named.
const DefaultEncoder = "google-bert/bert-base-uncased"

// Settings decide what training computes. A zero field takes the published value.
type Settings struct {
	// Kind, if empty, is RNN where a setting of the published networks is given, and otherwise Meaning.
	Kind Kind `json:"kind"`
	// Encoder is a folder, or a name on the Hugging Face hub: the transformer's BERT, or the sentence encoder of Meaning.
	// That is by default encoder.Default, or encoder.Multilingual if the answers are not in English.
	Encoder string `json:"encoder,omitempty"`
	// Vectors is the RNN's GloVe: a text or zip file, or "stanfordnlp/glove". Empty means random vectors.
	Vectors string `json:"vectors,omitempty"`
	Units   int    `json:"units,omitempty"` // of the GRU

	Folds     int       `json:"folds"`
	Epochs    int       `json:"epochs"` // the most that tuning tries
	BatchSize int       `json:"batch_size"`
	Rates     []float64 `json:"rates"` // the learning rates that tuning tries
	// NoTuning trains for exactly Epochs, at the one rate given or else the middle default.
	NoTuning bool   `json:"no_tuning"`
	Seed     uint64 `json:"seed"`

	// Scale is the rubric's. If Min equals Max, each item's range is that of its scores.
	Scale Scale `json:"scale"`
}

// Options configure Fit and CrossValidate. All may be left zero.
type Options struct {
	Settings
	// Rubric has the ideas to learn. An item with ideas and no scores is scored by their sum, and needs no labels either.
	Rubric Rubric
	Device *device.Device
	// Opened, if it is not nil, stands for Settings.Encoder under Meaning, and is left open. See OpenEncoder.
	Opened *encoder.Encoder
	// Checkpoint is a folder that keeps each finished fold, so that an interrupted call can go on
	// with the same result.
	Checkpoint string
	// Kept is given each of this call's files in Checkpoint, for the caller to remove once the result is safe.
	Kept func(path string)
	// Method is how CrossValidate explains each answer.
	Method Method

	// Estimate is called before training with the most time it should take, found by timing a few steps.
	Estimate func(time.Duration)
	Progress func(stage string, done, total int)
	Warn     func(warning error)
}

// Validate reports settings that are impossible or contradict each other.
func (s Settings) Validate() error {
	_, err := s.complete()
	return err
}

// ChosenKind is Kind, or what an empty one stands for.
func (s Settings) ChosenKind() Kind {
	if s.Kind == "" && s.forNetwork() {
		return RNN
	}
	return cmp.Or(s.Kind, Meaning)
}

func (s Settings) forNetwork() bool {
	return s.Vectors != "" || s.Units != 0 || s.Epochs != 0 || s.BatchSize != 0 || len(s.Rates) > 0 || s.NoTuning
}

// complete fills in the defaults.
func (s Settings) complete() (Settings, error) {
	s.Kind, s.Folds, s.Scale.Step = s.ChosenKind(), cmp.Or(s.Folds, 10), cmp.Or(s.Scale.Step, 1)
	var rates []float64
	switch s.Kind {
	case Meaning:
		switch {
		case s.forNetwork():
			return s, setting.Errorf("%v, %v, %v, %v, %v and %v are for %v rnn or transformer; leave them out",
				setting.Vectors, setting.Units, setting.Epochs, setting.BatchSize, setting.Rates, setting.NoTuning, setting.Kind)
		case s.Folds < 2:
			return s, setting.Errorf("%v must be at least 2", setting.Folds)
		}
		return s, s.Scale.validate()
	case RNN:
		s.Units, s.Epochs, s.BatchSize, rates = cmp.Or(s.Units, 250), cmp.Or(s.Epochs, 50), cmp.Or(s.BatchSize, 32), []float64{1e-3}
	case Transformer:
		s.Encoder = cmp.Or(s.Encoder, DefaultEncoder)
		s.Epochs, s.BatchSize, rates = cmp.Or(s.Epochs, 20), cmp.Or(s.BatchSize, 16), []float64{2e-5, 3e-5, 5e-5}
	default:
		return s, fmt.Errorf("the kind %q is unknown; choose meaning, rnn or transformer", s.Kind)
	}
	if len(s.Rates) == 0 {
		if s.Rates = rates; s.NoTuning {
			s.Rates = rates[len(rates)/2:][:1]
		}
	}
	switch {
	case s.Kind == RNN && s.Encoder != "":
		return s, setting.Errorf("%v is for %v transformer or meaning; an rnn takes %v", setting.Encoder, setting.Kind, setting.Vectors)
	case s.Kind == Transformer && (s.Vectors != "" || s.Units != 0):
		return s, setting.Errorf("%v and %v are for %v rnn; a transformer takes %v", setting.Vectors, setting.Units, setting.Kind, setting.Encoder)
	case s.Folds < 2 || s.Folds < 3 && !s.NoTuning:
		return s, setting.Errorf("%v must be at least 3 (to train, validate and test), or 2 with %v", setting.Folds, setting.NoTuning)
	case s.Epochs < 1 || s.BatchSize < 1:
		return s, setting.Errorf("%v and %v must be at least 1", setting.Epochs, setting.BatchSize)
	case s.Units < 0 || s.Units > 4096:
		return s, setting.Errorf("%v must be from 1 to 4096", setting.Units)
	case slices.ContainsFunc(s.Rates, func(rate float64) bool { return !(rate > 0) || math.IsInf(rate, 0) }):
		return s, setting.Errorf("%v must be above 0", setting.Rates)
	case s.NoTuning && len(s.Rates) > 1:
		return s, setting.Errorf("%v takes one %v", setting.NoTuning, setting.Rates)
	}
	return s, s.Scale.validate()
}

func (o Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(setting.Errorf(format, args...))
	}
}

func (o Options) progress(stage string, done, total int) {
	if o.Progress != nil {
		o.Progress(stage, done, total)
	}
}

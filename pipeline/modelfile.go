package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/words/copies"
	"github.com/mechtrace/mechtrace/transcript"
)

// modelFormat's version rises whenever an older program would misread a new file. testdata has a file of each.
var modelFormat = bundle.Format{Kind: "model", Version: 3}

// modelContent is a model as its file holds it.
type modelContent struct {
	Chosen      Settings             `json:"settings,omitzero"`
	Summary     Info                 `json:"trained_on,omitzero"`
	Classes     *transcript.Codebook `json:"codebook,omitempty"`
	Fingerprint string               `json:"encoder_fingerprint,omitempty"`
	InInt8      bool                 `json:"embedded_in_int8,omitempty"`
	Reduction   *encoder.Reduction   `json:"reduction,omitempty"`
	Evidence    *judge.Model         `json:"classifier,omitempty"`
	Tuned       *finetune.Model      `json:"tuned,omitempty"`
	Params      *engine.Params       `json:"parameters,omitempty"`
	TextDigests []string             `json:"text_digests,omitempty"`
	Signatures  []copies.Signature   `json:"signatures,omitempty"`
	FromExample bool                 `json:"from_example,omitempty"`
	FromStarter bool                 `json:"from_starter,omitempty"`
}

const tunedPrefix = "tuned/"

// arrays names the fields that are stored as binary.
func (c *modelContent) arrays() map[string]*[]float32 {
	fields := map[string]*[]float32{}
	if r := c.Reduction; r != nil {
		fields["reduction/weights"], fields["reduction/mean"], fields["reduction/components"] = &r.Weights, &r.Mean, &r.Components
	}
	if c.Evidence != nil {
		for name, field := range c.Evidence.Arrays() {
			fields["classifier/"+name] = field
		}
	}
	return fields
}

// split returns a copy without its arrays, and the arrays.
func (c modelContent) split() (modelContent, bundle.Arrays) {
	if c.Reduction = copyOf(c.Reduction); c.Evidence != nil {
		c.Evidence = c.Evidence.Copy()
	}
	arrays := bundle.Arrays{Float32: map[string][]float32{}}
	for name, field := range c.arrays() {
		if len(*field) > 0 {
			arrays.Float32[name], *field = *field, nil
		}
	}
	if c.Tuned != nil {
		for name, weights := range c.Tuned.Weights {
			arrays.Float32[tunedPrefix+name] = weights
		}
	}
	return c, arrays
}

func (c *modelContent) join(arrays bundle.Arrays) {
	for name, field := range c.arrays() {
		*field = arrays.Float32[name]
	}
	if c.Tuned != nil {
		c.Tuned.Weights = map[string][]float32{}
		for name, weights := range arrays.Float32 {
			if name, ok := strings.CutPrefix(name, tunedPrefix); ok {
				c.Tuned.Weights[name] = weights
			}
		}
	}
}

// listCodes gives a classifier of version 1 the codes of its one ladder.
func (c *modelContent) listCodes() {
	if c.Evidence != nil && c.Evidence.Version == 1 && c.Classes != nil {
		c.Evidence.Codes = judge.CodesOf(c.Classes)
	}
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (c *modelContent) validate() error {
	if c.Params == nil || c.Classes == nil {
		return errors.New("it has no parameters or no codebook")
	}
	if (c.Reduction != nil) != (c.Chosen.Encoder != "") || (c.Evidence != nil) != c.Chosen.judgeKind().learned ||
		c.Params.SoftFeedback && !c.Chosen.soft() || !c.Params.SoftFeedback && c.Chosen.Feedback == FeedbackGiven {
		return errors.New("its parts do not match its settings")
	}
	checks := []func() error{c.Chosen.Validate, c.Params.Validate, c.Classes.Validate}
	if c.Reduction != nil {
		checks = append(checks, c.Reduction.Validate)
	}
	if c.Evidence != nil {
		checks = append(checks, c.Evidence.Validate)
	}
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	dim, classes := c.Params.Dim, c.Params.Classes
	if len(c.Classes.Classes()) != classes || c.Reduction != nil && c.Reduction.Dim != dim ||
		c.Evidence != nil && (c.Evidence.Dim() != dim || c.Evidence.Classes() != classes) {
		return errors.New("its parts differ in size")
	}
	same := func(a, b judge.Code) bool { a.Regression = nil; return a == b }
	if c.Evidence != nil && !slices.EqualFunc(c.Evidence.Codes, judge.CodesOf(c.Classes), same) {
		return errors.New("its codes are not its codebook's")
	}
	return c.validateTuned()
}

func (c *modelContent) validateTuned() error {
	if joined := c.Evidence != nil && c.Evidence.Tuned != nil; joined != c.Chosen.FineTune || joined != (c.Tuned != nil) || joined && c.Reduction == nil {
		return errors.New("its tuned network does not match its settings")
	}
	if c.Tuned == nil {
		return nil
	}
	if c.Tuned.Targets != c.Evidence.Targets() {
		return errors.New("its tuned network is for other codes")
	}
	return c.Tuned.Validate()
}

// MarshalBinary returns the model's file.
func (m *Model) MarshalBinary() ([]byte, error) {
	var buffer bytes.Buffer
	content, arrays := m.content.split()
	err := modelFormat.Write(&buffer, content, arrays)
	return buffer.Bytes(), err
}

// Save writes the model's file, whole or not at all.
func (m *Model) Save(path string) error {
	data, err := m.MarshalBinary()
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, data)
}

// ParseModel reads a model file of this release or any earlier one.
func ParseModel(data []byte) (*Model, error) {
	m := new(Model)
	arrays, _, err := modelFormat.Read(data, &m.content)
	if err != nil {
		return nil, err
	}
	m.content.join(arrays)
	m.content.listCodes()
	if err := m.content.validate(); err != nil {
		return nil, modelFormat.Damaged(err)
	}
	return m, nil
}

// LoadModel reads the model file at path.
func LoadModel(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; make a model with `mechtrace train`", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	m, err := ParseModel(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

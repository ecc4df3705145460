package pipeline

import (
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/transcript"
)

// Model is a trained model: all that is needed to apply it, but for a pretrained encoder, which it names and
// fingerprints. It holds no transcript's text and no speakers, loads on every backend, and never changes.
type Model struct{ content modelContent }

// Info says what a model was trained on.
type Info struct {
	Conversations int `json:"conversations"`
	Turns         int `json:"turns"`
	Labelled      int `json:"labelled"`
	KeptRound     int `json:"kept_round"`
}

// Info says what the model was trained on.
func (m *Model) Info() Info { return m.content.Summary }

// Settings returns those that the model was trained with. Encoder is empty if the vectors were given.
func (m *Model) Settings() Settings { return m.content.Chosen }

// EncoderPrecision is "int8" or "f32": that in which the model is applied, unless the device names one or lacks int8.
func (m *Model) EncoderPrecision() string {
	if m.content.InInt8 {
		return device.Int8
	}
	return device.F32
}

// KeepRows reports whether consecutive rows of one speaker must be read as separate turns for this model.
func (m *Model) KeepRows() bool { return m.content.Params.KeepRows }

// Codebook returns a copy of the model's codebook.
func (m *Model) Codebook() *transcript.Codebook { return m.content.Classes.Clone() }

// KnowsRoles reports whether the model takes teachers' turns as context alone. The published model does not,
// nor one of human feedback or none, nor one from a file of version 1.
func (m *Model) KnowsRoles() bool {
	return m.content.Params.SoftFeedback || m.content.Evidence != nil && m.content.Evidence.KnowsRoles()
}

// Parameters returns a copy of the switching model's, which package engine can apply.
func (m *Model) Parameters() *engine.Params {
	p := *m.content.Params
	p.Soft, p.Silence, p.Strengths = copyOf(p.Soft), slices.Clone(p.Silence), slices.Clone(p.Strengths)
	for _, g := range []*engine.Gaussian{&p.T0, &p.T1} {
		g.Mu, g.A, g.Q = slices.Clone(g.Mu), slices.Clone(g.A), slices.Clone(g.Q)
	}
	return &p
}

// ReadsPhenomenon reports whether saying what is being explained makes a difference to the model.
func (m *Model) ReadsPhenomenon() bool {
	return m.content.Reduction != nil && m.content.Evidence != nil && m.content.Evidence.ReadsPhenomenon()
}

// FromStarter reports whether the model began as a starter, which its labels then revised.
func (m *Model) FromStarter() bool { return m.content.FromStarter }

func labelledDigests(outlines []outline) []string {
	var digests []string
	for _, o := range outlines {
		if o.Coded {
			digests = append(digests, o.Text)
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

package main

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/internal/evidence"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/transcript"
)

// fold goes below package pipeline, which offers no way to take one part of the default away.
type fold struct {
	training, heldOut []transcript.Conversation
	classes           int
	// inputs, and the default's predictions, cover the training conversations and then the held-out ones.
	inputs      []evidence.Conversation
	predictions []evidence.Prediction
}

func (f *fold) encode(ctx context.Context, e *encoder.Encoder) error {
	var texts []string
	trainingTurns := 0
	for i, c := range slices.Concat(f.training, f.heldOut) {
		var input evidence.Conversation
		for _, turn := range c.Turns {
			input.Texts = append(input.Texts, turn.Text)
		}
		input.Speakers, input.Labels = speakersAndLabels(c)
		f.inputs, texts = append(f.inputs, input), append(texts, input.Texts...)
		if i < len(f.training) {
			trainingTurns = len(texts)
		}
	}
	reduction, err := e.FitReduction(ctx, texts[:trainingTurns], dimensions)
	if err != nil {
		return err
	}
	vectors, _, err := e.Encode(ctx, reduction, texts)
	if err != nil {
		return err
	}
	for i, input := range f.inputs {
		size := len(input.Texts) * dimensions
		f.inputs[i].Vectors, vectors = vectors[:size], vectors[size:]
	}
	return nil
}

func (f *fold) tryEvidence(ctx context.Context, b *benchmark, trials []trial) error {
	for number, choice := range evidenceChoices {
		inputs := slices.Clone(f.inputs)
		for i := range inputs {
			choice.hide(&inputs[i])
		}
		fitted, err := evidence.Fit(ctx, b.device, inputs[:len(f.training)], f.classes, evidence.Options{})
		if err != nil {
			return err
		}
		predictions := fitted.Predictions
		for i, c := range f.heldOut {
			p, err := fitted.Model.Predict(inputs[len(f.training)+i])
			if err != nil {
				return err
			}
			predictions = append(predictions, p)
			measured := forMetrics(c, metrics.Signal{Name: choice.name, Values: p.Evidence})
			measured.Predicted, measured.Evidence = p.Class, p.Evidence
			if err := trials[number].Add(measured); err != nil {
				return err
			}
		}
		if number == 0 {
			f.predictions = predictions
		}
	}
	return nil
}

func (f *fold) tryStates(ctx context.Context, trials []trial) error {
	e := cpu.New()
	defer e.Close()
	var inputs []engine.Conversation
	for i, c := range slices.Concat(f.training, f.heldOut) {
		input := engine.Conversation{Members: len(c.Speakers), Vectors: f.inputs[i].Vectors}
		for t, turn := range c.Turns {
			input.Speakers, input.Labels = append(input.Speakers, int32(turn.Speaker)), append(input.Labels, int8(turn.Label))
			input.Feedback = append(input.Feedback, int8(f.predictions[i].Class[t]))
		}
		inputs = append(inputs, input)
	}
	for number, choice := range stateChoices {
		choice.options.Rounds = engine.DefaultRounds
		fitted, err := engine.Fit(ctx, e, engine.InMemory(inputs[:len(f.training)]), engine.Structure{Dim: dimensions, Classes: f.classes}, choice.options)
		if err != nil {
			return err
		}
		posteriors, err := engine.Apply(ctx, e, fitted.Params, inputs[len(f.training):])
		if err != nil {
			return err
		}
		for i, c := range f.heldOut {
			if err := trials[number].addStates(c, f.predictions[len(f.training)+i], posteriors[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) addStates(c transcript.Conversation, p evidence.Prediction, q engine.Posterior) error {
	group, both := make([]float64, len(c.Turns)), make([]float64, len(c.Turns))
	for i, turn := range c.Turns {
		group[i] = q.Group[min(i+1, len(group)-1)]
		both[i] = (group[i] + p.Evidence[i]) / 2
		t.talking, t.labels = append(t.talking, q.Reasoning[i*len(c.Speakers)+turn.Speaker]), append(t.labels, float64(turn.Label))
	}
	measured := forMetrics(c,
		metrics.Signal{Name: "the network alone", Values: p.Network.Evidence},
		metrics.Signal{Name: "the default's group state", Values: group},
		metrics.Signal{Name: "the mean of the default and its group state", Values: both})
	measured.Reasoning, measured.Group = q.Reasoning, q.Group
	return t.Add(measured)
}

func forMetrics(c transcript.Conversation, signals ...metrics.Signal) metrics.Conversation {
	speakers, labels := speakersAndLabels(c)
	return metrics.Conversation{Name: c.Name, Members: c.Speakers, Speakers: speakers, Labels: labels, Signals: signals}
}

func speakersAndLabels(c transcript.Conversation) (speakers, labels []int) {
	for _, turn := range c.Turns {
		speakers, labels = append(speakers, turn.Speaker), append(labels, turn.Label)
	}
	return speakers, labels
}

package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// fold goes below package pipeline, which offers no way to take one part of the default away.
type fold struct {
	training, heldOut []transcript.Conversation
	read              transcript.Options
	// inputs, and the default's predictions, cover the training conversations and then the held-out ones.
	inputs      []judge.Conversation
	predictions []judge.Prediction
}

func (f *fold) encode(ctx context.Context, e *encoder.Encoder) error {
	var texts []string
	trainingTurns := 0
	for i, c := range slices.Concat(f.training, f.heldOut) {
		input := judge.From(&c, nil)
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
		fitted, err := judge.Fit(ctx, b.device, inputs[:len(f.training)], len(f.read.Codebook.Classes()), judge.Options{})
		if err != nil {
			return err
		}
		predictions, err := fitted.Predictions()
		if err != nil {
			return err
		}
		for i, c := range f.heldOut {
			p, err := fitted.Model.Predict(&inputs[len(f.training)+i])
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

// tryStates gives each switching model the default's probabilities.
func (f *fold) tryStates(ctx context.Context, b *benchmark, trials []trial) error {
	predictions := map[string]judge.Prediction{}
	for i, c := range slices.Concat(f.training, f.heldOut) {
		predictions[c.Name] = f.predictions[i]
	}
	training := pipeline.Data{Read: f.read, Conversations: f.training, Feedback: func(c transcript.Conversation) ([]float64, error) {
		return predictions[c.Name].Feedback.Evidence, nil
	}}
	heldOut := training
	heldOut.Conversations = f.heldOut
	for number, choice := range stateChoices {
		options, trial := pipeline.DefaultTrainOptions(), &trials[number]
		options.Feedback, options.FeedbackStrength, options.Stickiness = pipeline.FeedbackGiven, choice.strength, choice.stickiness
		model, _, err := pipeline.Train(ctx, b.device, training, options)
		if err != nil {
			return err
		}
		smoothed := func(r *pipeline.Result) error {
			measured := forMetrics(r.Conversation,
				metrics.Signal{Name: "without surroundings", Values: predictions[r.Conversation.Name].Feedback.Evidence},
				metrics.Signal{Name: "the network alone", Values: predictions[r.Conversation.Name].Network.Evidence},
				metrics.Signal{Name: "the default's group state", Values: r.Group})
			measured.Group = r.Group
			return trial.Add(measured)
		}
		err = cmp.Or(b.analyze(ctx, model, heldOut, pipeline.AnalyzeOptions{}, smoothed), b.analyze(ctx, model, heldOut, pipeline.AnalyzeOptions{Causal: true}, trial.add))
		if err != nil {
			return err
		}
	}
	return nil
}

func forMetrics(c transcript.Conversation, signals ...metrics.Signal) metrics.Conversation {
	measured := metrics.Conversation{Name: c.Name, Members: c.Speakers, Signals: signals}
	for t, turn := range c.Turns {
		measured.Speakers, measured.Labels = append(measured.Speakers, turn.Speaker), append(measured.Labels, turn.Label())
		measured.Teachers = append(measured.Teachers, c.RoleAt(t) != transcript.Student)
	}
	return measured
}

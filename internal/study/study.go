// Package study trains several models to evaluate a way of training: by cross-validation, or by
// the ablations of the published study. It holds the transcripts in memory.
package study

import (
	"context"
	"fmt"
	"sync"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Study says how each of its models is trained and applied.
type Study struct {
	Device *device.Device
	// Train's Checkpoint and Peers are for a single run, and are not used.
	Train   pipeline.TrainOptions
	Analyze pipeline.AnalyzeOptions
	// Stage, if set, is told the name of each model before it is trained.
	Stage func(name string)

	warned sync.Map
}

// load reads data once, for all of the study's models.
func (s *Study) load(ctx context.Context, data pipeline.Data) (pipeline.Data, error) {
	if data.Read.Codebook == nil {
		data.Read.Codebook = transcript.Russ()
	}
	if data.Read.Warn == nil {
		data.Read.Warn = s.Train.Warn
	}
	conversations, err := data.Load(ctx)
	return pipeline.Data{Read: data.Read, Conversations: conversations, Feedback: data.Feedback, Phenomenon: data.Phenomenon}, err
}

// trial is one model of a study, measured on conversations that it did not train on.
type trial struct {
	model    *pipeline.Model
	training *pipeline.TrainReport
	heldOut  *tables.Metrics
}

// try trains a model and measures it on test. also, if set, sees each result too.
func (s *Study) try(ctx context.Context, name string, settings pipeline.Settings, train, test pipeline.Data,
	also func(*pipeline.Model, *pipeline.Result) error,
) (t trial, err error) {
	if s.Stage != nil {
		s.Stage(name)
	}
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	training, analysis := pipeline.TrainOptions{Settings: settings, Runtime: s.Train.Runtime}, s.Analyze
	training.Warn, analysis.Warn = s.warnOnce(name), s.warnOnce(name)
	if t.model, t.training, err = pipeline.Train(ctx, s.Device, train, training); err != nil {
		return t, err
	}
	analyzer, err := pipeline.NewAnalyzer(ctx, s.Device, t.model, analysis)
	if err != nil {
		return t, err
	}
	defer analyzer.Close()
	t.heldOut = tables.NewMetrics(t.model)
	err = analyzer.Each(ctx, test, func(r *pipeline.Result) error {
		if err := t.heldOut.Add(r); err != nil || also == nil {
			return err
		}
		return also(t.model, r)
	})
	t.heldOut.WarnOfSeen(setting.Texts(analysis.Warn))
	return t, err
}

// warnOnce passes on a warning the first time that any of the study's models gives it.
func (s *Study) warnOnce(name string) func(error) {
	return func(message error) {
		if _, repeated := s.warned.LoadOrStore(message.Error(), true); !repeated && s.Train.Warn != nil {
			s.Train.Warn(fmt.Errorf("%s: %w", name, message))
		}
	}
}

// countLabels returns how many of the turns are labelled, and how many have evidence.
func countLabels(conversations ...transcript.Conversation) (turns, labelled, evidence int) {
	for _, c := range conversations {
		turns += len(c.Turns)
		for _, turn := range c.Turns {
			if turn.Label() != transcript.Unlabelled {
				labelled++
				evidence += min(turn.Label(), 1)
			}
		}
	}
	return turns, labelled, evidence
}

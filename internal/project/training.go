package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// recallTraining reports, as a job that failed, one that was running when serve last stopped.
func (p *Project) recallTraining() error {
	var interrupted bool
	if err := p.store.Setting(trainingSetting, &interrupted); err != nil || !interrupted {
		return err
	}
	p.trainer.job = &Job{State: Failed, Warnings: []string{}, Error: "the training stopped when serve did, and made no model; start it again"}
	return p.store.SetSetting(trainingSetting, false)
}

// Training has the latest job, if there has been one, and says whether the labels are enough for another.
type Training struct {
	Job    *Job      `json:"job"`
	Labels Readiness `json:"labels"`
}

// Training says how training stands. With a coder it counts only their labels, since the team's counts move when coders differ.
func (p *Project) Training(coder *string) (Training, error) {
	m := p.active.Load()
	labels, err := p.readiness(m, nil)
	if coder != nil && err == nil {
		team := labels
		name, nameErr := p.coderAsKnown(*coder)
		if nameErr != nil {
			return Training{}, nameErr
		}
		labels, err = p.readiness(m, &name)
		labels.Ready, labels.FromStarter, labels.FromExamples, labels.Advice = team.Ready, team.FromStarter, team.FromExamples, ""
	}
	return Training{p.trainer.latest(), labels}, err
}

// CancelTraining stops the job, if one is running, and waits for it.
func (p *Project) CancelTraining() { p.trainer.stop() }

// StartTraining retrains in the background. With useHeldOut it learns from the held-out labels too.
func (p *Project) StartTraining(useHeldOut bool) (Training, error) {
	p.trainer.starting.Lock()
	defer p.trainer.starting.Unlock()
	if j := p.trainer.latest(); j != nil && j.State == Running {
		return Training{}, Conflict.Errorf("a training is already running; wait for it, or cancel it")
	}
	m := p.active.Load()
	labels, err := p.readiness(m, nil)
	if err != nil {
		return Training{}, err
	}
	if !labels.Ready {
		return Training{}, unusable(errors.New(labels.Advice))
	}
	if err := p.store.SetSetting(trainingSetting, true); err != nil {
		return Training{}, err
	}
	began := time.Now()
	p.trainer.start(func(ctx context.Context) (model int64, err error) {
		defer func() {
			if value := recover(); value != nil {
				err = Crashed(p.config.Log, value)
			}
			if !p.closing.Load() {
				err = cmp.Or(err, p.store.SetSetting(trainingSetting, false))
			}
		}()
		return p.retrain(ctx, m.scheme, p.trainOptions(m), useHeldOut)
	}, func(state string) {
		if p.config.Trained != nil {
			p.config.Trained(state)
		}
		p.config.Log.Info("training", "state", state, "seconds", time.Since(began).Seconds())
	})
	return Training{p.trainer.latest(), labels}, nil
}

// trainOptions are those for a model like the old one.
func (p *Project) trainOptions(old *runner) pipeline.TrainOptions {
	options := pipeline.DefaultTrainOptions()
	if settings := old.model.Settings(); settings.Feedback == pipeline.FeedbackClassifier {
		options.Settings = settings
	} else { // Only a classifier can take what was learned to unlabelled turns.
		options.Encoder = settings.Encoder
	}
	options.Encoder = cmp.Or(p.encoders[options.Encoder], options.Encoder)
	options.CacheDir = p.store.VectorDir()
	return options
}

// retrain trains a model on the workspace's labels, and stores it without putting it in use.
func (p *Project) retrain(ctx context.Context, labels scheme, options pipeline.TrainOptions, useHeldOut bool) (int64, error) {
	syllabus, err := p.trainingData(labels, useHeldOut)
	if err != nil {
		return 0, err
	}
	options.Warn = func(message error) {
		p.trainer.update(func(j *Job) { j.Warnings = append(j.Warnings, setting.ForCommand(message)) })
	}
	options.Progress = func(stage string, done, total int) {
		p.trainer.update(func(j *Job) { j.Stage, j.Done, j.Total = stage, done, total })
	}
	data := pipeline.Data{Conversations: syllabus.conversations, Read: transcript.Options{Codebook: labels.Codebook, KeepRows: labels.KeepRows}}
	model, _, err := pipeline.Train(ctx, p.config.Device, data, options)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return 0, err
	}
	details := workspace.Details{HeldOut: !useHeldOut, Saw: syllabus.saw, Taught: syllabus.taught, About: fmt.Sprintf("It learned from %d of your labels", syllabus.own)}
	if syllabus.teachers > 0 {
		details.About += fmt.Sprintf(" (%d of students' turns and %d of teachers')", syllabus.own-syllabus.teachers, syllabus.teachers)
	}
	if useHeldOut {
		details.About += ", the held-out ones included"
	}
	name := fmt.Sprintf("Trained on %d labels", syllabus.own)
	switch {
	case syllabus.own == 0:
		name, details.About = "First guess from the examples", "It learned from the codebook's examples, and from no label"
	case model.FromStarter():
		details.About += ", building on the starter"
	case pipeline.CanStartFromExamples(labels.Codebook):
		details.About += ", and from the codebook's examples"
	}
	details.About += "."
	return p.saveModel(name, model, details)
}

// A syllabus is what a training learns from.
type syllabus struct {
	conversations []transcript.Conversation
	own           int           // labelled turns that are the user's
	teachers      int           // of those, the ones that are not students'
	saw           []int64       // conversations whose held-out labels are among them
	taught        map[int64]int // as in workspace.Details
}

func (p *Project) trainingData(labels scheme, useHeldOut bool) (data syllabus, err error) {
	drawn, err := p.drawn()
	if err != nil {
		return data, err
	}
	taken := map[int64]bool{}
	data.taught = map[int64]int{}
	err = p.eachLabelled(labels.Codebook, func(e workspace.Entry, c *workspace.Record) error {
		if isExample(e) {
			return nil
		}
		for t, turn := range c.Turns {
			switch {
			case turn.Annotations == nil:
			case !useHeldOut && c.Marks[t].HeldOut || drawn.has(workspace.Key{Conversation: c.ID, Turn: t}):
				c.Turns[t].Annotations = nil
			default:
				if turn.Label() != transcript.Unlabelled && c.RoleAt(t) == transcript.Student {
					data.own++
				} else if isTeachersLabel(labels.Codebook, &c.Conversation, t) {
					data.own, data.teachers = data.own+1, data.teachers+1
				}
				first := cmp.Or(data.taught[c.ID], math.MaxInt32)
				if data.taught[c.ID] = first; c.RoleAt(t) == transcript.Student {
					data.taught[c.ID] = min(first, c.Marks[t].Drawn)
				}
			}
		}
		if useHeldOut {
			data.saw = append(data.saw, c.ID)
		}
		labels.Codebook.Settle(&c.Conversation)
		taken[e.ID], data.conversations = true, append(data.conversations, c.Conversation)
		return nil
	})
	if err == nil && pipeline.CanStartFromExamples(labels.Codebook) {
		err = p.addUnlabelled(&data, labels.Codebook, taken)
	}
	return data, err
}

// addUnlabelled gives a model that may have no label to go by enough of the study's talk to learn how that varies.
func (p *Project) addUnlabelled(data *syllabus, book *transcript.Codebook, taken map[int64]bool) error {
	const enoughTurns = 5000
	entries, err := p.store.List()
	turns := 0
	for _, e := range studied(entries) {
		if turns >= enoughTurns || taken[e.ID] {
			continue
		}
		r, err := p.load(e.ID, book)
		if err != nil {
			return err
		}
		data.conversations = append(data.conversations, coders.With(r.Conversation, book, make([][]transcript.Annotation, len(r.Turns))))
		turns += len(r.Turns)
	}
	return err
}

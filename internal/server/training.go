package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// The states of a job.
const (
	running   = "running"
	finished  = "done"
	failed    = "failed"
	cancelled = "cancelled"
)

type job struct {
	State    string   `json:"state"`
	Stage    string   `json:"stage"`
	Done     int      `json:"done"`
	Total    int      `json:"total"`
	Warnings []string `json:"warnings"`
	Error    string   `json:"error,omitempty"`
	Model    int64    `json:"model,omitempty"`
}

// trainer runs one training at a time, in the background.
type trainer struct {
	// starting is held to start a job, and to keep one from starting.
	starting sync.Mutex

	mu     sync.Mutex
	job    *job // the latest
	cancel context.CancelFunc
	ended  chan struct{}
}

func (t *trainer) update(change func(*job)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t.job)
}

func (t *trainer) latest() *job {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == nil {
		return nil
	}
	return new(*t.job)
}

// stop cancels the job, if one is running, and waits for it.
func (t *trainer) stop() {
	t.mu.Lock()
	cancel, ended := t.cancel, t.ended
	t.mu.Unlock()
	if cancel != nil {
		cancel()
		<-ended
	}
}

func (t *trainer) start(work func(context.Context) (model int64, err error), report func(state string)) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	t.mu.Lock()
	t.job, t.cancel, t.ended = &job{State: running, Stage: "gathering the labels", Warnings: []string{}}, cancel, ended
	t.mu.Unlock()
	go func() {
		defer close(ended)
		defer cancel()
		model, err := work(ctx)
		t.update(func(j *job) {
			switch {
			case err == nil:
				j.State, j.Model = finished, model
			case errors.Is(err, context.Canceled):
				j.State = cancelled
			default:
				j.State, j.Error = failed, flagnames.Reword(err.Error())
			}
			report(j.State)
		})
	}()
}

// recallTraining reports, as a job that failed, one that was running when serve last stopped.
func (s *Server) recallTraining() error {
	var interrupted bool
	if err := s.store.Setting(trainingSetting, &interrupted); err != nil || !interrupted {
		return err
	}
	s.trainer.job = &job{State: failed, Warnings: []string{}, Error: "the training stopped when serve did, and made no model; start it again"}
	return s.store.SetSetting(trainingSetting, false)
}

func (s *Server) trainingStatus(w http.ResponseWriter, _ *request) error {
	labels, err := s.readiness(s.active.Load())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"labels": labels, "job": s.trainer.latest()})
}

func (s *Server) cancelTraining(w http.ResponseWriter, _ *request) error {
	s.trainer.stop()
	return noContent(w, nil)
}

func (s *Server) startTraining(w http.ResponseWriter, r *request) error {
	var body struct {
		UseHeldOut bool `json:"use_held_out"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	s.trainer.starting.Lock()
	defer s.trainer.starting.Unlock()
	if j := s.trainer.latest(); j != nil && j.State == running {
		return refuse(http.StatusConflict, "a training is already running; wait for it, or cancel it")
	}
	m := s.active.Load()
	labels, err := s.readiness(m)
	if err != nil {
		return err
	}
	if !labels.Ready {
		return unusable(errors.New(labels.Advice))
	}
	if err := s.store.SetSetting(trainingSetting, true); err != nil {
		return err
	}
	began := time.Now()
	s.trainer.start(func(ctx context.Context) (model int64, err error) {
		defer func() {
			if p := recover(); p != nil {
				err = s.crashed(p)
			}
			if !s.closing.Load() {
				err = cmp.Or(err, s.store.SetSetting(trainingSetting, false))
			}
		}()
		return s.retrain(ctx, m, labels.WithExamples, body.UseHeldOut)
	}, func(state string) {
		s.instruments.trainings.WithLabelValues(state).Inc()
		s.log.Info("training", "state", state, "seconds", time.Since(began).Seconds())
	})
	return reply(w, http.StatusAccepted, map[string]any{"labels": labels, "job": s.trainer.latest()})
}

// retrain trains a model like the old one on the workspace's labels, and stores it without putting it in use.
func (s *Server) retrain(ctx context.Context, old *runner, withExamples, useHeldOut bool) (int64, error) {
	syllabus, err := s.trainingData(old.scheme, withExamples, useHeldOut)
	if err != nil {
		return 0, err
	}
	options := pipeline.DefaultTrainOptions()
	if settings := old.model.Settings(); settings.Feedback == pipeline.FeedbackClassifier {
		options.Settings = settings
	} else { // Only a classifier can take what was learned to unlabelled turns.
		options.Encoder = settings.Encoder
	}
	options.Encoder = cmp.Or(s.encoders[options.Encoder], options.Encoder)
	options.CacheDir = s.store.VectorDir()
	options.Warn = func(message string) {
		s.trainer.update(func(j *job) { j.Warnings = append(j.Warnings, flagnames.Reword(message)) })
	}
	options.Progress = func(stage string, done, total int) {
		s.trainer.update(func(j *job) { j.Stage, j.Done, j.Total = stage, done, total })
	}
	data := pipeline.Data{Conversations: syllabus.conversations, Read: transcript.Options{Codebook: old.scheme.Codebook, KeepRows: old.scheme.KeepRows}}
	model, _, err := pipeline.Train(ctx, s.device, data, options)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return 0, err
	}
	details := workspace.Details{HeldOut: !useHeldOut, Saw: syllabus.saw, Taught: syllabus.taught, About: fmt.Sprintf("It learned from %d of your labels", syllabus.own)}
	if useHeldOut {
		details.About += ", the held-out ones included"
	}
	if withExamples {
		details.About += ", and from the example conversations"
	}
	details.About += "."
	return s.saveModel(fmt.Sprintf("Trained on %d labels", syllabus.own), model, details)
}

// A syllabus is what a training learns from.
type syllabus struct {
	conversations []transcript.Conversation
	own           int           // labelled turns that are the user's
	saw           []int64       // conversations whose held-out labels are among them
	taught        map[int64]int // as in workspace.Details
}

func (s *Server) trainingData(labels scheme, withExamples, useHeldOut bool) (data syllabus, err error) {
	drawn, err := s.drawn()
	if err != nil {
		return data, err
	}
	stored := map[string]bool{}
	data.taught = map[int64]int{}
	err = s.eachLabelled(labels.Codebook, func(e workspace.Entry, c *workspace.Record) error {
		if isExample(e) && !withExamples {
			return nil
		}
		for t, turn := range c.Turns {
			switch {
			case isExample(e) || turn.Annotations == nil:
			case !useHeldOut && c.Marks[t].HeldOut || drawn.has(workspace.Key{Conversation: c.ID, Turn: t}):
				c.Turns[t].Annotations = nil
			default:
				data.own++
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
		stored[e.Fingerprint], data.conversations = true, append(data.conversations, c.Conversation)
		return nil
	})
	if withExamples {
		for _, c := range labels.examples() {
			if !stored[workspace.Fingerprint(c)] {
				data.conversations = append(data.conversations, c)
			}
		}
	}
	return data, err
}

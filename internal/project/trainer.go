package project

import (
	"context"
	"errors"
	"sync"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// The states of a job.
const (
	Running   = "running"
	Finished  = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// A Job is one training.
type Job struct {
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
	job    *Job // the latest
	cancel context.CancelFunc
	ended  chan struct{}
}

func (t *trainer) update(change func(*Job)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t.job)
}

func (t *trainer) latest() *Job {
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
	t.job, t.cancel, t.ended = &Job{State: Running, Stage: "gathering the labels", Warnings: []string{}}, cancel, ended
	t.mu.Unlock()
	go func() {
		defer close(ended)
		defer cancel()
		model, err := work(ctx)
		t.update(func(j *Job) {
			switch {
			case err == nil:
				j.State, j.Model = Finished, model
			case errors.Is(err, context.Canceled):
				j.State = Cancelled
			default:
				j.State, j.Error = Failed, setting.ForCommand(err)
			}
			report(j.State)
		})
	}()
}

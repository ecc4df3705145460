package project

import (
	"context"
	"sync/atomic"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// A Preparation says how far a model is from being able to run. Done and Total count the bytes of its encoder's download.
type Preparation struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	// Error says why the model cannot run. Putting it in use again is another try.
	Error string `json:"error,omitempty"`
}

// A preparing is a model's first opening, which may download its encoder.
type preparing struct {
	state  atomic.Pointer[Preparation] // nil once the model can run
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // for after ended
}

// prepare starts to open the model, in the background, so that the app can show a download and offer other models meanwhile.
// It tells of progress only until that is over: the analyzer keeps the function, and stderr is then for the log alone.
func (m *runner) prepare(progress func(stage string, done, total int)) {
	ctx, cancel := context.WithCancel(context.Background())
	work := &preparing{cancel: cancel, ended: make(chan struct{})}
	work.state.Store(&Preparation{})
	m.preparing = work
	go func() {
		defer close(work.ended)
		defer cancel()
		defer func() {
			if value := recover(); value != nil {
				work.err = Crashed(m.project.config.Log, value)
			}
			switch {
			case work.err == nil:
				work.state.Store(nil)
			case ctx.Err() != nil:
				work.err = Stale.Errorf("another model has just been put in use; try again")
			default:
				work.state.Store(&Preparation{Error: setting.ForCommand(work.err)})
				m.project.config.Log.Warn("the model cannot run", "model", m.Name, "error", setting.ForCommand(work.err))
			}
		}()
		_, work.err = m.borrow(ctx, stored, func(stage string, done, total int) {
			if work.state.Load() == nil {
				return
			}
			if work.state.Store(&Preparation{Done: done, Total: total}); progress != nil {
				progress(stage, done, total)
			}
		})
		if work.err == nil {
			m.settle(func() { m.users-- })
		}
	}()
}

// wait returns why the model cannot run, if it cannot. A model that was never prepared opens when it is first needed.
func (w *preparing) wait(ctx context.Context) error {
	if w == nil {
		return nil
	}
	select {
	case <-w.ended:
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *preparing) stop() {
	if w != nil {
		w.cancel()
		<-w.ended
	}
}

package main

import (
	"context"
	"time"

	"github.com/mechtrace/mechtrace/engine"
)

// phases holds the seconds that each call of each kernel took.
type phases map[string][]float64

func (p phases) note(name string, start time.Time) {
	p[name] = append(p[name], time.Since(start).Seconds())
}

// split gives each kernel's time as if its first call had been like its last. What
// the first took beyond that is compiling and uploading, and the rest is the M-step.
func (p phases) split(total float64) map[string]float64 {
	out := map[string]float64{"M-step": total}
	for name, calls := range p {
		extra := max(0, calls[0]-calls[len(calls)-1])
		out["first calls"] += extra
		out[name] -= extra
		for _, seconds := range calls {
			out[name] += seconds
			out["M-step"] -= seconds
		}
	}
	return out
}

type timedEngine struct {
	engine.Engine
	phases
}

func (e timedEngine) Load(ctx context.Context, frame engine.Frame, conversations []engine.Conversation) (engine.Batch, error) {
	batch, err := e.Engine.Load(ctx, frame, conversations)
	return timedBatch{batch, e.phases}, err
}

type timedBatch struct {
	engine.Batch
	phases
}

func (b timedBatch) Moments(ctx context.Context, weights []float64) (*engine.Moments, error) {
	defer b.note("moments", time.Now())
	return b.Batch.Moments(ctx, weights)
}

func (b timedBatch) SpeakerMoments(ctx context.Context, state int) (*engine.Moments, error) {
	defer b.note("moments", time.Now())
	return b.Batch.SpeakerMoments(ctx, state)
}

func (b timedBatch) Observe(ctx context.Context, f engine.Form) error {
	defer b.note("emissions", time.Now())
	return b.Batch.Observe(ctx, f)
}

func (b timedBatch) Update(ctx context.Context, p *engine.Transitions) (*engine.Tally, error) {
	defer b.note("chains", time.Now())
	return b.Batch.Update(ctx, p)
}

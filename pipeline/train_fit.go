package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// fit runs the rounds on d, going on from the last that every rank has saved.
func (t *trainer) fit(ctx context.Context, d *device.Device, s engine.Structure) (*engine.Fitted, error) {
	e, err := newEngine(d)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	if counted, ok := e.(interface{ Usage() device.Usage }); ok {
		defer func() { t.report.Device = counted.Usage() }()
	}
	o := t.engineOptions()
	o.Warn, o.Progress = setting.Texts(t.shared().Warn), t.stage("fitting")
	if t.peers.Size() > 1 {
		o.Sum = func(values []float64) error { return cluster.Sum(t.peers, values) }
	}
	if t.saved != nil {
		var step int
		if o.Resume, step, err = t.lastRound(); err != nil {
			return nil, err
		}
		o.AfterRound = func(snapshot *engine.Snapshot) error {
			step++
			return t.saveRound(step, snapshot)
		}
	}
	return engine.Fit(ctx, e, t.corpus.source(s), s, o)
}

// Saved rounds are numbered from 1 across all starts.
const roundPrefix = "round-"

func roundName(step int) string { return fmt.Sprintf("%s%06d", roundPrefix, step) }

// saveRound keeps the round before too: a rank can be killed one round behind another, but never two.
func (t *trainer) saveRound(step int, snapshot *engine.Snapshot) error {
	err := t.saved.Save(roundName(step), snapshot, bundle.Arrays{Float64: map[string][]float64{"group": snapshot.Group}})
	if err == nil {
		t.saved.Remove(roundName(step - 2))
	}
	return err
}

func (t *trainer) lastRound() (snapshot *engine.Snapshot, step int, err error) {
	names := t.saved.Steps(roundPrefix)
	if len(names) > 0 {
		fmt.Sscanf(names[len(names)-1], roundPrefix+"%d", &step)
	}
	if step, err = cluster.Least(t.peers, step); step == 0 || err != nil {
		return nil, 0, err
	}
	if !slices.Contains(names, roundName(step)) {
		return nil, 0, fmt.Errorf("checkpoint %s has lost %s of rank %d; delete the folder to start again", t.Checkpoint, roundName(step), t.peers.Rank())
	}
	snapshot = new(engine.Snapshot)
	arrays, _, err := t.saved.Load(roundName(step), snapshot)
	snapshot.Group = arrays.Float64["group"]
	t.report.ResumedAfter = fmt.Sprintf("round %d", snapshot.Round-1)
	return snapshot, step, err
}

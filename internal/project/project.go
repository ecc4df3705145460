// Package project is a study: its transcripts, labels and models, and every change to them.
//
// Each method of [Project] is one thing that a researcher can do. It checks its arguments, takes the locks that it needs,
// and returns a value ready to be shown, or an error whose [KindOf] says what was wrong. Nothing here knows of HTTP.
// Below it, workspace is the store, and revision works out how a file or an edit changes the stored conversations.
package project

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Config says which study to open, and with what.
type Config struct {
	Workspace *workspace.Workspace
	Device    *device.Device
	Log       *slog.Logger
	// Release names the program and its version, for the paragraph on the method.
	Release string

	// Model is a model file to put in use, "starter" or "reasons". Without it, the workspace's last model is, or else the starter.
	Model string
	// Encoder finds that model's encoder under another name or in another folder. With "builtin" the starter is the one that needs no download.
	Encoder string
	// Starter, if set, stands in for pipeline.Starter.
	Starter func() (*pipeline.Model, error)
	// Codebook is the one to label with, in place of the model's.
	Codebook *transcript.Codebook
	// Scorers are scorer files to offer. They are not copied into the workspace.
	Scorers []string
	// Names, if set, recognises names in place of the pretrained model, which is downloaded when it is first needed.
	Names people.Model
	// CatchUp is how long a call about all conversations analyses before it answers with what it has. The default is a second.
	CatchUp time.Duration

	// Progress, which may be nil, follows the download of the first model's encoder, which may go on after Open.
	Progress func(stage string, done, total int)
	// Analyzed and Trained, which may be nil, hear of each conversation's turns that a model was applied to, and of how each training ended.
	Analyzed func(turns int)
	Trained  func(state string)
}

// Project is an open study. It is safe for concurrent use.
type Project struct {
	config Config
	store  *workspace.Workspace

	// active is the model in use, with the codebook of the labels. Changing it takes labelling's write lock,
	// and storing a label takes the read lock, so no label is stored under a codebook that has just been replaced.
	active    atomic.Pointer[runner]
	labelling sync.RWMutex
	// planning is held, inside labelling, from working out a change to the conversations until it is made.
	planning sync.Mutex
	// erasing is read-locked while a stored conversation is analysed, so nothing made from it outlives a delete.
	erasing sync.RWMutex

	// encoders maps the name that a model gives its encoder to where that really is.
	encoders map[string]string
	trainer  trainer
	scorers  scorerShelf
	ideas    ideaFinder
	holds    holds
	verdicts verdicts
	closing  atomic.Bool
}

// Open readies a study. The caller still owns the workspace, and closes it after the project.
func Open(ctx context.Context, c Config) (*Project, error) {
	c.Release, c.CatchUp, c.Log = cmp.Or(c.Release, "mechtrace"), cmp.Or(c.CatchUp, time.Second), cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	p := &Project{config: c, store: c.Workspace}
	if p.verdicts.Model = c.Names; c.Names == nil {
		p.verdicts.Model = ner.New(ner.Default, ner.Options{})
	}
	if err := p.scorers.openFiles(c.Scorers, c.Device); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.recallTraining(), p.startModel(ctx, c)); err != nil {
		return nil, err
	}
	return p, nil
}

// Close cancels any training, and frees the models.
func (p *Project) Close() {
	p.closing.Store(true)
	p.trainer.stop()
	p.active.Load().retire()
	p.scorers.close()
	p.ideas.forget()
	if own, ok := p.verdicts.Model.(*ner.Model); ok && p.config.Names == nil {
		own.Close()
	}
}

// revising keeps the codebook and the conversations as they are, between planning a change and making it.
func (p *Project) revising() (done func()) {
	p.labelling.RLock()
	p.planning.Lock()
	return func() {
		p.planning.Unlock()
		p.labelling.RUnlock()
	}
}

// erase deletes while nothing else is reading. A training is cancelled, or it would learn from what was deleted.
func (p *Project) erase(remove func() error, match func(id int64) bool) error {
	p.trainer.starting.Lock()
	defer p.trainer.starting.Unlock()
	p.trainer.stop()
	return p.alter(remove, match)
}

// alter changes conversations while nothing is being made from them.
func (p *Project) alter(change func() error, match func(id int64) bool) error {
	p.erasing.Lock()
	defer p.erasing.Unlock()
	p.active.Load().forget(match)
	return change()
}

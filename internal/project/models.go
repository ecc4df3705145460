package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/readymade"
	"github.com/mechtrace/mechtrace/pipeline"
)

// The names of the workspace's settings.
const (
	modelSetting     = "model"
	readyMadeSetting = "ready-made" // the key of the one that the model 0 stands for
	schemeSetting    = "labels"
	trainingSetting  = "training"
)

func (p *Project) startModel(ctx context.Context, c Config) error {
	var labels scheme
	err := p.store.Setting(schemeSetting, &labels)
	if err != nil {
		return err
	}
	if c.Codebook != nil {
		old := labels.Codebook
		if labels.Codebook, labels.Chosen = c.Codebook, true; old != nil && !sameClasses(old, c.Codebook) {
			err = p.store.Recode(recodings(old, c.Codebook, formerly{}), false, schemeSetting, labels)
		}
		if errors.As(err, new(workspace.RecodingError)) {
			return fmt.Errorf("workspace %s holds labels made with another codebook; choose another --workspace for this one, or change the codebook in the app", p.store.Dir())
		} else if err != nil {
			return err
		}
	}
	id, err := p.modelAsked(c)
	if err != nil {
		return err
	}
	m, err := p.loadModel(id, labels)
	if err != nil {
		return err
	}
	if c.Encoder != "" {
		p.encoders = map[string]string{m.model.Settings().Encoder: c.Encoder}
	}
	if err := p.activate(ctx, m, c.Progress); err != nil {
		if c.Model == "" && !isReadyMade(id) {
			return fmt.Errorf("%s, the model last used in this workspace: %w (--model starter starts without it)", m.Name, err)
		}
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return nil
}

// modelAsked returns the id of the model to start with, which it stores if that is a file.
func (p *Project) modelAsked(c Config) (int64, error) {
	if place, ok := readymade.Named(c.Model, c.Encoder); ok {
		return -int64(place), nil
	} else if c.Model != "" {
		model, err := pipeline.LoadModel(c.Model)
		if err != nil {
			return 0, err
		}
		return p.saveModel(filepath.Base(c.Model), model, workspace.Details{})
	}
	id, err := p.lastModel()
	if c.Encoder != "" && (id == starterID || id == builtinStarterID) {
		id = -int64(readymade.StarterFor(c.Encoder))
	}
	return id, err
}

func (p *Project) saveModel(name string, model *pipeline.Model, details workspace.Details) (int64, error) {
	data, err := model.MarshalBinary()
	if err != nil {
		return 0, err
	}
	if details.About == "" {
		details.About = fmt.Sprintf("From a file. It learned from %d labelled turns.", model.Info().Labelled)
	}
	return p.store.Save(workspace.Model, name, details, data)
}

func (p *Project) loadModel(id int64, labels scheme) (*runner, error) {
	if isReadyMade(id) {
		model, err := p.openReadyMade(id)
		return p.newRunner(readyMades()[-id], model, labels), err
	}
	saved, data, err := p.store.Load(workspace.Model, id)
	if err != nil {
		return nil, err
	}
	model, err := pipeline.ParseModel(data)
	return p.newRunner(saved, model, labels), err
}

// activate puts a model in use, once it has shown that it can run here. The starter may have its encoder to download, and is not waited for.
func (p *Project) activate(ctx context.Context, m *runner, progress func(string, int, int)) (err error) {
	defer func() {
		if err != nil {
			m.retire()
		}
	}()
	if m.prepare(progress); m.ID != starterID || p.encoders[m.model.Settings().Encoder] != "" {
		if err := m.preparing.wait(ctx); err != nil {
			return err
		}
	}
	p.labelling.Lock()
	defer p.labelling.Unlock()
	old := p.active.Load()
	if old != nil {
		m.scheme = old.scheme
	}
	entries, err := p.store.List()
	if err != nil {
		return err
	}
	before := m.scheme
	if m.scheme, err = before.following(m.model, entries); err != nil {
		return Error{Conflict, err}
	}
	if !isReadyMade(m.ID) {
		if _, _, err := p.store.Load(workspace.Model, m.ID); err != nil { // It may have been deleted meanwhile.
			return err
		}
	}
	if before.Codebook != nil && !sameClasses(before.Codebook, m.scheme.Codebook) { // There is no label, but there may be memos and a history.
		err := p.store.Recode(recodings(before.Codebook, m.scheme.Codebook, formerly{}), false, schemeSetting, m.scheme)
		if errors.As(err, new(workspace.RecodingError)) {
			m.scheme.Codebook = before.Codebook
		} else if err != nil {
			return err
		}
	}
	if err := errors.Join(p.store.SetSetting(schemeSetting, m.scheme), p.setLastModel(m.ID)); err != nil {
		return err
	}
	if p.active.Store(m); old != nil {
		old.retire()
	}
	return nil
}

// A Model describes a stored model, or a ready-made one.
type Model struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	About string `json:"about"`
	Added string `json:"added,omitempty"`
}

func describeModel(saved workspace.Saved) Model {
	return Model{saved.ID, saved.Name, saved.About, saved.Added}
}

// Models lists them, the newest first and the ready-made ones last.
func (p *Project) Models() (models []Model, err error) {
	saved, err := p.store.ListSaved(workspace.Model)
	for _, each := range append(saved, readyMades()...) {
		models = append(models, describeModel(each))
	}
	return models, err
}

// AddModel stores a model file without putting it in use.
func (p *Project) AddModel(f File) (Model, error) {
	model, err := pipeline.ParseModel(f.Data)
	if err != nil {
		return Model{}, Unusable.Errorf("%s: %w", f.Name, err)
	}
	id, err := p.saveModel(f.Name, model, workspace.Details{})
	if err != nil {
		return Model{}, err
	}
	saved, _, err := p.store.Load(workspace.Model, id)
	return describeModel(saved), err
}

// UseModel puts a model in use.
func (p *Project) UseModel(ctx context.Context, id int64) error {
	m, err := p.loadModel(id, p.active.Load().scheme)
	if err != nil {
		return err
	}
	return p.activate(ctx, m, nil)
}

// ModelFile gives a model as the commands read it.
func (p *Project) ModelFile(id int64) (Download, error) {
	m, err := p.loadModel(id, p.active.Load().scheme)
	if err != nil {
		return Download{}, err
	}
	data, err := m.model.MarshalBinary()
	return downloadOf(fileName(strings.TrimSuffix(m.Name, ".mt"), "model")+".mt", "application/octet-stream", data), err
}

// Rename names a stored model or scorer. The id is text, since a scorer's need not be a number.
func (p *Project) Rename(kind workspace.Kind, id, name string, was Was) error {
	number, err := strconv.ParseInt(id, 10, 64)
	if name = oneLine(name); err != nil || isReadyMade(number) {
		return Conflict.Errorf("only a %s that is stored in the workspace can be renamed", kind)
	} else if name == "" || utf8.RuneCountInString(name) > MostNameRunes {
		return Invalid.Errorf("give a name of 1 to %d characters", MostNameRunes)
	}
	defer p.revising()()
	saved, err := p.store.ListSaved(kind)
	if i := slices.IndexFunc(saved, func(each workspace.Saved) bool { return each.ID == number }); i >= 0 {
		err = was.check(describeModel(saved[i]))
	}
	if err != nil {
		return err
	}
	return p.store.RenameSaved(kind, number, name)
}

// currentName is the model's name, which may have changed since it was loaded.
func (m *runner) currentName() string {
	saved, _ := m.project.store.ListSaved(workspace.Model) // Failing that, the old name serves.
	if i := slices.IndexFunc(saved, func(each workspace.Saved) bool { return each.ID == m.ID }); i >= 0 {
		return saved[i].Name
	}
	return m.Name
}

// DeleteModel erases a stored model that is not in use.
func (p *Project) DeleteModel(id int64) error {
	p.labelling.Lock()
	defer p.labelling.Unlock()
	switch {
	case isReadyMade(id):
		return Conflict.Errorf("that model is built in, and cannot be deleted")
	case id == p.active.Load().ID:
		return Conflict.Errorf("that model is in use; choose another first")
	}
	return p.store.DeleteSaved(workspace.Model, id)
}

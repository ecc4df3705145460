package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
)

// The names of the workspace's settings.
const (
	modelSetting    = "model"
	schemeSetting   = "labels"
	trainingSetting = "training"
)

// starter stands for the built-in model, which is not stored, and has the id 0.
var starter = workspace.Saved{Name: "Starter model", Details: workspace.Details{About: "Built in. It learned from made-up, model-labelled conversations."}}

func (p *Project) startModel(ctx context.Context, c Config) error {
	var id int64
	var labels scheme
	err := errors.Join(p.store.Setting(modelSetting, &id), p.store.Setting(schemeSetting, &labels))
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
	if c.Model == "starter" {
		id = starter.ID
	} else if c.Model != "" {
		model, err := pipeline.LoadModel(c.Model)
		if err != nil {
			return err
		}
		if id, err = p.saveModel(filepath.Base(c.Model), model, workspace.Details{}); err != nil {
			return err
		}
	}
	m, err := p.loadModel(id, labels)
	if err != nil {
		return err
	}
	if c.Encoder != "" {
		p.encoders = map[string]string{m.model.Settings().Encoder: c.Encoder}
	}
	// The analyzer keeps its progress function, but once the project is open stderr is for the log alone.
	var started atomic.Bool
	defer started.Store(true)
	progress := func(stage string, done, total int) {
		if c.Progress != nil && !started.Load() {
			c.Progress(stage, done, total)
		}
	}
	if err := p.activate(ctx, m, progress); err != nil {
		if c.Model == "" && id != starter.ID {
			return fmt.Errorf("%s, the model last used in this workspace: %w (--model starter starts without it)", m.Name, err)
		}
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return nil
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
	if id == starter.ID {
		model, err := p.config.Starter()
		return p.newRunner(starter, model, labels), err
	}
	saved, data, err := p.store.Load(workspace.Model, id)
	if err != nil {
		return nil, err
	}
	model, err := pipeline.ParseModel(data)
	return p.newRunner(saved, model, labels), err
}

// activate puts a model in use, once it has shown that it can run here.
func (p *Project) activate(ctx context.Context, m *runner, progress func(string, int, int)) (err error) {
	defer func() {
		if err != nil {
			m.retire()
		}
	}()
	if err := m.with(ctx, stored, progress, func(*pipeline.Analyzer) error { return nil }); err != nil {
		return err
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
	if m.ID != starter.ID {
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
	if err := errors.Join(p.store.SetSetting(schemeSetting, m.scheme), p.store.SetSetting(modelSetting, m.ID)); err != nil {
		return err
	}
	if p.active.Store(m); old != nil {
		old.retire()
	}
	return nil
}

// A Model describes a stored model, or the starter.
type Model struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	About string `json:"about"`
	Added string `json:"added,omitempty"`
}

func describeModel(saved workspace.Saved) Model {
	return Model{saved.ID, saved.Name, saved.About, saved.Added}
}

// Models lists them, the newest first and the starter last.
func (p *Project) Models() (models []Model, err error) {
	saved, err := p.store.ListSaved(workspace.Model)
	for _, each := range append(saved, starter) {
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
	m, err := p.loadModel(id, scheme{})
	if err != nil {
		return err
	}
	return p.activate(ctx, m, nil)
}

// ModelFile gives a model as the commands read it.
func (p *Project) ModelFile(id int64) (Download, error) {
	m, err := p.loadModel(id, scheme{})
	if err != nil {
		return Download{}, err
	}
	data, err := m.model.MarshalBinary()
	return downloadOf(fileName(strings.TrimSuffix(m.Name, ".mt"), "model")+".mt", "application/octet-stream", data), err
}

// Rename names a stored model or scorer. The id is text, since a scorer's need not be a number.
func (p *Project) Rename(kind workspace.Kind, id, name string) error {
	number, err := strconv.ParseInt(id, 10, 64)
	if name = oneLine(name); err != nil || number == starter.ID {
		return Conflict.Errorf("only a %s that is stored in the workspace can be renamed", kind)
	} else if name == "" || utf8.RuneCountInString(name) > MostNameRunes {
		return Invalid.Errorf("give a name of 1 to %d characters", MostNameRunes)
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
	switch id {
	case starter.ID:
		return Conflict.Errorf("the starter model is built in, and cannot be deleted")
	case p.active.Load().ID:
		return Conflict.Errorf("that model is in use; choose another first")
	}
	return p.store.DeleteSaved(workspace.Model, id)
}

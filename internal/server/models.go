package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

func (s *Server) startModel(ctx context.Context, c Config) error {
	var id int64
	var labels scheme
	err := errors.Join(s.store.Setting(modelSetting, &id), s.store.Setting(schemeSetting, &labels))
	if err != nil {
		return err
	}
	if c.Codebook != nil {
		old := labels.Codebook
		if labels.Codebook, labels.Chosen = c.Codebook, true; old != nil && !sameClasses(old, c.Codebook) {
			err = s.store.Recode(recodings(old, c.Codebook, formerly{}), false, schemeSetting, labels)
		}
		if errors.As(err, new(workspace.RecodingError)) {
			return fmt.Errorf("workspace %s holds labels made with another codebook; choose another --workspace for this one, or change the codebook in the app", s.store.Dir())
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
		if id, err = s.saveModel(filepath.Base(c.Model), model, workspace.Details{}); err != nil {
			return err
		}
	}
	m, err := s.loadModel(id, labels)
	if err != nil {
		return err
	}
	if c.Encoder != "" {
		s.encoders = map[string]string{m.model.Settings().Encoder: c.Encoder}
	}
	// The analyzer keeps its progress function, but once the server is up stderr is for the log alone.
	var started atomic.Bool
	defer started.Store(true)
	progress := func(stage string, done, total int) {
		if c.Progress != nil && !started.Load() {
			c.Progress(stage, done, total)
		}
	}
	if err := s.activate(ctx, m, progress); err != nil {
		if c.Model == "" && id != starter.ID {
			return fmt.Errorf("%s, the model last used in this workspace: %w (--model starter starts without it)", m.Name, err)
		}
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return nil
}

func (s *Server) saveModel(name string, model *pipeline.Model, details workspace.Details) (int64, error) {
	data, err := model.MarshalBinary()
	if err != nil {
		return 0, err
	}
	if details.About == "" {
		details.About = fmt.Sprintf("From a file. It learned from %d labelled turns.", model.Info().Labelled)
	}
	return s.store.Save(workspace.Model, name, details, data)
}

func (s *Server) loadModel(id int64, labels scheme) (*runner, error) {
	if id == starter.ID {
		model, err := pipeline.Starter()
		return s.newRunner(starter, model, labels), err
	}
	saved, data, err := s.store.Load(workspace.Model, id)
	if err != nil {
		return nil, err
	}
	model, err := pipeline.ParseModel(data)
	return s.newRunner(saved, model, labels), err
}

// activate puts a model in use, once it has shown that it can run here.
func (s *Server) activate(ctx context.Context, m *runner, progress func(string, int, int)) (err error) {
	defer func() {
		if err != nil {
			m.retire()
		}
	}()
	if err := m.with(ctx, stored, progress, func(*pipeline.Analyzer) error { return nil }); err != nil {
		return err
	}
	s.labelling.Lock()
	defer s.labelling.Unlock()
	old := s.active.Load()
	if old != nil {
		m.scheme = old.scheme
	}
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	before := m.scheme
	if m.scheme, err = before.following(m.model, entries); err != nil {
		return refusal{http.StatusConflict, err}
	}
	if m.ID != starter.ID {
		if _, _, err := s.store.Load(workspace.Model, m.ID); err != nil { // It may have been deleted meanwhile.
			return err
		}
	}
	if before.Codebook != nil && !sameClasses(before.Codebook, m.scheme.Codebook) { // There is no label, but there may be memos and a history.
		err := s.store.Recode(recodings(before.Codebook, m.scheme.Codebook, formerly{}), false, schemeSetting, m.scheme)
		if errors.As(err, new(workspace.RecodingError)) {
			m.scheme.Codebook = before.Codebook
		} else if err != nil {
			return err
		}
	}
	if err := errors.Join(s.store.SetSetting(schemeSetting, m.scheme), s.store.SetSetting(modelSetting, m.ID)); err != nil {
		return err
	}
	if s.active.Store(m); old != nil {
		old.retire()
	}
	return nil
}

type modelEntry struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	About string `json:"about"`
	Added string `json:"added,omitempty"`
}

func describeModel(saved workspace.Saved) modelEntry {
	return modelEntry{saved.ID, saved.Name, saved.About, saved.Added}
}

func (s *Server) listModels(w http.ResponseWriter, _ *request) error {
	saved, err := s.store.ListSaved(workspace.Model)
	if err != nil {
		return err
	}
	var models []modelEntry
	for _, each := range append(saved, starter) {
		models = append(models, describeModel(each))
	}
	return reply(w, http.StatusOK, map[string]any{"models": models})
}

func (s *Server) addModel(w http.ResponseWriter, r *request) error {
	if err := r.needFile(); err != nil {
		return err
	}
	model, err := pipeline.ParseModel(r.body)
	if err != nil {
		return unusable(fmt.Errorf("%s: %w", r.name, err))
	}
	id, err := s.saveModel(r.name, model, workspace.Details{})
	if err != nil {
		return err
	}
	saved, _, err := s.store.Load(workspace.Model, id)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, describeModel(saved))
}

func (s *Server) useModel(w http.ResponseWriter, r *request) error {
	var choice struct {
		ID *int64 `json:"id"`
	}
	if err := r.decode(&choice); err != nil {
		return err
	}
	if choice.ID == nil {
		return refuse(http.StatusBadRequest, `say which model, as in {"id": 1}`)
	}
	m, err := s.loadModel(*choice.ID, scheme{})
	if err != nil {
		return err
	}
	return noContent(w, s.activate(r.Context(), m, nil))
}

// modelInPath returns a runner for the model that the path names. The caller retires it if it uses it.
func (s *Server) modelInPath(r *request) (*runner, error) {
	id, err := pathNumber(r.Request, "id")
	if err != nil {
		return nil, err
	}
	return s.loadModel(id, s.active.Load().scheme)
}

func (s *Server) modelFile(w http.ResponseWriter, r *request) error {
	m, err := s.modelInPath(r)
	if err != nil {
		return err
	}
	data, err := m.model.MarshalBinary()
	if err != nil {
		return err
	}
	download(w, fileName(strings.TrimSuffix(m.Name, ".mt"), "model")+".mt", "application/octet-stream")
	_, err = w.Write(data)
	return err
}

// rename names a stored model or scorer.
func (s *Server) rename(kind workspace.Kind) handler {
	return func(w http.ResponseWriter, r *request) error {
		var body struct{ Name string }
		if err := r.decode(&body); err != nil {
			return err
		}
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		name := strings.Join(strings.Fields(body.Name), " ")
		if err != nil || id == starter.ID {
			return refuse(http.StatusConflict, "only a %s that is stored in the workspace can be renamed", kind)
		} else if name == "" || utf8.RuneCountInString(name) > mostNameRunes {
			return refuse(http.StatusBadRequest, "give a name of 1 to %d characters", mostNameRunes)
		}
		return noContent(w, s.store.RenameSaved(kind, id, name))
	}
}

// currentName is the model's name, which may have changed since it was loaded.
func (m *runner) currentName() string {
	saved, _ := m.server.store.ListSaved(workspace.Model) // Failing that, the old name serves.
	if i := slices.IndexFunc(saved, func(each workspace.Saved) bool { return each.ID == m.ID }); i >= 0 {
		return saved[i].Name
	}
	return m.Name
}

func (s *Server) deleteModel(w http.ResponseWriter, r *request) error {
	id, err := pathNumber(r.Request, "id")
	if err != nil {
		return err
	}
	s.labelling.Lock()
	defer s.labelling.Unlock()
	switch id {
	case starter.ID:
		return refuse(http.StatusConflict, "the starter model is built in, and cannot be deleted")
	case s.active.Load().ID:
		return refuse(http.StatusConflict, "that model is in use; choose another first")
	}
	return noContent(w, s.store.DeleteSaved(workspace.Model, id))
}

package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/scorer"
)

// A Scorer scores written answers.
type Scorer struct {
	// ID is the workspace's number for a stored scorer, and "file-N" for the Nth --scorer.
	ID     string        `json:"id"`
	Name   string        `json:"name"`
	Kind   scorer.Kind   `json:"kind"`
	Items  []scorer.Item `json:"items"`
	Stored bool          `json:"stored"`

	model   *scorer.Model
	caveats *caveats
}

func newScorer(id, name string, stored bool, m *scorer.Model) Scorer {
	s := Scorer{id, name, m.Kind(), m.Items(), stored, m, new(caveats)}
	m.ReportTo(s.caveats.add, nil)
	return s
}

// scorerShelf holds the scorers ready to use, so that each compiles its graphs once.
type scorerShelf struct {
	mu      sync.Mutex
	entries []Scorer
}

func (shelf *scorerShelf) openFiles(paths []string, d *device.Device) error {
	for i, path := range paths {
		m, err := scorer.Load(path, d)
		if err != nil {
			return err
		}
		shelf.entries = append(shelf.entries, newScorer(fmt.Sprint("file-", i+1), scorerName(paths, i), false, m))
	}
	return nil
}

// scorerName is a file's name, with its folder if another file shares that.
func scorerName(paths []string, i int) string {
	name := filepath.Base(paths[i])
	if slices.ContainsFunc(paths, func(other string) bool { return other != paths[i] && filepath.Base(other) == name }) {
		return filepath.Join(filepath.Base(filepath.Dir(paths[i])), name)
	}
	return name
}

func (shelf *scorerShelf) index(id string) int {
	return slices.IndexFunc(shelf.entries, func(e Scorer) bool { return e.ID == id })
}

func (shelf *scorerShelf) close() {
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	for _, e := range shelf.entries {
		e.model.Close()
	}
}

// Scorers returns the scorers, first opening any in the workspace that are not yet on the shelf.
func (p *Project) Scorers() ([]Scorer, error) {
	p.scorers.mu.Lock()
	defer p.scorers.mu.Unlock()
	list, err := p.store.ListSaved(workspace.Scorer)
	if err != nil {
		return nil, err
	}
	for _, saved := range slices.Backward(list) {
		id := strconv.FormatInt(saved.ID, 10)
		if i := p.scorers.index(id); i >= 0 {
			p.scorers.entries[i].Name = saved.Name
			continue
		}
		_, data, err := p.store.Load(workspace.Scorer, saved.ID)
		if err != nil {
			return nil, err
		}
		m, err := scorer.Decode(saved.Name, data, p.config.Device)
		if err != nil {
			return nil, err
		}
		p.scorers.entries = append(p.scorers.entries, newScorer(id, saved.Name, true, m))
	}
	return append([]Scorer{}, p.scorers.entries...), nil
}

var errNoScorer = fmt.Errorf("that scorer %w", workspace.ErrNotFound)

func (p *Project) findScorer(id string) (Scorer, error) {
	entries, err := p.Scorers()
	for _, e := range entries {
		if e.ID == id {
			return e, nil
		}
	}
	return Scorer{}, cmp.Or(err, errNoScorer)
}

// AddScorer stores a scorer's file.
func (p *Project) AddScorer(f File) (Scorer, error) {
	m, err := scorer.Decode(f.Name, f.Data, p.config.Device)
	if err != nil {
		return Scorer{}, unusable(err)
	}
	m.Close()
	id, err := p.store.Save(workspace.Scorer, f.Name, workspace.Details{}, f.Data)
	if err != nil {
		return Scorer{}, err
	}
	return p.findScorer(strconv.FormatInt(id, 10))
}

// DeleteScorer erases a stored scorer.
func (p *Project) DeleteScorer(id string) error {
	p.scorers.mu.Lock()
	defer p.scorers.mu.Unlock()
	i := p.scorers.index(id)
	if i >= 0 && !p.scorers.entries[i].Stored {
		return Conflict.Errorf("that scorer is not in the workspace; start serve without its --scorer")
	}
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return errNoScorer
	}
	err = p.store.DeleteSaved(workspace.Scorer, number)
	if err == nil && i >= 0 {
		p.scorers.entries[i].model.Close()
		p.scorers.entries = slices.Delete(p.scorers.entries, i, i+1)
	}
	return err
}

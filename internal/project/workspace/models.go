package workspace

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Kind is a kind of model file.
type Kind string

// The kinds.
const (
	Model  Kind = "model"
	Scorer Kind = "scorer"
)

// Details is what the workspace knows of a model besides its file.
type Details struct {
	About string `json:"about,omitempty"`
	// HeldOut is set for a model that the app trained without the held-out labels.
	HeldOut bool `json:"held_out,omitempty"`
	// Saw lists the conversations whose held-out labels it did train on.
	Saw []int64 `json:"saw,omitempty"`
	// Taught gives, for each conversation that the app trained it on, the lowest ticket among the students' turns that it learned from.
	Taught map[int64]int `json:"taught,omitempty"`
}

// Saved describes a stored model file.
type Saved struct {
	ID    int64
	Name  string
	Added string // RFC 3339
	Details
}

// Save stores a model file. The same bytes given again keep their first id, name and details. A name that is taken gets a number.
func (w *Workspace) Save(kind Kind, name string, details Details, data []byte) (id int64, err error) {
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	err = w.change(func(tx *sql.Tx) error {
		err := tx.QueryRow("SELECT id FROM models WHERE kind = ? AND sha256 = ?", kind, sum).Scan(&id)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if name, err = freeName(name, takenIn(tx, "SELECT EXISTS (SELECT 1 FROM models WHERE kind = ? AND name = ?)", kind)); err != nil {
			return err
		}
		return tx.QueryRow("INSERT INTO models (kind, name, added, sha256, details, data) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
			kind, name, time.Now().UTC().Format(time.RFC3339), sum, jsonColumn{details}, data).Scan(&id)
	})
	return id, err
}

// ListSaved returns the files of a kind, the newest first.
func (w *Workspace) ListSaved(kind Kind) (list []Saved, err error) {
	err = each(w.db, func(rows *sql.Rows) error {
		var s Saved
		err := rows.Scan(&s.ID, &s.Name, &s.Added, jsonColumn{&s.Details})
		list = append(list, s)
		return err
	}, "SELECT id, name, added, details FROM models WHERE kind = ? ORDER BY id DESC", kind)
	return list, err
}

// Load returns a stored file.
func (w *Workspace) Load(kind Kind, id int64) (s Saved, data []byte, err error) {
	err = w.db.QueryRow("SELECT id, name, added, details, data FROM models WHERE kind = ? AND id = ?", kind, id).
		Scan(&s.ID, &s.Name, &s.Added, jsonColumn{&s.Details}, &data)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%s %d %w", kind, id, ErrNotFound)
	}
	return s, data, err
}

// RenameSaved gives a stored file another name.
func (w *Workspace) RenameSaved(kind Kind, id int64, name string) error {
	return w.changeSaved(kind, id, "UPDATE models SET name = ?3", name)
}

// DeleteSaved erases a stored file.
func (w *Workspace) DeleteSaved(kind Kind, id int64) error {
	return w.changeSaved(kind, id, "DELETE FROM models")
}

func (w *Workspace) changeSaved(kind Kind, id int64, statement string, args ...any) error {
	return w.erase(func(tx *sql.Tx) error {
		err := tx.QueryRow(statement+" WHERE kind = ?1 AND id = ?2 RETURNING id", append([]any{kind, id}, args...)...).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("%s %d %w", kind, id, ErrNotFound)
		}
		return err
	})
}

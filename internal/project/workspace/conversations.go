package workspace

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
)

// Entry describes a stored conversation.
type Entry struct {
	ID          int64
	Name        string
	Fingerprint string
	Revision    int
	Speakers    []string
	Turns       int
	Labelled    int // turns to which anyone has given a code
	Reading     Reading
}

// List returns the conversations in the order in which they were added.
func (w *Workspace) List() ([]Entry, error) { return w.entries("") }

// Entry describes one conversation.
func (w *Workspace) Entry(id int64) (Entry, error) {
	entries, err := w.entries("WHERE id = ?", id)
	if err != nil {
		return Entry{}, err
	}
	if len(entries) == 0 {
		return Entry{}, noConversation(id)
	}
	return entries[0], nil
}

func (w *Workspace) entries(where string, args ...any) (entries []Entry, err error) {
	err = each(w.db, func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.ID, &e.Name, &e.Fingerprint, &e.Revision, jsonColumn{&e.Speakers}, &e.Turns, jsonColumn{&e.Reading}, &e.Labelled)
		entries = append(entries, e)
		return err
	}, `SELECT id, name, fingerprint, revision, speakers, turns, reading, (SELECT count(DISTINCT turn) FROM labels WHERE conversation = id AND codes != 0)
		FROM conversations `+where+` ORDER BY id`, args...)
	return entries, err
}

// Resembling lists the conversations that have a reading's fingerprint or its words, or had them before their names were replaced.
func (w *Workspace) Resembling(r *Record) ([]int64, error) {
	return column[int64](w.db, "SELECT id FROM conversations WHERE fingerprint = ?1 OR origin = ?2 OR words IN (?2, ?3) ORDER BY id",
		r.Fingerprint, r.Origin, r.Conversation.ID())
}

// FromFile lists the conversations that were read from a file with that digest.
func (w *Workspace) FromFile(digest string) ([]int64, error) {
	return column[int64](w.db, "SELECT id FROM conversations WHERE upload IN (SELECT id FROM uploads WHERE digest = ?) ORDER BY id", digest)
}

// Siblings lists a conversation and those that came in the same upload.
func (w *Workspace) Siblings(id int64) ([]int64, error) {
	ids, err := column[int64](w.db, "SELECT id FROM conversations WHERE id = ?1 OR upload = (SELECT upload FROM conversations WHERE id = ?1) ORDER BY id", id)
	if err == nil && ids == nil {
		err = noConversation(id)
	}
	return ids, err
}

// Turn is a stored turn, apart from its conversation.
type Turn struct {
	Conversation int64
	Number       int // from 0
	Speaker      int
	Text         string
	HeldOut      bool
}

const turnColumns = "SELECT conversation, turn, speaker, text, held_out FROM turns "

func (t *Turn) fields() []any {
	return []any{&t.Conversation, &t.Number, &t.Speaker, &t.Text, &t.HeldOut}
}

// EachTurn visits the turns of every conversation, in order. The visitor must not use the workspace.
func (w *Workspace) EachTurn(visit func(Turn)) error {
	return each(w.db, func(rows *sql.Rows) error {
		var t Turn
		err := rows.Scan(t.fields()...)
		if err == nil {
			visit(t)
		}
		return err
	}, turnColumns+"ORDER BY conversation, turn")
}

// Turn returns one turn, counted from 0.
func (w *Workspace) Turn(id int64, number int) (t Turn, err error) {
	err = w.db.QueryRow(turnColumns+"WHERE conversation = ? AND turn = ?", id, number).Scan(t.fields()...)
	if errors.Is(err, sql.ErrNoRows) {
		err = noTurn(id, number)
	}
	return t, err
}

func noTurn(id int64, number int) error {
	return fmt.Errorf("turn %d of conversation %d %w", number+1, id, ErrNotFound)
}

// Delete erases a conversation, its labels, its file, and every cached vector.
func (w *Workspace) Delete(id int64) error { return w.deleteWhere("id = ?", id) }

// DeleteAll erases every conversation.
func (w *Workspace) DeleteAll() error { return w.deleteWhere("true") }

func (w *Workspace) deleteWhere(condition string, args ...any) error {
	// The vectors go first: were the process killed in between, they would otherwise outlive their text.
	if err := os.RemoveAll(w.VectorDir()); err != nil {
		return err
	}
	return w.erase(func(tx *sql.Tx) error {
		if err := forgetFiles(tx, condition, args...); err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE FROM conversations WHERE "+condition, args...); err != nil {
			return err
		}
		return dropUnusedUploads(tx)
	})
}

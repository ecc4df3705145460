package workspace

import (
	"database/sql"
	"fmt"
	"os"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/align"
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
	err = w.transact(func(tx *sql.Tx) error {
		err := each(tx, func(rows *sql.Rows) error {
			var e Entry
			err := rows.Scan(&e.ID, &e.Name, &e.Fingerprint, &e.Revision, jsonColumn{&e.Speakers}, &e.Turns, jsonColumn{&e.Reading})
			entries = append(entries, e)
			return err
		}, "SELECT id, name, fingerprint, revision, speakers, turns, reading FROM conversations "+where+" ORDER BY id", args...)
		for i := 0; err == nil && i < len(entries); i++ {
			var labels []rowLabel
			labels, err = w.memory.labelsOf(tx, entries[i].ID)
			entries[i].Labelled = len(codedTurns(labels))
		}
		return err
	})
	return entries, err
}

// A Likeness is what a stored conversation is recognised by.
type Likeness struct {
	ID                  int64
	Fingerprint, Origin string
	Words               string // its conversation's ID as it is now
	Sketch              align.Phrases
	Digest              string // of its file
}

// Likenesses has one for every conversation.
func (w *Workspace) Likenesses() (all []Likeness, err error) {
	err = each(w.db, func(rows *sql.Rows) error {
		var l Likeness
		err := rows.Scan(&l.ID, &l.Fingerprint, &l.Origin, &l.Words, jsonColumn{&l.Sketch}, &l.Digest)
		all = append(all, l)
		return err
	}, "SELECT c.id, fingerprint, origin, words, sketch, coalesce(digest, '') FROM conversations c LEFT JOIN uploads ON uploads.id = upload ORDER BY c.id")
	return all, err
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

func (w *Workspace) eachTurn(visit func(Turn), condition string, args ...any) error {
	var t Turn
	var texts []string
	flush := func() {
		if t.Text = strings.Join(texts, " "); t.Conversation != 0 {
			visit(t)
		}
	}
	err := each(w.db, func(rows *sql.Rows) error {
		var row Turn
		err := rows.Scan(&row.Conversation, &row.Number, &row.Speaker, &row.Text, &row.HeldOut)
		if row.Conversation != t.Conversation || row.Number != t.Number {
			flush()
			t, texts = row, texts[:0]
		}
		if t.HeldOut = t.HeldOut && row.HeldOut; row.Text != "" {
			texts = append(texts, row.Text)
		}
		return err
	}, "SELECT conversation, turn, speaker, text, held_out FROM source_rows WHERE "+condition+" ORDER BY conversation, turn, place", args...)
	if err == nil {
		flush()
	}
	return err
}

// Turn returns one turn, counted from 0.
func (w *Workspace) Turn(id int64, number int) (t Turn, err error) {
	if err = w.eachTurn(func(found Turn) { t = found }, "conversation = ? AND turn = ?", id, number); err == nil && t.Conversation == 0 {
		err = noTurn(id, number)
	}
	return t, err
}

func noTurn(id int64, number int) error {
	return fmt.Errorf("turn %d of conversation %d %w", number+1, id, ErrNotFound)
}

// Delete erases a conversation, its labels, its file, and every cached vector.
func (w *Workspace) Delete(id int64) error {
	return w.deleteWhere(func(tx *sql.Tx) error { return noteDeleted(tx, id) }, "id = ?", id)
}

// DeleteAll erases every conversation.
func (w *Workspace) DeleteAll() error {
	return w.deleteWhere(func(*sql.Tx) error { return nil }, "true")
}

func (w *Workspace) deleteWhere(first func(*sql.Tx) error, condition string, args ...any) error {
	// The vectors go first: were the process killed in between, they would otherwise outlive their text.
	if err := os.RemoveAll(w.VectorDir()); err != nil {
		return err
	}
	return w.erase(func(tx *sql.Tx) error {
		if err := first(tx); err != nil {
			return err
		}
		if err := forgetFiles(tx, condition, args...); err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE FROM conversations WHERE "+condition, args...); err != nil {
			return err
		}
		return dropUnusedUploads(tx)
	})
}

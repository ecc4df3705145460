package workspace

import (
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Excerpt is a stretch that someone starred: turns First to Last, from 0 and both included. It is stored by the rows at its ends.
type Excerpt struct {
	ID, Conversation int64
	First, Last      int
	Note             string
}

// ErrEnds refuses an excerpt that does not lie within its conversation.
var ErrEnds = errors.New("an excerpt must end no earlier than it begins, and lie within its conversation")

// Excerpts returns a conversation's excerpts, or with id 0 those of all, in the order of their turns.
func (w *Workspace) Excerpts(id int64) ([]Excerpt, error) {
	return readExcerpts(w.db, "?1 IN (0, e.conversation)", id)
}

func readExcerpts(from querier, condition string, args ...any) (excerpts []Excerpt, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var e Excerpt
		err := rows.Scan(&e.ID, &e.Conversation, &e.First, &e.Last, &e.Note)
		excerpts = append(excerpts, e)
		return err
	}, `SELECT e.id, e.conversation, f.turn, iif(l.conversation = f.conversation, max(l.turn, f.turn), c.turns - 1) AS last_turn, note
		FROM excerpts e JOIN source_rows f ON f.id = first_row JOIN source_rows l ON l.id = last_row JOIN conversations c ON c.id = e.conversation
		WHERE `+condition+" ORDER BY e.conversation, f.turn, last_turn, e.id", args...)
	return excerpts, err
}

// Excerpt returns one.
func (w *Workspace) Excerpt(id int64) (Excerpt, error) {
	found, err := readExcerpts(w.db, "e.id = ?", id)
	if err != nil {
		return Excerpt{}, err
	} else if found == nil {
		return Excerpt{}, fmt.Errorf("excerpt %d %w", id, ErrNotFound)
	}
	return found[0], nil
}

// SaveExcerpt changes the excerpt that has e's ID, or adds one if that is 0. A revision, if given, must be the conversation's.
func (w *Workspace) SaveExcerpt(e Excerpt, revision *int) (Excerpt, error) {
	entry, err := w.Entry(e.Conversation)
	switch {
	case err != nil:
		return e, err
	case revision != nil && *revision != entry.Revision:
		return e, ErrRevised
	case e.First < 0 || e.Last < e.First || e.Last >= entry.Turns:
		return e, fmt.Errorf("%w, which has turns 1 to %d", ErrEnds, entry.Turns)
	}
	// An end that is still in its turn stays on its row, so that a merge can be undone.
	err = w.db.QueryRow(`WITH first AS (SELECT id FROM source_rows WHERE conversation = ?2 AND turn = ?3 ORDER BY place),
			last AS (SELECT id FROM source_rows WHERE conversation = ?2 AND turn = ?4 ORDER BY place DESC)
		INSERT INTO excerpts (id, conversation, first_row, last_row, note, added) VALUES (nullif(?1, 0), ?2, (SELECT id FROM first), (SELECT id FROM last), ?5, ?6)
		ON CONFLICT (id) DO UPDATE SET note = ?5, first_row = iif(first_row IN first, first_row, excluded.first_row),
			last_row = iif(last_row IN last, last_row, excluded.last_row) RETURNING id`,
		e.ID, e.Conversation, e.First, e.Last, e.Note, time.Now().UTC().Format(time.RFC3339)).Scan(&e.ID)
	return e, err
}

// DeleteExcerpt removes an excerpt and its note.
func (w *Workspace) DeleteExcerpt(id int64) error {
	_, err := w.db.Exec("DELETE FROM excerpts WHERE id = ?", id)
	return err
}

package workspace

import (
	"database/sql"
	"errors"
)

// KeepStar is called before an excerpt's ends are moved, and remembers the first that it had.
func (w *Workspace) KeepStar(e Excerpt) error {
	_, err := w.db.Exec("INSERT OR IGNORE INTO stars SELECT id, first_row, last_row FROM excerpts WHERE id = ?", e.ID)
	return err
}

// Star returns the turns at which an excerpt was starred.
func (w *Workspace) Star(e Excerpt) (first, last int, err error) {
	err = w.db.QueryRow(`SELECT f.turn, l.turn FROM stars JOIN source_rows f ON f.id = first_row JOIN source_rows l ON l.id = last_row
		WHERE excerpt = ?1 AND f.conversation = ?2 AND l.conversation = ?2`, e.ID, e.Conversation).Scan(&first, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return e.First, e.Last, nil
	}
	return first, last, err
}

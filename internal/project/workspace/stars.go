package workspace

import (
	"database/sql"
	"errors"
)

// KeepStar is called before an excerpt's ends are moved, and remembers the first that it had.
func (w *Workspace) KeepStar(e Excerpt) error {
	_, err := w.db.Exec("INSERT OR IGNORE INTO stars VALUES (?, ?, ?)", e.ID, e.First, e.Last)
	return err
}

// Star returns the turns at which an excerpt was starred.
func (w *Workspace) Star(e Excerpt) (first, last int, err error) {
	err = w.db.QueryRow("SELECT first_turn, last_turn FROM stars WHERE excerpt = ?", e.ID).Scan(&first, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return e.First, e.Last, nil
	}
	return first, last, err
}

package workspace

import (
	"database/sql"
	"errors"
)

// ErrTwoCoders refuses to put two coders' labels of one turn under one name.
var ErrTwoCoders = errors.New("both names have labelled some of the same turns, so one would overwrite the other; nothing was moved")

// Coders lists everyone who has given a code.
func (w *Workspace) Coders() ([]string, error) {
	return column[string](w.db, "SELECT DISTINCT coder FROM labels WHERE codes != 0 ORDER BY coder")
}

// RenameCoder moves a coder's labels and history to another name. They are left cleared under the old, so that no file brings them back.
// The labels that came with the conversations in except stay where they are.
func (w *Workspace) RenameCoder(from, to string, except []int64) error {
	const (
		movable = "(later OR source_row NOT IN (SELECT id FROM source_rows WHERE conversation IN (SELECT value FROM json_each(?3))))"
		given   = "(codes != 0 OR memo != '') AND " + movable
	)
	ids := idList(except)
	return w.change(func(tx *sql.Tx) error {
		shared, err := column[int](tx, "SELECT 1 FROM "+labelledRows+" WHERE coder IN (?1, ?2) AND "+given+" GROUP BY conversation, turn, dimension HAVING count(DISTINCT coder) > 1 LIMIT 1", from, to, ids)
		if err == nil && shared != nil {
			err = ErrTwoCoders
		}
		for _, statement := range []string{
			"INSERT INTO labels SELECT source_row, ?2, dimension, codes, memo, version, true, batch FROM labels WHERE coder = ?1 AND " + given +
				" ON CONFLICT DO UPDATE SET codes = excluded.codes, memo = excluded.memo, batch = excluded.batch, version = version + 1, later = true",
			"UPDATE labels SET codes = 0, memo = '', version = version + 1, later = true WHERE coder = ?1 AND coder != ?2 AND " + movable,
			"UPDATE history SET coder = ?2 WHERE coder = ?1",
		} {
			if err == nil {
				_, err = tx.Exec(statement, from, to, ids)
			}
		}
		return err
	})
}

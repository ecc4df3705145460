package workspace

import (
	"database/sql"
	"fmt"
)

// Event is a change that a person made to a label. Its Label is what they made of it, without a version.
type Event struct {
	ID int64
	Label
	OldCodes uint64
	OldMemo  string
	Made     string // RFC 3339
	Undone   bool
}

// History returns up to limit events, the latest first. It starts before the event with that id, unless that is 0. A nil coder is everyone.
func (w *Workspace) History(coder *string, before int64, limit int) ([]Event, error) {
	return readEvents(w.db, "(?1 IS NULL OR coder = ?1) AND (?2 = 0 OR id < ?2) ORDER BY id DESC LIMIT ?3", coder, before, limit)
}

func readEvents(from querier, condition string, args ...any) (events []Event, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var e Event
		err := rows.Scan(&e.ID, &e.Conversation, &e.Turn, &e.Coder, &e.Dimension, codesColumn{&e.Codes}, &e.Memo, codesColumn{&e.OldCodes}, &e.OldMemo, &e.Made, &e.Undone)
		events = append(events, e)
		return err
	}, "SELECT * FROM history WHERE "+condition, args...)
	return events, err
}

// Undo gives a label what it had before an event, and returns it. If it has changed since, the error is a ConflictError.
func (w *Workspace) Undo(event int64) (l Label, err error) {
	err = w.change(func(tx *sql.Tx) error {
		events, err := readEvents(tx, "id = ?", event)
		if err != nil {
			return err
		}
		if events == nil {
			return fmt.Errorf("change %d %w", event, ErrNotFound)
		}
		e := events[0]
		if l, err = present(tx, e.Label); err != nil {
			return err
		}
		if e.Undone || l.Codes != e.Codes || l.Memo != e.Memo {
			return ConflictError{l}
		}
		l.Codes, l.Memo, l.Version = e.OldCodes, e.OldMemo, l.Version+1
		if _, err := tx.Exec("UPDATE history SET undone = true WHERE id = ?", event); err != nil {
			return err
		}
		return writeLabel(tx, l)
	})
	return l, err
}

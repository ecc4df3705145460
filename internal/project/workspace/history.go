package workspace

import (
	"database/sql"
	"fmt"
	"slices"
	"time"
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

// A line is one row's part of an Event.
type line struct {
	Event
	id, row, oldBatch int64
}

func nextChange(tx *sql.Tx) (id int64, err error) {
	err = tx.QueryRow("SELECT 1 + coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'history'), 0)").Scan(&id)
	return id, err
}

func note(tx *sql.Tx, change int64, was, is rowLabel) error {
	_, err := tx.Exec("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, false)", change, is.row, is.Coder, is.Dimension,
		int64(is.Codes), is.Memo, int64(was.Codes), was.Memo, was.batch, time.Now().UTC().Format(time.RFC3339))
	return err
}

// History returns up to limit events, the latest first. It starts before the event with that id, unless that is 0. A nil coder is everyone.
func (w *Workspace) History(coder *string, before int64, limit int) (events []Event, err error) {
	lines, err := readLines(w.db, `change IN (SELECT DISTINCT change FROM history WHERE (?1 IS NULL OR coder = ?1) AND (?2 = 0 OR change < ?2)
		ORDER BY change DESC LIMIT ?3)`, coder, before, limit)
	for _, l := range lines {
		if len(events) == 0 || events[len(events)-1].ID != l.ID {
			events = append(events, l.Event)
			continue
		}
		e := &events[len(events)-1]
		e.join(l.Label)
		e.OldCodes, e.OldMemo = e.OldCodes|l.OldCodes, joinMemos(e.OldMemo, l.OldMemo)
	}
	return events, err
}

// readLines puts first, in each event, a row that still has its codes.
func readLines(from querier, condition string, args ...any) (lines []line, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var l line
		err := rows.Scan(&l.id, &l.ID, &l.row, &l.Conversation, &l.Turn, &l.Coder, &l.Dimension, codesColumn{&l.Codes}, &l.Memo,
			codesColumn{&l.OldCodes}, &l.OldMemo, &l.oldBatch, &l.Made, &l.Undone)
		lines = append(lines, l)
		return err
	}, `SELECT history.id, change, source_row, conversation, turn, coder, dimension, codes, memo, old_codes, old_memo, old_batch, made, undone
		FROM history JOIN source_rows ON source_rows.id = source_row WHERE `+condition+" ORDER BY change DESC, codes = 0, place", args...)
	return lines, err
}

// Undo gives a label's rows what they had before an event, and returns it. If it has changed since, the error is a ConflictError.
func (w *Workspace) Undo(event int64) (l Label, err error) {
	err = w.change(func(tx *sql.Tx) error {
		lines, err := readLines(tx, "change = ?", event)
		if err != nil {
			return err
		}
		if lines == nil {
			return fmt.Errorf("change %d %w", event, ErrNotFound)
		}
		var restored []rowLabel
		for _, e := range lines {
			whole, parts, err := present(tx, e.Label)
			if err != nil {
				return err
			}
			part := parts[slices.IndexFunc(parts, func(part rowLabel) bool { return part.row == e.row })]
			if e.Undone || part.Codes != e.Codes || part.Memo != e.Memo {
				return ConflictError{whole}
			}
			part.Codes, part.Memo, part.batch, part.Version, part.later = e.OldCodes, e.OldMemo, e.oldBatch, whole.Version+1, true
			restored = append(restored, part)
		}
		if err := forAll(tx, putLabel, len(restored), func(i int) []any { return restored[i].columns() }); err != nil {
			return err
		}
		if _, err := tx.Exec("UPDATE history SET undone = true WHERE change = ?", event); err != nil {
			return err
		}
		l, _, err = present(tx, lines[0].Label)
		return err
	})
	return l, err
}

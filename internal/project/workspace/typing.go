package workspace

import (
	"database/sql"
	"time"
)

// JoinTyping makes one event of a memo that is saved again and again as it is typed. It returns the id that the event then has.
func (w *Workspace) JoinTyping(coder string, event int64) (int64, error) {
	const longestPause = time.Minute
	events, err := w.History(&coder, event+1, 2)
	if err != nil || len(events) < 2 {
		return event, err
	}
	next, last := events[0], events[1]
	made, _ := time.Parse(time.RFC3339, last.Made)
	if last.Key != next.Key || last.Dimension != next.Dimension || last.Undone || last.Codes != last.OldCodes || last.Codes != next.Codes || time.Since(made) > longestPause {
		return event, nil
	}
	return last.ID, w.transact(func(tx *sql.Tx) error {
		// Where the turn has gained rows in between, their lines join the earlier event as they are.
		_, err := tx.Exec(`UPDATE history SET (old_codes, old_memo, old_batch) = (was.old_codes, was.old_memo, was.old_batch)
			FROM history was WHERE history.change = ? AND was.change = ? AND was.source_row = history.source_row`, next.ID, last.ID)
		if err == nil {
			_, err = tx.Exec("DELETE FROM history WHERE change = ?", last.ID)
		}
		if err == nil {
			_, err = tx.Exec("UPDATE history SET change = ? WHERE change = ?", last.ID, next.ID)
		}
		return err
	})
}

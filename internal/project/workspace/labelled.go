package workspace

import "database/sql"

// LabelledTurns lists, for each conversation and in order, the turns to which anyone has given a code.
func (w *Workspace) LabelledTurns() (map[int64][]int, error) {
	turns := map[int64][]int{}
	return turns, each(w.db, func(rows *sql.Rows) error {
		var key Key
		err := rows.Scan(&key.Conversation, &key.Turn)
		turns[key.Conversation] = append(turns[key.Conversation], key.Turn)
		return err
	}, "SELECT DISTINCT conversation, turn FROM "+labelledRows+" WHERE codes != 0 ORDER BY conversation, turn")
}

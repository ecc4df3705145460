package workspace

import "database/sql"

// eachLabelling visits a conversation's labels, or with id 0 those of each in turn.
func (w *Workspace) eachLabelling(id int64, visit func(id int64, labels []rowLabel)) error {
	return w.transact(func(tx *sql.Tx) error {
		ids, err := column[int64](tx, "SELECT id FROM conversations WHERE ?1 IN (0, id) ORDER BY id", id)
		for i := 0; err == nil && i < len(ids); i++ {
			var labels []rowLabel
			if labels, err = w.memory.labelsOf(tx, ids[i]); err == nil {
				visit(ids[i], labels)
			}
		}
		return err
	})
}

// Labels returns a conversation's labels, or with id 0 those of all, in the order of their turns.
func (w *Workspace) Labels(id int64) (all []Label, err error) {
	err = w.eachLabelling(id, func(_ int64, labels []rowLabel) { all = append(all, joinRows(labels)...) })
	return all, err
}

// LabelledTurns lists, for each conversation and in order, the turns to which anyone has given a code.
func (w *Workspace) LabelledTurns() (map[int64][]int, error) {
	turns := map[int64][]int{}
	return turns, w.eachLabelling(0, func(id int64, labels []rowLabel) { turns[id] = codedTurns(labels) })
}

func codedTurns(labels []rowLabel) (turns []int) {
	for _, l := range labels {
		if l.Codes != 0 && (turns == nil || turns[len(turns)-1] != l.Turn) {
			turns = append(turns, l.Turn)
		}
	}
	return turns
}

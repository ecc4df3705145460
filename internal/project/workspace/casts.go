package workspace

import "database/sql"

// Casts returns every conversation's record without its rows and turns: enough to tell who is who.
func (w *Workspace) Casts() (all []*Record, err error) {
	err = each(w.db, func(rows *sql.Rows) error {
		r, d := new(Record), details{}
		err := rows.Scan(&r.ID, &r.Name, &r.Revision, &r.Fingerprint, jsonColumn{&r.Speakers}, jsonColumn{&r.Reading}, jsonColumn{&d})
		r.take(d)
		all = append(all, r)
		return err
	}, "SELECT id, name, revision, fingerprint, speakers, reading, details FROM conversations ORDER BY id")
	return all, err
}

// SaveCasts stores the roles and ties of records, all or none.
func (w *Workspace) SaveCasts(records []*Record) error {
	return w.change(func(tx *sql.Tx) error { return saveCasts(tx, records) })
}

func saveCasts(tx *sql.Tx, records []*Record) error {
	return forAll(tx, "UPDATE conversations SET details = ? WHERE id = ?", len(records), func(i int) []any { return []any{records[i].details(), records[i].ID} })
}

// TurnsBySpeaker counts each conversation's turns by their speaker's index.
func (w *Workspace) TurnsBySpeaker() (map[int64]map[int]int, error) {
	counts := map[int64]map[int]int{}
	return counts, each(w.db, func(rows *sql.Rows) error {
		var id int64
		var speaker, turns int
		err := rows.Scan(&id, &speaker, &turns)
		if counts[id] == nil {
			counts[id] = map[int]int{}
		}
		counts[id][speaker] = turns
		return err
	}, "SELECT conversation, speaker, count(*) FROM source_rows WHERE opens GROUP BY conversation, speaker")
}

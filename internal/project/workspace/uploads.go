package workspace

import (
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/align"
)

// Upload is a file that conversations were read from.
type Upload struct {
	Digest  string
	Options Options
	Data    []byte // nil if it is not kept
	Deleted []Deleted
}

// Deleted is enough to know a deleted conversation when the rest of its file is read again. It goes with the last of them.
type Deleted struct {
	Sketch align.Phrases `json:"sketch"`
	// Lines are where its rows were, in the file with that Digest: the first and last line of each.
	Digest string   `json:"digest"`
	Lines  [][2]int `json:"lines"`
}

func noteDeleted(tx *sql.Tx, id int64) error {
	r, err := readRecord(tx, id)
	if err != nil {
		return err
	}
	d := Deleted{Sketch: r.Phrases().Sketch(), Digest: r.Digest}
	for _, row := range r.Rows {
		d.Lines = append(d.Lines, [2]int{row.FirstRow, row.LastRow})
	}
	_, err = tx.Exec("UPDATE uploads SET deleted = json_insert(deleted, '$[#]', json(?)) WHERE digest = ?", jsonColumn{d}, r.Digest)
	return err
}

// Options are those with which a file was read, and the headers among which its columns were chosen.
type Options struct {
	Fields  map[string]string `json:"options,omitempty"`
	Columns []string          `json:"columns,omitempty"`
}

// WithoutNames leaves out whatever may name a person.
func (o Options) WithoutNames() Options {
	fields := maps.Clone(o.Fields)
	for _, name := range []string{"speakers", "teachers", "sheet", "tiers"} {
		delete(fields, name)
	}
	return Options{Fields: fields}
}

// Upload returns one by its id, or an empty one for 0.
func (w *Workspace) Upload(id int64) (u Upload, err error) {
	err = w.db.QueryRow("SELECT digest, options, data, deleted FROM uploads WHERE id = ?", id).Scan(&u.Digest, jsonColumn{&u.Options}, &u.Data, jsonColumn{&u.Deleted})
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return u, err
}

// insertUpload keeps no bytes that were erased for the sake of a conversation that is still here.
func insertUpload(tx *sql.Tx, u *Upload, replaced []int64) (id int64, err error) {
	err = tx.QueryRow(`INSERT INTO uploads (digest, options, deleted, data) VALUES (?1, ?2, ?5, iif(EXISTS (
			SELECT 1 FROM uploads JOIN conversations c ON upload = uploads.id
			WHERE digest = ?1 AND data IS NULL AND c.id NOT IN (SELECT value FROM json_each(?4))), NULL, ?3)) RETURNING id`,
		u.Digest, jsonColumn{u.Options}, u.Data, idList(replaced), jsonColumn{append([]Deleted{}, u.Deleted...)}).Scan(&id)
	return id, err
}

// forgetFiles erases every copy of the files of the conversations that meet a condition, with the options that may name people.
func forgetFiles(tx *sql.Tx, condition string, args ...any) error {
	options := map[int64]Options{}
	err := each(tx, func(rows *sql.Rows) error {
		var id int64
		var o Options
		err := rows.Scan(&id, jsonColumn{&o})
		options[id] = o.WithoutNames()
		return err
	}, "SELECT id, options FROM uploads WHERE digest IN (SELECT digest FROM uploads WHERE id IN (SELECT upload FROM conversations WHERE "+condition+"))", args...)
	if err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(options))
	return forAll(tx, "UPDATE uploads SET data = NULL, options = ? WHERE id = ?", len(ids), func(i int) []any { return []any{jsonColumn{options[ids[i]]}, ids[i]} })
}

func dropUnusedUploads(tx *sql.Tx) error {
	_, err := tx.Exec("DELETE FROM uploads WHERE NOT EXISTS (SELECT 1 FROM conversations WHERE upload = uploads.id)")
	return err
}

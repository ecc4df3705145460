package workspace

import (
	"database/sql"
	"errors"
	"maps"
	"os"
	"slices"
)

// Change adds and revises conversations, all or none.
type Change struct {
	Drafts []Draft
	// Upload, if there is one, is the file of every draft that is not Kept.
	Upload *Upload
	// Moves says where each turn goes, for the stored conversations that the drafts replace. One whose ID no draft has is erased.
	Moves map[int64][]Place
	// Reread lists those of them that lose the labels which came with them, since the drafts bring their file's anew.
	Reread []int64
	// Hide, if set, takes names out of memos and notes. The files and the cached vectors, which hold them too, are erased.
	Hide func(string) string
}

// Erases reports whether the change may take away words that are stored.
func (c Change) Erases() bool { return len(c.Moves) > 0 && (c.Hide != nil || c.Upload != nil) }

// Draft is a conversation to store, under its ID if it has one. Its Annotations are added where their coders have none.
type Draft struct {
	*Record
	// Kept leaves the stored conversation as it is, but for those labels.
	Kept bool
}

// Place is a turn of one of a change's drafts.
type Place struct{ Draft, Turn int }

// Nowhere is the place of a turn that no draft has.
var Nowhere = Place{-1, -1}

// Outcome is what became of a draft.
type Outcome struct {
	ID int64
	// Existing is set if the conversation was here already.
	Existing  bool
	NewLabels int
	// Disagreed counts the file's labels that were passed over, because their coder has since changed or cleared them.
	Disagreed int
}

// Apply makes a change. If that would lose a label, the error is ErrLabelsAtStake. A name that is taken gets a number.
func (w *Workspace) Apply(c Change) (outcomes []Outcome, err error) {
	apply := func(tx *sql.Tx) error {
		outcomes, err = c.apply(tx)
		return err
	}
	if len(c.Moves) == 0 {
		err = w.change(apply)
		return outcomes, err
	}
	if c.Erases() {
		if err := os.RemoveAll(w.VectorDir()); err != nil {
			return nil, err
		}
	}
	err = w.erase(apply)
	return outcomes, err
}

const amongIDs = " IN (SELECT value FROM json_each(?))"

func (c Change) apply(tx *sql.Tx) (outcomes []Outcome, err error) {
	replaced := slices.Sorted(maps.Keys(c.Moves))
	moving, err := c.pack(tx, replaced)
	if err != nil {
		return nil, err
	}
	var upload int64
	if c.Upload != nil && slices.ContainsFunc(c.Drafts, func(d Draft) bool { return !d.Kept }) {
		if upload, err = insertUpload(tx, c.Upload, replaced); err != nil {
			return nil, err
		}
	}
	outcomes = make([]Outcome, len(c.Drafts))
	for i, d := range c.Drafts {
		if upload != 0 {
			d.Upload = upload
		}
		if outcomes[i], err = d.write(tx); err != nil {
			return nil, err
		}
	}
	if err := moving.unpack(tx, outcomes); err != nil {
		return nil, err
	}
	for i, d := range c.Drafts {
		if err := addLabels(tx, d.Turns, d.Kept, &outcomes[i]); err != nil {
			return nil, err
		}
	}
	if replaced == nil {
		return outcomes, nil
	}
	gone := slices.DeleteFunc(replaced, func(id int64) bool {
		return slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.ID == id })
	})
	if _, err := tx.Exec("DELETE FROM conversations WHERE id"+amongIDs, jsonColumn{gone}); err != nil {
		return nil, err
	}
	return outcomes, dropUnusedUploads(tx)
}

func (d Draft) write(tx *sql.Tx) (Outcome, error) {
	if d.Kept {
		return Outcome{ID: d.ID, Existing: true}, nil
	}
	twin := Outcome{Existing: true} // A file may hold one conversation twice.
	err := tx.QueryRow("SELECT id FROM conversations WHERE fingerprint = ? AND turns = ? AND id != ?", d.Fingerprint, len(d.Turns), d.ID).Scan(&twin.ID)
	if !errors.Is(err, sql.ErrNoRows) {
		return twin, err
	}
	existing := d.ID != 0
	err = writeRecord(tx, d.Record)
	return Outcome{ID: d.ID, Existing: existing}, err
}

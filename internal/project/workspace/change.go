package workspace

import (
	"database/sql"
	"errors"
	"os"
	"slices"
)

// Change adds and revises conversations, all or none.
type Change struct {
	Drafts []Draft
	// Upload, if there is one, is the file of every draft that is not Kept.
	Upload *Upload
	// Replaced lists the stored conversations whose rows the drafts take over. A row, or a conversation, that no draft has is erased.
	Replaced []int64
	// Reread lists those of them that lose the labels which came with them, since the drafts bring their file's anew.
	Reread []int64
	// Hide, if set, takes names out of memos and notes. The files and the cached vectors, which hold them too, are erased.
	Hide func(string) string
	// Everywhere extends Hide to the memos and notes of every conversation, and to what Elsewhere returns. HideInID is for its ids.
	Everywhere bool
	HideInID   func(string) string
	// Casts, of other conversations, and Settings are stored with the change.
	Casts    []*Record
	Settings map[string]any
}

// Erases reports whether the change may take away words that are stored.
func (c Change) Erases() bool { return len(c.Replaced) > 0 && (c.Hide != nil || c.Upload != nil) }

// Draft is a conversation to store, under its ID if it has one.
type Draft struct {
	*Record
	// Kept leaves the stored conversation as it is, but for the labels.
	Kept bool
	// Labels are a file's. They are added where their coders have none, and with Overrides also in place of those that an earlier file gave.
	Labels    []Given
	Overrides bool
}

// Outcome is what became of a draft.
type Outcome struct {
	ID int64
	// Existing is set if the conversation was here already.
	Existing  bool
	NewLabels int
	// Disagreed counts the file's labels that were passed over, because their coder has since changed or cleared them.
	Disagreed int
	// Divided counts the labels that were given to a turn which is now several. Each has stayed with one of those.
	Divided int
}

// ErrTwin refuses to make one conversation the very copy of another.
var ErrTwin = errors.New("that would make it a copy of another conversation of the workspace, so nothing was changed; check that this is the right file")

// Apply makes a change. If that would lose a label, the error is ErrLabelsAtStake. A name that is taken gets a number.
func (w *Workspace) Apply(c Change) (outcomes []Outcome, err error) {
	apply := func(tx *sql.Tx) error {
		outcomes, err = c.apply(tx)
		return err
	}
	if len(c.Replaced) == 0 {
		err = w.transact(func(tx *sql.Tx) error {
			for _, d := range c.Drafts { // Other conversations stay as they are.
				w.memory.rows.forget(d.ID)
				w.memory.labels.forget(d.ID)
			}
			return apply(tx)
		})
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

// idList is for amongIDs.
func idList(ids []int64) jsonColumn { return jsonColumn{append([]int64{}, ids...)} }

func (c Change) apply(tx *sql.Tx) (outcomes []Outcome, err error) {
	handover, err := c.begin(tx)
	if err != nil {
		return nil, err
	}
	var upload int64
	if c.Upload != nil && slices.ContainsFunc(c.Drafts, func(d Draft) bool { return !d.Kept }) {
		if upload, err = insertUpload(tx, c.Upload, c.Replaced); err != nil {
			return nil, err
		}
	}
	outcomes = make([]Outcome, len(c.Drafts))
	for i, d := range c.Drafts {
		if upload != 0 {
			d.Upload = upload
		}
		if outcomes[i], err = d.write(tx, handover.parts); err != nil {
			return nil, err
		}
	}
	if err := handover.finish(tx, outcomes); err != nil {
		return nil, err
	}
	for i, d := range c.Drafts {
		if err := addLabels(tx, d, &outcomes[i]); err != nil {
			return nil, err
		}
	}
	if err := saveCasts(tx, c.Casts); err != nil {
		return nil, err
	}
	for name, value := range c.Settings {
		if _, err := tx.Exec(setSetting, name, jsonColumn{value}); err != nil {
			return nil, err
		}
	}
	if c.Replaced == nil {
		return outcomes, nil
	}
	gone := slices.DeleteFunc(slices.Clone(c.Replaced), func(id int64) bool {
		return slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.ID == id })
	})
	if _, err := tx.Exec("DELETE FROM conversations WHERE id"+amongIDs, idList(gone)); err != nil {
		return nil, err
	}
	if err := c.hideTyped(tx, outcomes); err != nil {
		return nil, err
	}
	return outcomes, dropUnusedUploads(tx)
}

func (d Draft) write(tx *sql.Tx, parts map[int64][]*Row) (Outcome, error) {
	if d.Kept {
		return Outcome{ID: d.ID, Existing: true}, nil
	}
	var twin int64
	switch err := tx.QueryRow("SELECT id FROM conversations WHERE fingerprint = ? AND id != ?", d.Fingerprint, d.ID).Scan(&twin); {
	case err == nil && d.ID != 0:
		return Outcome{}, ErrTwin
	case err == nil: // A file may hold one conversation twice.
		return Outcome{ID: twin, Existing: true}, nil
	case !errors.Is(err, sql.ErrNoRows):
		return Outcome{}, err
	}
	existing := d.ID != 0
	err := writeRecord(tx, d.Record, parts)
	return Outcome{ID: d.ID, Existing: existing}, err
}

package workspace

import (
	"database/sql"
	"errors"
	"math/bits"
	"time"

	"github.com/mechtrace/mechtrace/transcript"
)

// ErrRevised refuses a label for a turn whose number may have come to mean other words.
var ErrRevised = errors.New("the conversation has been changed since this page showed it, so nothing was saved")

// Key is a turn, counted from 0, of a stored conversation.
type Key struct {
	Conversation int64
	Turn         int
}

// Label is what one coder says of one turn in one dimension. Its Codes are 0 if it was cleared, or holds only a memo.
type Label struct {
	Key
	transcript.Annotation
	Memo    string
	Version int // 0 if it was never given
	later   bool
}

// A ConflictError refuses to overwrite a label that its writer has not seen.
type ConflictError struct{ Present Label }

func (ConflictError) Error() string {
	return "that label has been changed since this page showed it, perhaps in another tab, and was left as it is"
}

// Labels returns a conversation's labels, or with id 0 those of all, in the order of their turns.
func (w *Workspace) Labels(id int64) ([]Label, error) {
	if id == 0 {
		return readLabels(w.db, "true")
	}
	return readLabels(w.db, "conversation = ?", id)
}

// Alone returns a conversation of just one turn's annotations and its speaker's role.
func (w *Workspace) Alone(key Key) (c transcript.Conversation, err error) {
	c = transcript.Conversation{Turns: make([]transcript.Turn, 1), Members: make([]transcript.Member, 1)}
	err = w.db.QueryRow(`SELECT details -> 'members' -> speaker FROM turns JOIN conversations ON id = conversation WHERE id = ? AND turn = ?`,
		key.Conversation, key.Turn).Scan(jsonColumn{&c.Members[0]})
	if errors.Is(err, sql.ErrNoRows) {
		return c, noTurn(key.Conversation, key.Turn)
	}
	labels, labelsErr := readLabels(w.db, "conversation = ? AND turn = ? AND codes != 0", key.Conversation, key.Turn)
	for _, l := range labels {
		c.Turns[0].Annotations = append(c.Turns[0].Annotations, l.Annotation)
	}
	return c, errors.Join(err, labelsErr)
}

func readLabels(from querier, condition string, args ...any) (labels []Label, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var l Label
		err := rows.Scan(&l.Conversation, &l.Turn, &l.Coder, &l.Dimension, codesColumn{&l.Codes}, &l.Memo, &l.Version, &l.later)
		labels = append(labels, l)
		return err
	}, "SELECT * FROM labels WHERE "+condition+" ORDER BY conversation, turn, coder, dimension", args...)
	return labels, err
}

// codesColumn reads a set of codes, whose last class is the sign of SQLite's integer.
type codesColumn struct{ codes *uint64 }

func (c codesColumn) Scan(value any) error {
	signed, _ := value.(int64)
	*c.codes = uint64(signed)
	return nil
}

// present returns what is stored in a label's place.
func present(tx *sql.Tx, l Label) (Label, error) {
	found, err := readLabels(tx, "conversation = ? AND turn = ? AND coder = ? AND dimension = ?", l.Conversation, l.Turn, l.Coder, l.Dimension)
	if len(found) == 0 {
		return Label{Key: l.Key, Annotation: transcript.Annotation{Coder: l.Coder, Dimension: l.Dimension}}, err
	}
	return found[0], err
}

// Seen is what the writer of a label last saw. A nil field is not checked.
type Seen struct{ Version, Revision *int }

// SetLabel stores a label, and returns it with its new version and the id of its Event. With keepMemo it leaves the memo alone.
func (w *Workspace) SetLabel(l Label, keepMemo bool, seen Seen) (_ Label, event int64, err error) {
	err = w.change(func(tx *sql.Tx) error {
		var revision, turns int
		err := tx.QueryRow("SELECT revision, turns FROM conversations WHERE id = ?", l.Conversation).Scan(&revision, &turns)
		switch {
		case err == nil && seen.Revision != nil && *seen.Revision != revision:
			return ErrRevised
		case errors.Is(err, sql.ErrNoRows) || err == nil && (l.Turn < 0 || l.Turn >= turns):
			return noTurn(l.Conversation, l.Turn)
		case err != nil:
			return err
		}
		old, err := present(tx, l)
		if err != nil {
			return err
		}
		if seen.Version != nil && *seen.Version != old.Version {
			return ConflictError{old}
		}
		if l.Version = old.Version + 1; keepMemo {
			l.Memo = old.Memo
		}
		if err := writeLabel(tx, l); err != nil {
			return err
		}
		return tx.QueryRow("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, false) RETURNING id", l.Conversation, l.Turn, l.Coder, l.Dimension,
			int64(l.Codes), l.Memo, int64(old.Codes), old.Memo, time.Now().UTC().Format(time.RFC3339)).Scan(&event)
	})
	return l, event, err
}

func writeLabel(tx *sql.Tx, l Label) error {
	_, err := tx.Exec("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, true)", l.Conversation, l.Turn, l.Coder, l.Dimension, int64(l.Codes), l.Memo, l.Version)
	return err
}

// addLabels stores a file's annotations where their coders have never had any.
func addLabels(tx *sql.Tx, turns []transcript.Turn, later bool, o *Outcome) error {
	type place struct {
		turn, dimension int
		coder           string
	}
	stored, err := readLabels(tx, "conversation = ?", o.ID)
	if err != nil {
		return err
	}
	byPlace := map[place]Label{}
	for _, l := range stored {
		byPlace[place{l.Turn, l.Dimension, l.Coder}] = l
	}
	var rows [][]any
	for t, turn := range turns {
		for _, a := range turn.Annotations {
			highest := uint64(1) << (bits.Len64(a.Codes) - 1) // which is all that format 1 kept of a file's codes
			if have, ok := byPlace[place{t, a.Dimension, a.Coder}]; !ok {
				rows = append(rows, []any{o.ID, t, a.Coder, a.Dimension, int64(a.Codes), later})
			} else if have.Codes != a.Codes && (have.later || have.Codes != highest) {
				o.Disagreed++
			}
		}
	}
	o.NewLabels = len(rows)
	return forAll(tx, "INSERT INTO labels VALUES (?, ?, ?, ?, ?, '', 1, ?)", len(rows), func(i int) []any { return rows[i] })
}

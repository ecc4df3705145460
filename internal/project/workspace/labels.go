package workspace

import (
	"database/sql"
	"errors"
	"math/bits"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript"
)

// ErrRevised refuses a label for a turn whose number may have come to mean other words.
var ErrRevised = errors.New("the conversation has been changed since this page showed it, so nothing was saved")

// Key is a turn, counted from 0, of a stored conversation.
type Key struct {
	Conversation int64
	Turn         int
}

// Label is what one coder says of one turn in one dimension: all that its rows hold. Its Codes are 0 if it was cleared, or holds only a memo.
type Label struct {
	Key
	transcript.Annotation
	Memo    string
	Version int // 0 if it was never given
	later   bool
}

// A rowLabel is what is stored: one row's part of a Label.
type rowLabel struct {
	Label
	row, batch int64
}

func (l Label) samePlace(other Label) bool {
	return l.Key == other.Key && l.Coder == other.Coder && l.Dimension == other.Dimension
}

// A ConflictError refuses to overwrite a label that its writer has not seen.
type ConflictError struct{ Present Label }

func (ConflictError) Error() string {
	return "that label has been changed since this page showed it, perhaps in another tab, and was left as it is"
}

// Label returns what is stored in a label's place. The revision, if given, is that under which the turn has its number.
func (w *Workspace) Label(place Label, revision *int) (l Label, err error) {
	err = w.transact(func(tx *sql.Tx) (err error) {
		if err = checkRevision(tx, place.Key, revision); err == nil {
			l, _, err = present(tx, place)
		}
		return err
	})
	return l, err
}

func checkRevision(tx *sql.Tx, key Key, seen *int) error {
	var revision int
	err := tx.QueryRow("SELECT revision FROM conversations WHERE id = ?", key.Conversation).Scan(&revision)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return noTurn(key.Conversation, key.Turn)
	case err == nil && seen != nil && *seen != revision:
		return ErrRevised
	}
	return err
}

// Alone returns a conversation of just one turn's annotations and its speaker's role.
func (w *Workspace) Alone(key Key) (c transcript.Conversation, err error) {
	c = transcript.Conversation{Turns: make([]transcript.Turn, 1), Members: make([]transcript.Member, 1)}
	err = w.db.QueryRow(`SELECT details -> 'members' -> speaker FROM source_rows JOIN conversations c ON c.id = conversation WHERE c.id = ? AND turn = ?`,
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

const labelledRows = "labels JOIN source_rows ON source_rows.id = source_row"

func readRowLabels(from querier, condition string, args ...any) (labels []rowLabel, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var l rowLabel
		err := rows.Scan(&l.Conversation, &l.Turn, &l.row, &l.Coder, &l.Dimension, codesColumn{&l.Codes}, &l.Memo, &l.Version, &l.later, &l.batch)
		labels = append(labels, l)
		return err
	}, "SELECT conversation, turn, source_row, coder, dimension, codes, memo, version, later, batch FROM "+labelledRows+
		" WHERE "+condition+" ORDER BY conversation, turn, coder, dimension, place", args...)
	return labels, err
}

// readLabels gives the turns' view of the rows' labels.
func readLabels(from querier, condition string, args ...any) ([]Label, error) {
	rows, err := readRowLabels(from, condition, args...)
	return joinRows(rows), err
}

func joinRows(rows []rowLabel) (labels []Label) {
	for _, l := range rows {
		if last := len(labels) - 1; last >= 0 && labels[last].samePlace(l.Label) {
			labels[last].join(l.Label)
		} else {
			labels = append(labels, l.Label)
		}
	}
	return labels
}

func (l *Label) join(part Label) {
	l.Codes, l.Memo, l.Version, l.later = l.Codes|part.Codes, joinMemos(l.Memo, part.Memo), max(l.Version, part.Version), l.later || part.later
}

func joinMemos(first, second string) string {
	if strings.Contains("\n"+first+"\n", "\n"+second+"\n") {
		return first
	}
	return strings.Trim(first+"\n"+second, "\n")
}

// codesColumn reads a set of codes, whose last class is the sign of SQLite's integer.
type codesColumn struct{ codes *uint64 }

func (c codesColumn) Scan(value any) error {
	signed, _ := value.(int64)
	*c.codes = uint64(signed)
	return nil
}

// present returns what is stored in a label's place, and on each of the turn's rows.
func present(tx *sql.Tx, l Label) (whole Label, parts []rowLabel, err error) {
	whole = Label{Key: l.Key, Annotation: transcript.Annotation{Coder: l.Coder, Dimension: l.Dimension}}
	ids, err := rowsOf(tx, l.Key)
	if err != nil {
		return whole, nil, err
	}
	for _, id := range ids {
		parts = append(parts, rowLabel{Label: whole, row: id})
	}
	found, err := readRowLabels(tx, "conversation = ? AND turn = ? AND coder = ? AND dimension = ?", l.Conversation, l.Turn, l.Coder, l.Dimension)
	for _, part := range found {
		parts[slices.Index(ids, part.row)] = part
		whole.join(part.Label)
	}
	return whole, parts, err
}

// Seen is what the writer of a label last saw. A nil field is not checked.
type Seen struct{ Version, Revision *int }

// SetLabel stores a label on the rows of its turn, and returns it with its new version and the id of its Event. With keepMemo it leaves the memo alone.
func (w *Workspace) SetLabel(l Label, keepMemo bool, seen Seen) (_ Label, event int64, err error) {
	err = w.transact(func(tx *sql.Tx) error {
		w.memory.labels.forget(l.Conversation)
		if err := checkRevision(tx, l.Key, seen.Revision); err != nil {
			return err
		}
		old, parts, err := present(tx, l)
		if err != nil {
			return err
		}
		if seen.Version != nil && *seen.Version != old.Version {
			return ConflictError{old}
		}
		if l.Version = old.Version + 1; keepMemo {
			l.Memo = old.Memo
		}
		if event, err = nextChange(tx); err != nil {
			return err
		}
		for _, was := range parts {
			// What the coder left as it was stays as each row has it, so that a merge can still be undone.
			// Giving the same codes again, and nothing else, says that they hold for the rows that have none too.
			next := was
			if next.Version, next.later = l.Version, true; l.Codes != old.Codes || keepMemo && was.Codes == 0 {
				next.Codes, next.batch = l.Codes, event
			}
			if l.Memo != old.Memo {
				next.Memo = l.Memo
			}
			if err := errors.Join(next.write(tx), note(tx, event, was, next)); err != nil {
				return err
			}
		}
		return nil
	})
	return l, event, err
}

const putLabel = "INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?)"

func (l rowLabel) columns() []any {
	return []any{l.row, l.Coder, l.Dimension, int64(l.Codes), l.Memo, l.Version, l.later, l.batch}
}

func (l rowLabel) write(tx *sql.Tx) error {
	_, err := tx.Exec(putLabel, l.columns()...)
	return err
}

// Given is a file's label of one of its rows, which may be several of a draft's.
type Given struct {
	Rows []int
	transcript.Annotation
}

// addLabels stores a file's labels where their coders have never had any. It counts them by turns.
func addLabels(tx *sql.Tx, d Draft, o *Outcome) error {
	type place struct {
		at        int64 // a row or a turn
		coder     string
		dimension int
	}
	if d.Labels == nil || d.ID != o.ID {
		return nil
	}
	stored, err := readRowLabels(tx, "conversation = ?", o.ID)
	if err != nil {
		return err
	}
	taken, turns, given, fresh := map[place]bool{}, map[place]Label{}, map[place]uint64{}, map[place]bool{}
	count := func(l rowLabel) {
		turn := place{int64(l.Turn), l.Coder, l.Dimension}
		l.join(turns[turn])
		turns[turn] = l.Label
	}
	for _, l := range stored {
		taken[place{l.row, l.Coder, l.Dimension}] = true
		count(l)
	}
	var added []rowLabel
	at := map[place]int{} // in added
	for _, g := range d.Labels {
		first := d.Rows[g.Rows[0]]
		turn := place{int64(first.turn), g.Coder, g.Dimension}
		given[turn] |= g.Codes
		if slices.ContainsFunc(g.Rows, func(i int) bool { return taken[place{d.Rows[i].ID, g.Coder, g.Dimension}] }) {
			continue
		}
		for _, i := range g.Rows {
			l := rowLabel{Label: Label{Key: Key{o.ID, first.turn}, Annotation: g.Annotation, Version: 1, later: d.Kept}, row: d.Rows[i].ID}
			if d.Rows[i].turn != first.turn {
				break
			} else if len(g.Rows) > 1 {
				l.batch = -first.ID
			}
			if j, ok := at[place{l.row, g.Coder, g.Dimension}]; ok {
				added[j].Codes |= g.Codes
			} else {
				at[place{l.row, g.Coder, g.Dimension}], added = len(added), append(added, l)
			}
			fresh[turn] = true
			count(l)
		}
	}
	for turn, codes := range given {
		highest := uint64(1) << (bits.Len64(codes) - 1) // which is all that format 1 kept of a file's codes
		if have := turns[turn]; have.Codes != codes && (have.later || have.Codes != highest) {
			o.Disagreed++
		}
	}
	o.NewLabels = len(fresh)
	return forAll(tx, putLabel, len(added), func(i int) []any { return added[i].columns() })
}

package workspace

import (
	"database/sql"
	"errors"
	"slices"
)

// ErrLabelsAtStake refuses a change that would lose labels.
var ErrLabelsAtStake = errors.New("that would take away turns that have been labelled or annotated since they were added, and lose that work; " +
	"clear those labels first, or export them and delete the conversation")

// luggage is what people have attached to the turns that a change replaces.
type luggage struct {
	Change
	labels   []Label
	events   []Event
	excerpts []Excerpt
}

// pack takes it up, and frees the names and fingerprints of those conversations.
func (c Change) pack(tx *sql.Tx, replaced []int64) (l luggage, err error) {
	if l.Change = c; replaced == nil {
		return l, nil
	}
	ids := jsonColumn{replaced}
	reread := jsonColumn{append([]int64{}, c.Reread...)}
	if c.Upload != nil { // Another file cannot give again the labels of the one that it displaces.
		_, err = tx.Exec("UPDATE labels SET later = true WHERE conversation IN (SELECT c.id FROM conversations c LEFT JOIN uploads ON uploads.id = upload "+
			"WHERE c.id"+amongIDs+" AND NOT c.id"+amongIDs+" AND digest IS NOT ?)", ids, reread, c.Upload.Digest)
		if err != nil {
			return l, err
		}
	}
	if l.labels, err = readLabels(tx, "conversation"+amongIDs+" AND (later OR NOT conversation"+amongIDs+")", ids, reread); err != nil {
		return l, err
	}
	if l.events, err = readEvents(tx, "conversation"+amongIDs, ids); err != nil {
		return l, err
	}
	l.excerpts, err = readExcerpts(tx, "conversation"+amongIDs, ids)
	if err == nil && c.Erases() {
		err = forgetFiles(tx, "id"+amongIDs, ids)
	}
	if err == nil {
		_, err = tx.Exec("UPDATE conversations SET name = char(1) || id, fingerprint = id WHERE id"+amongIDs, ids)
	}
	return l, err
}

// unpack attaches it to the new turns. Where turns were merged, a coder's codes are joined, as in reading.
func (l luggage) unpack(tx *sql.Tx, outcomes []Outcome) error {
	if l.Hide == nil {
		l.Hide = func(text string) string { return text }
	}
	move := func(key *Key) bool {
		to := l.Moves[key.Conversation][key.Turn]
		if to != Nowhere {
			key.Conversation, key.Turn = outcomes[to.Draft].ID, to.Turn
		}
		return to != Nowhere
	}
	for _, label := range l.labels {
		if !move(&label.Key) {
			if label.later && (label.Codes != 0 || label.Memo != "") {
				return ErrLabelsAtStake
			}
			continue
		}
		_, err := tx.Exec(`INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET codes = codes | excluded.codes,
			memo = concat_ws(char(10), nullif(memo, ''), nullif(excluded.memo, '')), version = version + excluded.version, later = later OR excluded.later`,
			label.Conversation, label.Turn, label.Coder, label.Dimension, int64(label.Codes), l.Hide(label.Memo), label.Version, label.later)
		if err != nil {
			return err
		}
	}
	for _, e := range l.events {
		var err error
		if move(&e.Key) {
			_, err = tx.Exec("UPDATE history SET conversation = ?, turn = ?, memo = ?, old_memo = ? WHERE id = ?", e.Conversation, e.Turn, l.Hide(e.Memo), l.Hide(e.OldMemo), e.ID)
		} else {
			_, err = tx.Exec("DELETE FROM history WHERE id = ?", e.ID)
		}
		if err != nil {
			return err
		}
	}
	return l.unpackExcerpts(tx, outcomes)
}

func (l luggage) unpackExcerpts(tx *sql.Tx, outcomes []Outcome) error {
	for _, e := range l.excerpts {
		places := slices.DeleteFunc(slices.Clone(l.Moves[e.Conversation][e.First:e.Last+1]), func(p Place) bool { return p == Nowhere })
		if len(places) == 0 {
			return ErrLabelsAtStake
		}
		first := places[0]
		places = slices.DeleteFunc(places, func(p Place) bool { return p.Draft != first.Draft })
		_, err := tx.Exec("UPDATE excerpts SET conversation = ?, first_turn = ?, last_turn = ?, note = ? WHERE id = ?",
			outcomes[first.Draft].ID, first.Turn, places[len(places)-1].Turn, l.Hide(e.Note), e.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

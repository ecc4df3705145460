package workspace

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/transcript"
)

func insertLabels(tx *sql.Tx, c transcript.Conversation, a *Added) error {
	insert, err := tx.Prepare("INSERT INTO labels VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING class")
	if err != nil {
		return err
	}
	defer insert.Close()
	for t, turn := range c.Turns {
		if turn.Label == transcript.Unlabelled {
			continue
		}
		var class int
		err := insert.QueryRow(a.ID, t, turn.Label, a.Existing).Scan(&class)
		if errors.Is(err, sql.ErrNoRows) {
			err = tx.QueryRow("SELECT class FROM labels WHERE conversation = ? AND turn = ?", a.ID, t).Scan(&class)
		} else {
			a.NewLabels++
		}
		if err != nil {
			return err
		}
		if class != turn.Label {
			a.Disagreed++
		}
	}
	return nil
}

// SetLabel labels a turn, counted from 0, or clears its label if class is transcript.Unlabelled.
func (w *Workspace) SetLabel(id int64, turn, class int) error {
	return w.change(func(tx *sql.Tx) error {
		err := tx.QueryRow("SELECT turn FROM turns WHERE conversation = ? AND turn = ?", id, turn).Scan(new(int))
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return fmt.Errorf("turn %d of conversation %d %w", turn+1, id, ErrNotFound)
		case err != nil:
			return err
		case class == transcript.Unlabelled:
			_, err = tx.Exec("DELETE FROM labels WHERE conversation = ? AND turn = ?", id, turn)
		default:
			_, err = tx.Exec("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, true)", id, turn, class)
		}
		return err
	})
}

// Turn is a stored turn, apart from its conversation.
type Turn struct {
	Conversation int64
	Number       int // from 0
	Speaker      int
	Text         string
	Label        int
	HeldOut      bool
}

// Selection chooses turns for EachTurn.
type Selection string

// The selections.
const (
	AllTurns        Selection = "LEFT JOIN labels USING (conversation, turn)"
	LabelledTurns   Selection = "JOIN labels USING (conversation, turn)"
	UnlabelledTurns Selection = AllTurns + " WHERE class IS NULL"
)

// EachTurn visits turns of every conversation, in order. The visitor must not use the workspace.
func (w *Workspace) EachTurn(which Selection, visit func(Turn)) error {
	return w.each(func(rows *sql.Rows) error {
		var t Turn
		err := rows.Scan(&t.Conversation, &t.Number, &t.Speaker, &t.Text, &t.HeldOut, &t.Label)
		if err == nil {
			visit(t)
		}
		return err
	}, "SELECT conversation, turn, speaker, text, held_out, coalesce(class, ?) FROM turns "+string(which)+" ORDER BY conversation, turn", transcript.Unlabelled)
}

// HeldOut says, for each turn of a conversation, whether its label is kept from training.
func (w *Workspace) HeldOut(id int64) (heldOut []bool, err error) {
	err = w.each(func(rows *sql.Rows) error {
		heldOut = append(heldOut, false)
		return rows.Scan(&heldOut[len(heldOut)-1])
	}, "SELECT held_out FROM turns WHERE conversation = ? ORDER BY turn", id)
	if err == nil && heldOut == nil {
		err = noConversation(id)
	}
	return heldOut, err
}

// Turn returns one turn, counted from 0.
func (w *Workspace) Turn(id int64, number int) (Turn, error) {
	t := Turn{Conversation: id, Number: number}
	err := w.db.QueryRow("SELECT speaker, text, held_out, coalesce(class, ?) FROM turns "+string(AllTurns)+" WHERE conversation = ? AND turn = ?",
		transcript.Unlabelled, id, number).Scan(&t.Speaker, &t.Text, &t.HeldOut, &t.Label)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("turn %d of conversation %d %w", number+1, id, ErrNotFound)
	}
	return t, err
}

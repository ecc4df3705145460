package workspace

import (
	"database/sql"
	"fmt"

	"github.com/mechtrace/mechtrace/transcript"
)

// Recoding says where a dimension and each of its classes go in another codebook. What goes nowhere has -1.
type Recoding struct {
	Dimension int
	Classes   []int
}

func (r Recoding) codes(old uint64) (codes uint64, whole bool) {
	whole = true
	for class, to := range r.Classes {
		if old>>class&1 == 1 && to >= 0 {
			codes |= 1 << to
		} else if old>>class&1 == 1 {
			whole = false
		}
	}
	return codes, whole
}

// A RecodingError counts the labels that use a class which a new codebook lacks.
type RecodingError struct{ Labels int }

func (e RecodingError) Error() string {
	return fmt.Sprintf("that codebook lacks classes that are in use, so labels would be lost (%d of them)", e.Labels)
}

// Recode moves every label to another codebook, by a Recoding for each dimension of the old, and stores the setting that holds
// the new. Unless discard is set, losing a label is a RecodingError.
func (w *Workspace) Recode(recodings []Recoding, discard bool, setting string, value any) error {
	return w.change(func(tx *sql.Tx) error {
		labels, err := readRowLabels(tx, "true")
		if err != nil {
			return err
		}
		var kept [][]any
		lost := map[Label]bool{} // by turns, as users count them
		for _, l := range labels {
			to := recodings[l.Dimension]
			codes, whole := to.codes(l.Codes)
			if !whole || to.Dimension < 0 && l.Memo != "" {
				lost[Label{Key: l.Key, Annotation: transcript.Annotation{Coder: l.Coder, Dimension: l.Dimension}}] = true
			}
			if to.Dimension >= 0 && (whole || codes != 0 || l.Memo != "") {
				l.Dimension, l.Codes = to.Dimension, codes
				kept = append(kept, l.columns())
			}
		}
		if len(lost) > 0 && !discard {
			return RecodingError{len(lost)}
		}
		if _, err := tx.Exec("DELETE FROM labels"); err != nil {
			return err
		}
		if err := forAll(tx, putLabel, len(kept), func(i int) []any { return kept[i] }); err != nil {
			return err
		}
		if err := recodeHistory(tx, recodings); err != nil {
			return err
		}
		_, err = tx.Exec(setSetting, setting, jsonColumn{value})
		return err
	})
}

func recodeHistory(tx *sql.Tx, recodings []Recoding) error {
	events, err := readLines(tx, "true")
	for i := 0; err == nil && i < len(events); i++ {
		e, to := events[i], recodings[events[i].Dimension]
		codes, whole := to.codes(e.Codes)
		if old, oldWhole := to.codes(e.OldCodes); whole && oldWhole && to.Dimension >= 0 {
			_, err = tx.Exec("UPDATE history SET dimension = ?, codes = ?, old_codes = ? WHERE id = ?", to.Dimension, int64(codes), int64(old), e.id)
		} else {
			_, err = tx.Exec("DELETE FROM history WHERE change = ?", e.ID)
		}
	}
	return err
}

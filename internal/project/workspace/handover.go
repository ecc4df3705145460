package workspace

import (
	"database/sql"
	"errors"
	"slices"
)

// ErrLabelsAtStake refuses a change that would lose labels.
var ErrLabelsAtStake = errors.New("that would take away turns that have been labelled or annotated since they were added, and lose that work; " +
	"clear those labels first, or export them and delete the conversation")

// A handover passes the rows of the conversations that a change replaces to its drafts. Labels need no moving, since they go with their rows.
type handover struct {
	Change
	before    [][]int64        // each conversation's rows, in order
	speakers  map[int64]string // of each of those
	displaced []int64          // the rows whose file another takes the place of
	parts     map[int64][]*Row // what each has become
}

// begin notes the rows as they are, and frees the names and fingerprints of their conversations.
func (c Change) begin(tx *sql.Tx) (*handover, error) {
	h := &handover{Change: c, speakers: map[int64]string{}, parts: map[int64][]*Row{}}
	for _, id := range c.Replaced {
		r, err := readRecord(tx, id)
		if err != nil {
			return nil, err
		}
		ids := make([]int64, len(r.Rows))
		for i, row := range r.Rows {
			ids[i], h.speakers[row.ID] = row.ID, r.Speakers[row.Speaker]
		}
		if h.before = append(h.before, ids); c.Upload != nil && c.Upload.Digest != r.Digest {
			h.displaced = append(h.displaced, ids...)
		}
	}
	if c.Replaced == nil {
		return h, nil
	}
	_, err := tx.Exec("DELETE FROM labels WHERE NOT later AND source_row IN (SELECT id FROM source_rows WHERE conversation"+amongIDs+")", idList(c.Reread))
	if err == nil && c.Erases() {
		err = forgetFiles(tx, "id"+amongIDs, idList(c.Replaced))
	}
	if err == nil {
		_, err = tx.Exec("UPDATE conversations SET name = char(1) || id, fingerprint = id WHERE id"+amongIDs, idList(c.Replaced))
	}
	return h, err
}

// finish follows the writing of the drafts.
func (h *handover) finish(tx *sql.Tx, outcomes []Outcome) error {
	if h.Replaced == nil {
		return nil
	}
	for _, step := range []func(*sql.Tx) error{h.moveExcerpts, h.dropRows, h.makeWay, h.shareAmongParts} {
		if err := step(tx); err != nil {
			return err
		}
	}
	return h.narrow(tx, outcomes)
}

// dropRows erases the rows that no draft has.
func (h *handover) dropRows(tx *sql.Tx) error {
	gone := idList(slices.DeleteFunc(slices.Concat(h.before...), func(id int64) bool { return h.parts[id] != nil }))
	// A label given to a turn is safe while any of the turn's rows keeps it.
	atStake, err := column[int](tx, `WITH gone AS (SELECT value FROM json_each(?))
		SELECT 1 FROM labels WHERE source_row IN gone AND later AND (codes != 0 OR memo != '')
		AND (batch, coder, dimension, memo) NOT IN (SELECT batch, coder, dimension, memo FROM labels WHERE batch != 0 AND codes != 0 AND source_row NOT IN gone) LIMIT 1`, gone)
	if err != nil {
		return err
	} else if atStake != nil {
		return ErrLabelsAtStake
	}
	_, err = tx.Exec("DELETE FROM source_rows WHERE id"+amongIDs, gone)
	return err
}

// makeWay drops the labels that a file gave and now gives anew. The rest are kept for good if their file is gone.
func (h *handover) makeWay(tx *sql.Tx) error {
	was := map[int64]int64{}
	for id, parts := range h.parts {
		for _, part := range parts {
			was[part.ID] = id
		}
	}
	var places [][]any
	for _, d := range h.Drafts {
		for i := 0; d.Overrides && !d.Kept && i < len(d.Labels); i++ {
			for _, row := range d.Labels[i].Rows {
				places = append(places, []any{was[d.Rows[row].ID], d.Labels[i].Coder, d.Labels[i].Dimension})
			}
		}
	}
	err := forAll(tx, "DELETE FROM labels WHERE source_row = ? AND coder = ? AND dimension = ? AND NOT later", len(places), func(i int) []any { return places[i] })
	if err == nil {
		_, err = tx.Exec("UPDATE labels SET later = true WHERE source_row"+amongIDs, idList(h.displaced))
	}
	return err
}

// shareAmongParts gives the parts of a divided row its labels, as if they had been labelled as one turn.
func (h *handover) shareAmongParts(tx *sql.Tx) error {
	var pairs [][]any
	for id, parts := range h.parts {
		for _, part := range parts[1:] {
			pairs, h.speakers[part.ID] = append(pairs, []any{id, part.ID}), h.speakers[id]
		}
	}
	for _, statement := range []string{
		"UPDATE labels SET batch = -?1 WHERE source_row = ?1 AND batch = 0 AND ?2",
		"INSERT INTO labels SELECT ?2, coder, dimension, codes, memo, version, later, batch FROM labels WHERE source_row = ?1",
		`INSERT INTO history SELECT NULL, change, ?2, coder, dimension, codes, memo, old_codes, old_memo, iif(old_batch, old_batch, -?1), made, undone
			FROM history WHERE source_row = ?1`,
	} {
		if err := forAll(tx, statement, len(pairs), func(i int) []any { return pairs[i] }); err != nil {
			return err
		}
	}
	return nil
}

// narrow keeps a label that was given to one turn on one turn. If its rows are now several, it stays with the first whose speaker is
// as before, or else with the first: nobody is given a code that was meant for someone else. Joining the rows again shows it as it was.
func (h *handover) narrow(tx *sql.Tx, outcomes []Outcome) error {
	type batch struct {
		id        int64
		coder     string
		dimension int
	}
	stayed, draftOf := map[int64]bool{}, map[int64]int{}
	for i, d := range h.Drafts {
		for j := 0; !d.Kept && j < len(d.Rows); j++ {
			row := d.Rows[j]
			stayed[row.ID], draftOf[row.ID] = h.speakers[row.ID] == d.Speakers[row.Speaker], i
		}
	}
	labels, err := readRowLabels(tx, "batch != 0 AND codes != 0 AND conversation"+amongIDs, idList(idsOf(outcomes)))
	batches := map[batch][]rowLabel{}
	for _, l := range labels {
		key := batch{l.batch, l.Coder, l.Dimension}
		batches[key] = append(batches[key], l)
	}
	for _, rows := range batches {
		home := rows[max(0, slices.IndexFunc(rows, func(l rowLabel) bool { return stayed[l.row] }))]
		strays := slices.DeleteFunc(rows, func(l rowLabel) bool { return l.Key == home.Key })
		outcomes[draftOf[home.row]].Divided += min(len(strays), 1)
		for _, l := range strays {
			if err == nil {
				_, err = tx.Exec("UPDATE history SET codes = 0 WHERE source_row = ? AND coder = ? AND dimension = ? AND codes = ? AND change >= ?",
					l.row, l.Coder, l.Dimension, int64(l.Codes), l.batch)
			}
			if l.Codes, l.batch = 0, 0; err == nil {
				err = l.write(tx)
			}
		}
	}
	return err
}

func idsOf(outcomes []Outcome) (ids []int64) {
	for _, o := range outcomes {
		ids = append(ids, o.ID)
	}
	return ids
}

// moveExcerpts draws in the ends whose rows are gone.
func (h *handover) moveExcerpts(tx *sql.Tx) error {
	type ends struct{ id, conversation, first, last int64 }
	var all []ends
	err := each(tx, func(rows *sql.Rows) error {
		var e ends
		err := rows.Scan(&e.id, &e.conversation, &e.first, &e.last)
		all = append(all, e)
		return err
	}, "SELECT id, conversation, first_row, last_row FROM excerpts WHERE conversation"+amongIDs, idList(h.Replaced))
	for i := 0; err == nil && i < len(all); i++ {
		e := all[i]
		rows := h.before[slices.Index(h.Replaced, e.conversation)]
		rows = rows[slices.Index(rows, e.first):]
		if last := slices.Index(rows, e.last); last >= 0 {
			rows = rows[:last+1]
		} else { // It began before a conversation was split, and ends in the other.
			rows = append(slices.Clone(rows), e.last)
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(id int64) bool { return h.parts[id] == nil })
		if len(rows) == 0 {
			return ErrLabelsAtStake
		}
		last := h.parts[rows[len(rows)-1]]
		_, err = tx.Exec("UPDATE excerpts SET conversation = (SELECT conversation FROM source_rows WHERE id = ?1), first_row = ?1, last_row = ?2 WHERE id = ?3",
			rows[0], last[len(last)-1].ID, e.id)
	}
	return err
}

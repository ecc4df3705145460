package workspace

import (
	"cmp"
	"database/sql"
	"errors"
)

// untidySetting is true from a change that erases until the file has been rebuilt.
const untidySetting = "untidy"

// erase runs f as one transaction and rebuilds the file: secure_delete zeroes the rows themselves, but not the stale
// copies that splitting a page can leave in its unused space. Rebuilding needs room for a second copy. If it fails the change
// has still been made, so that is no error: Tidy says so, and tries again.
func (w *Workspace) erase(f func(*sql.Tx) error) error {
	err := w.change(func(tx *sql.Tx) error {
		if err := f(tx); err != nil {
			return err
		}
		_, err := tx.Exec(setSetting, untidySetting, jsonColumn{true})
		return err
	})
	if err == nil {
		w.Tidy()
	}
	return err
}

// ErrUntidy says that erased text may linger in the file's unused space.
var ErrUntidy = errors.New("what you deleted or replaced is gone from the study, but scraps of it may remain in the workspace's file until that is rebuilt, " +
	"which needs as much free space as the file takes. Free some space; it is then done when a page is next opened")

// Tidy rebuilds the file if something has been erased since that was last done.
func (w *Workspace) Tidy() error {
	w.tidying.Lock()
	defer w.tidying.Unlock()
	var untidy bool
	if err := w.Setting(untidySetting, &untidy); err != nil || !untidy {
		return err
	}
	if _, err := w.db.Exec("VACUUM; DELETE FROM settings WHERE name = '" + untidySetting + "'"); err != nil {
		return ErrUntidy
	}
	return nil
}

// typed lists the columns in which people write about a conversation, with what finds its lines.
var typed = []struct{ table, column, within string }{
	{"labels", "memo", "source_row IN (SELECT id FROM source_rows WHERE conversation" + amongIDs + ")"},
	{"history", "memo", "source_row IN (SELECT id FROM source_rows WHERE conversation" + amongIDs + ")"},
	{"history", "old_memo", "source_row IN (SELECT id FROM source_rows WHERE conversation" + amongIDs + ")"},
	{"excerpts", "note", "conversation" + amongIDs},
}

// elsewhere lists the tables and columns outside any conversation that may name someone.
var elsewhere = [][2]string{{"models", "name"}, {"rubrics", "name"}, {"answers", "item"}, {"answers", "text"}}

// Elsewhere returns the names of models, the rubrics and the written answers, and apart from those the answers' ids.
func (w *Workspace) Elsewhere() (texts, ids []string, err error) {
	queries := []string{"SELECT DISTINCT atom FROM rubrics, json_tree(ideas) WHERE type = 'text'", "SELECT DISTINCT key FROM answers, json_each(ticks) WHERE key IS NOT NULL"}
	for _, place := range elsewhere {
		queries = append(queries, "SELECT DISTINCT "+place[1]+" FROM "+place[0])
	}
	for _, query := range queries {
		found, err := column[string](w.db, query)
		if err != nil {
			return nil, nil, err
		}
		texts = append(texts, found...)
	}
	ids, err = column[string](w.db, "SELECT DISTINCT name FROM answers")
	return texts, ids, err
}

// Typed returns the memos and notes of some conversations, those of the history too.
func (w *Workspace) Typed(ids []int64) (texts []string, err error) {
	for _, t := range typed {
		found, err := column[string](w.db, "SELECT DISTINCT "+t.column+" FROM "+t.table+" WHERE "+t.column+" != '' AND "+t.within, idList(ids))
		if err != nil {
			return nil, err
		}
		texts = append(texts, found...)
	}
	return texts, nil
}

func (c Change) hideTyped(tx *sql.Tx, outcomes []Outcome) (err error) {
	reword := func(change func(string) string, ids ...int64) {
		for i := 0; err == nil && i < len(typed); i++ {
			err = rewrite(tx, change, typed[i].table, typed[i].column, typed[i].within, idList(ids))
		}
	}
	for _, d := range c.Drafts {
		for _, change := range d.Reword {
			reword(change, d.ID)
		}
	}
	if err != nil || c.Hide == nil {
		return err
	}
	ids := idsOf(outcomes)
	if c.Everywhere {
		ids, err = column[int64](tx, "SELECT id FROM conversations")
		err = cmp.Or(err, hideInRubrics(tx, c.Hide), rewrite(tx, c.HideInID, "answers", "name", "true"))
		for i := 0; err == nil && i < len(elsewhere); i++ {
			err = rewrite(tx, c.Hide, elsewhere[i][0], elsewhere[i][1], "true")
		}
	}
	reword(c.Hide, ids...)
	return err
}

// rewrite changes a column's texts all at once, since one's replacement may be another.
func rewrite(tx *sql.Tx, change func(string) string, table, name, condition string, args ...any) error {
	texts, err := column[string](tx, "SELECT DISTINCT "+name+" FROM "+table+" WHERE "+name+" != '' AND "+condition, args...)
	var changes [][2]string
	for _, text := range texts {
		if hidden := change(text); hidden != text {
			changes = append(changes, [2]string{text, hidden})
		}
	}
	if err == nil && changes != nil {
		_, err = tx.Exec("WITH changes AS MATERIALIZED (SELECT value ->> 0 AS was, value ->> 1 AS hidden FROM json_each(?)) "+
			"UPDATE "+table+" SET "+name+" = hidden FROM changes WHERE "+name+" = was AND "+condition, append([]any{jsonColumn{changes}}, args...)...)
	}
	return err
}

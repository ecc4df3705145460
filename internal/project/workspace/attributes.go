package workspace

import (
	"database/sql"
	"errors"
)

// Type sets an attribute, over any value that the file gave. An empty value removes it.
func (r *Record) Type(name, value string) {
	if r.Typed == nil {
		r.Typed = map[string]string{}
	}
	r.Typed[name] = value
	delete(r.Attributes, name)
}

// SetAttributes types values for many conversations, all or none.
func (w *Workspace) SetAttributes(values map[int64]map[string]string) error {
	return w.change(func(tx *sql.Tx) error {
		for id, attributes := range values {
			var d details
			if err := tx.QueryRow("SELECT details FROM conversations WHERE id = ?", id).Scan(jsonColumn{&d}); errors.Is(err, sql.ErrNoRows) {
				return noConversation(id)
			} else if err != nil {
				return err
			}
			r := Record{Edits: d.Edits}
			r.Attributes = d.Attributes
			for name, value := range attributes {
				r.Type(name, value)
			}
			d.Attributes, d.Edits = r.Attributes, r.Edits
			if _, err := tx.Exec("UPDATE conversations SET details = ? WHERE id = ?", jsonColumn{d}, id); err != nil {
				return err
			}
		}
		return nil
	})
}

package workspace

import (
	"database/sql"
	"slices"
)

// mostRemembered bounds the rows, and the labels, that are kept: about 200 MB in all.
const mostRemembered = 400_000

// memory keeps conversations' rows and labels as they were read, since a page about the whole study needs them all, and
// SQLite takes ten times as long to give them as the rest of that page's work. Only a transaction may touch it, and there is one at a time.
type memory struct {
	rows   shelf[Row]
	labels shelf[rowLabel]
}

type shelf[T any] struct {
	byConversation map[int64][]T
	items          int
}

func (s *shelf[T]) keep(id int64, items []T) {
	if s.byConversation == nil {
		s.byConversation = map[int64][]T{}
	}
	if s.items+len(items) <= mostRemembered {
		s.byConversation[id], s.items = items, s.items+len(items)
	}
}

func (s *shelf[T]) forget(id int64) {
	s.items -= len(s.byConversation[id])
	delete(s.byConversation, id)
}

// rowsOf returns the caller's own copy.
func (m *memory) rowsOf(tx *sql.Tx, id int64) (rows []Row, err error) {
	rows, known := m.rows.byConversation[id]
	if !known {
		if rows, err = readRows(tx, id); len(rows) > 0 && rows[0].Vector == nil && err == nil { // Vectors are too large.
			m.rows.keep(id, rows)
		}
	}
	return slices.Clone(rows), err
}

// labelsOf returns labels that the caller must not change.
func (m *memory) labelsOf(tx *sql.Tx, id int64) (labels []rowLabel, err error) {
	labels, known := m.labels.byConversation[id]
	if !known {
		if labels, err = readRowLabels(tx, "conversation = ?", id); err == nil {
			m.labels.keep(id, labels)
		}
	}
	return labels, err
}

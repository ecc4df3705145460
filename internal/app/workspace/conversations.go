package workspace

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/mechtrace/mechtrace/transcript"
)

// Reading says how a conversation's file was read.
type Reading struct {
	File   string   `json:"file"`
	Format string   `json:"format"`
	Notes  []string `json:"notes"`
	// Anonymized is set if the names were replaced.
	Anonymized bool `json:"anonymized,omitempty"`
}

// Entry describes a stored conversation.
type Entry struct {
	ID          int64
	Name        string
	Fingerprint string
	Speakers    []string
	Turns       int
	Labelled    int
	Reading     Reading
	Seen        bool // as in Incoming
}

// List returns the conversations in the order in which they were added.
func (w *Workspace) List() ([]Entry, error) { return w.entries("") }

// Entry describes one conversation.
func (w *Workspace) Entry(id int64) (Entry, error) {
	entries, err := w.entries("WHERE id = ?", id)
	if err != nil {
		return Entry{}, err
	}
	if len(entries) == 0 {
		return Entry{}, noConversation(id)
	}
	return entries[0], nil
}

func (w *Workspace) entries(where string, args ...any) (entries []Entry, err error) {
	err = w.each(func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.ID, &e.Name, &e.Fingerprint, jsonColumn{&e.Speakers}, &e.Turns, jsonColumn{&e.Reading}, &e.Seen, &e.Labelled)
		entries = append(entries, e)
		return err
	}, `SELECT id, name, fingerprint, speakers, turns, reading, seen, (SELECT count(*) FROM labels WHERE conversation = id)
		FROM conversations `+where+` ORDER BY id`, args...)
	return entries, err
}

// Conversation returns a conversation with its present labels.
func (w *Workspace) Conversation(id int64) (c transcript.Conversation, err error) {
	var (
		reading Reading
		silence []byte
	)
	err = w.db.QueryRow("SELECT name, speakers, reading, silence FROM conversations WHERE id = ?", id).
		Scan(&c.Name, jsonColumn{&c.Speakers}, jsonColumn{&reading}, &silence)
	if err == nil {
		c.File, c.Silence = reading.File, unpacked(silence)
		err = w.each(func(rows *sql.Rows) error { return scanTurn(rows, &c) },
			`SELECT speaker, start_time, end_time, text, vector, coalesce(class, ?)
			FROM turns LEFT JOIN labels USING (conversation, turn) WHERE conversation = ? ORDER BY turn`, transcript.Unlabelled, id)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && len(c.Turns) == 0 {
		err = noConversation(id)
	}
	return c, err
}

func scanTurn(rows *sql.Rows, c *transcript.Conversation) error {
	var (
		turn       transcript.Turn
		start, end sql.NullFloat64
		vector     []byte
	)
	if err := rows.Scan(&turn.Speaker, &start, &end, &turn.Text, &vector, &turn.Label); err != nil {
		return err
	}
	turn.Start, turn.End = orNaN(start), orNaN(end)
	c.Turns = append(c.Turns, turn)
	if len(vector) > 0 {
		c.Vectors = append(c.Vectors, unpacked(vector))
	}
	return nil
}

// Delete erases a conversation, its labels, and every cached vector.
func (w *Workspace) Delete(id int64) error { return w.deleteWhere("id = ?", id) }

// DeleteAll erases every conversation.
func (w *Workspace) DeleteAll() error { return w.deleteWhere("true") }

func (w *Workspace) deleteWhere(condition string, args ...any) error {
	// The vectors go first: were the process killed in between, they would otherwise outlive their text.
	if err := os.RemoveAll(w.VectorDir()); err != nil {
		return err
	}
	_, err := w.erase("DELETE FROM conversations WHERE "+condition, args...)
	return err
}

func noConversation(id int64) error { return fmt.Errorf("conversation %d %w", id, ErrNotFound) }

func orNaN(x sql.NullFloat64) float64 {
	if !x.Valid {
		return math.NaN()
	}
	return x.Float64
}

func packed(vector []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, vector) // A slice of floats always encodes.
	return data
}

func unpacked(data []byte) []float32 {
	if len(data) == 0 {
		return nil
	}
	vector := make([]float32, len(data)/4)
	binary.Decode(data, binary.LittleEndian, vector)
	return vector
}

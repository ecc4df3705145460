// Package rows is what every format gives and every step takes.
package rows

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// MaxTurns is the limit of one conversation.
const MaxTurns = 1_000_000

// A File is what a format finds in one file, before anything is decided about who speaks or what makes a turn.
type File struct {
	Path    string
	Name    string // of the file, as results show it
	Format  string
	RowName string // what the format calls a row, for messages
	Count   int    // data rows, skipped ones too
	Notes   []string
	Columns *Columns // nil unless the file is a table; of its first sheet
	Parts   []Part

	// Names has each spelling of a speaker as it is first met, those who say nothing too. It need not repeat the rows' speakers.
	Names    []Name
	Nameless bool      // the file names no speakers, so no two rows are known to be one person's
	Export   bool      // mechtrace wrote it
	Silence  []float32 // if the file holds vectors
}

// A Name is a speaker as a file spells them, and perhaps what it says that others call them.
type Name struct{ Speaker, Called string }

// A Part is the rows of one conversation.
type Part struct {
	Name, Sheet string
	Rows        []Row
	Attributes  map[string]string

	// Each of these is nil, or has an item for every row.
	Vectors [][]float32
	Copies  []Copy
	Extra   []Column

	BadLabels []BadLabel
	GuessedBy string // the header of the column that was guessed to name it
}

// A Row is the unit that every format is reduced to: a table's row, a cue, a segment or an annotation.
type Row struct {
	Index       int // among the file's data rows, from 0; skipped rows are counted too
	First, Last int // the file's own numbers, from 1, of its first and last line; Last may be 0 if it has just one
	Speaker     string
	Text        string
	Role        roles.Role // if the file states it
	Start, End  clock.Time

	// Annotations may be shared among rows: replace it, never change it.
	Annotations []coding.Annotation
	// Blank has a bit for each dimension whose annotation stands only for an empty cell.
	Blank uint32
}

// Filled has a bit for each dimension in which someone marked the row.
func (r *Row) Filled() (dimensions uint32) {
	for _, a := range r.Annotations {
		dimensions |= 1 << a.Dimension
	}
	return dimensions &^ r.Blank
}

// A Copy is what a table's coder and turn columns say of a row, which such a table may hold once for each coder.
type Copy struct{ Coder, Turn string }

// A BadLabel is a speaker's first label that is not in its dimension. That is an error only if the dimension covers
// the speaker, which is not known until the roles are.
type BadLabel struct {
	Speaker   string
	Dimension int
	Err       error
}

// Column is a column of a table that has no other job, with a cell for each row or turn.
type Column struct {
	Name  string
	Cells []string
}

// Keep returns the part with only the rows at those places.
func (p Part) Keep(places []int) Part {
	p.Rows, p.Vectors, p.Copies, p.Extra = Pick(p.Rows, places), Pick(p.Vectors, places), Pick(p.Copies, places), slices.Clone(p.Extra)
	for i, column := range p.Extra {
		p.Extra[i].Cells = Pick(column.Cells, places)
	}
	return p
}

// Pick returns the items at those places, or nil if there are no items.
func Pick[T any](items []T, places []int) []T {
	if items == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}

// WithAttribute sets an attribute in a map that may be nil. An empty value sets none.
func WithAttribute(attributes map[string]string, name, value string) map[string]string {
	if value == "" || wording.IsMissing(strings.ToLower(value)) {
		return attributes
	}
	if attributes == nil {
		attributes = map[string]string{}
	}
	maps.DeleteFunc(attributes, func(other, _ string) bool { return strings.EqualFold(other, name) })
	attributes[name] = value
	return attributes
}

// Check reports what the steps could not work with, in rows that a program made or changed.
func (p Part) Check(labels coding.Scheme) error {
	n := len(p.Rows)
	if p.Vectors != nil && len(p.Vectors) != n || p.Copies != nil && len(p.Copies) != n || slices.ContainsFunc(p.Extra, func(c Column) bool { return len(c.Cells) != n }) {
		return fmt.Errorf("its Vectors, Copies and Extra columns must each have an item for all its %d rows", n)
	}
	if slices.ContainsFunc(p.Vectors, func(v []float32) bool { return len(v) != len(p.Vectors[0]) }) {
		return errors.New("its Vectors differ in length")
	}
	for i, r := range p.Rows {
		if r.Role != "" && !r.Role.OfSpeaker() {
			return fmt.Errorf("its Rows[%d] has the role %q; choose student, teacher or other", i, r.Role)
		}
		if labels.Dimensions != nil && slices.ContainsFunc(r.Annotations, func(a coding.Annotation) bool { return !labels.Allows(a) }) {
			return fmt.Errorf("its Rows[%d] has a label that is not in the codebook", i)
		}
	}
	return nil
}

// Columns gives a table's headers, and which were chosen. A job with no column, or with several, is empty.
type Columns struct {
	Header                                   []string
	Speaker, Text, Label, Conversation, Time string
}

// A ColumnError is one that choosing another column of Header may settle.
type ColumnError struct {
	Header []string
	Err    error
}

func (e *ColumnError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *ColumnError) Unwrap() error { return e.Err }

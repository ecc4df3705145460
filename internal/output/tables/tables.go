// Package tables writes results for people and for their programs: the CSV files, the metrics and the best moments.
package tables

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Table is one CSV file, to which results are added as they come.
type Table struct {
	csv    *csv.Writer
	header func() []string // nil once it is written, which is just before the first row
	rows   func(r *pipeline.Result, write func(...string))
	last   func() // writes the rows that waited for the end
}

// New starts a table, with a function that writes each result's rows.
func New(w io.Writer, header []string, rows func(*pipeline.Result, func(...string))) *Table {
	return &Table{csv: csv.NewWriter(w), header: func() []string { return header }, rows: rows}
}

// write leaves its error in the writer, which keeps the first.
func (t *Table) write(cells ...string) {
	t.writeHeader()
	t.csv.Write(cells)
}

func (t *Table) writeHeader() {
	if t.header != nil {
		t.csv.Write(t.header())
		t.header = nil
	}
}

// Add writes a result's rows.
func (t *Table) Add(r *pipeline.Result) error {
	t.rows(r, t.write)
	return t.csv.Error()
}

// Flush ends the table.
func (t *Table) Flush() error {
	if t.writeHeader(); t.last != nil {
		t.last()
	}
	t.csv.Flush()
	return t.csv.Error()
}

// cell is empty for what the model cannot give.
func cell[T any](values []T, t int, format func(T) string) string {
	if values == nil {
		return ""
	}
	return format(values[t])
}

var stateNames = []string{"S0", "S1", "T0", "T1"}

// States starts states.csv, which has a row for each turn and member.
func States(w io.Writer) *Table {
	header := slices.Concat([]string{"conversation", "turn", "speaker"}, stateNames, []string{"state"})
	return New(w, header, func(r *pipeline.Result, write func(...string)) {
		name := csvout.Text(r.Conversation.Name)
		var cells []string
		for t := range r.Conversation.Turns {
			turn := strconv.Itoa(t + 1)
			for member, speaker := range r.Conversation.Speakers {
				states := r.States(t, member)
				cells = append(cells[:0], name, turn, csvout.Text(speaker))
				for _, p := range states {
					cells = append(cells, csvout.Number(p))
				}
				cells = append(cells, stateNames[slices.Index(states[:], slices.Max(states[:]))])
				write(cells...)
			}
		}
	})
}

// Episodes starts episodes.csv.
func Episodes(w io.Writer) *Table {
	header := []string{"conversation", "episode", "first_turn", "last_turn", "start", "end", "score", "reasoning_turns", "students"}
	return New(w, header, func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for i, e := range r.Episodes() {
			var students []string
			for _, student := range e.Students {
				students = append(students, c.Speakers[student])
			}
			write(csvout.Text(c.Name), strconv.Itoa(i+1), strconv.Itoa(e.First+1), strconv.Itoa(e.Last+1), csvout.Seconds(c.Turns[e.First].Start),
				csvout.Seconds(EndOf(c, e.Last)), csvout.Number(e.Score), csvout.Number(e.Reasoning), csvout.Text(strings.Join(students, "; ")))
		}
	})
}

// EndOf is when a turn ends or, if that is not known, when the next begins. It is NaN if neither is.
func EndOf(c *transcript.Conversation, turn int) float64 {
	if t := c.Turns[turn]; math.IsNaN(t.End) && turn+1 < len(c.Turns) && !(c.Turns[turn+1].Start < t.Start) {
		return c.Turns[turn+1].Start
	}
	return c.Turns[turn].End
}

// Package tables writes results for people and for their programs: the CSV files, the metrics and the best moments.
package tables

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/results/csvout"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Table is one CSV file, to which results are added as they come.
type Table struct {
	csv  *csv.Writer
	rows func(r *pipeline.Result, write func(...string))
}

func newTable(w io.Writer, header []string, rows func(*pipeline.Result, func(...string))) *Table {
	t := &Table{csv.NewWriter(w), rows}
	t.write(header...)
	return t
}

// write leaves its error in the writer, which keeps the first.
func (t *Table) write(cells ...string) { t.csv.Write(cells) }

// Add writes a result's rows.
func (t *Table) Add(r *pipeline.Result) error {
	t.rows(r, t.write)
	return t.csv.Error()
}

// Flush ends the table.
func (t *Table) Flush() error {
	t.csv.Flush()
	return t.csv.Error()
}

var previewHeader = []string{"conversation", "turn", "speaker", "start", "text", "label"}

func previewCells(cells []string, c *transcript.Conversation, t int) []string {
	turn := c.Turns[t]
	return append(cells, csvout.Text(c.Name), strconv.Itoa(t+1), csvout.Text(c.Speakers[turn.Speaker]),
		csvout.Seconds(turn.Start), csvout.Text(turn.Text), csvout.Class(turn.Label))
}

// Preview starts the table of turns as they were read. It needs only a result's Conversation.
func Preview(w io.Writer) *Table {
	return newTable(w, previewHeader, func(r *pipeline.Result, write func(...string)) {
		var cells []string
		for t := range r.Conversation.Turns {
			cells = previewCells(cells[:0], &r.Conversation, t)
			write(cells...)
		}
	})
}

// Turns starts turns.csv.
func Turns(w io.Writer) *Table {
	header := slices.Concat(previewHeader, []string{"predicted", "p_evidence", "p_group", "signal"})
	return newTable(w, header, func(r *pipeline.Result, write func(...string)) {
		var cells []string
		for t := range r.Conversation.Turns {
			cells = append(previewCells(cells[:0], &r.Conversation, t), cell(r.Predicted, t, csvout.Class),
				cell(r.Evidence, t, csvout.Number), cell(r.Group, t, csvout.Number), cell(r.Signal, t, csvout.Number))
			write(cells...)
		}
	})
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
	return newTable(w, header, func(r *pipeline.Result, write func(...string)) {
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

// Moments starts moments.csv, with up to top windows for each conversation.
func Moments(w io.Writer, window, top int) *Table {
	header := []string{"conversation", "rank", "first_turn", "last_turn", "start", "end", "score"}
	return newTable(w, header, func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for rank, m := range r.Moments(window, top) {
			write(csvout.Text(c.Name), strconv.Itoa(rank+1), strconv.Itoa(m.First+1), strconv.Itoa(m.Last+1),
				csvout.Seconds(c.Turns[m.First].Start), csvout.Seconds(c.Turns[m.Last].End), csvout.Number(m.Score))
		}
	})
}

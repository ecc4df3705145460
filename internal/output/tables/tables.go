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

// ConversationColumn starts most tables.
var ConversationColumn = csvout.Column{"conversation", "the conversation's name"}

var (
	turnColumn     = csvout.Column{"turn", "the turn's number in its conversation, from 1"}
	speakerColumn  = csvout.Column{"speaker", "who speaks it"}
	startColumn    = csvout.Column{"start", "when it starts, in seconds"}
	endColumn      = csvout.Column{"end", "when it ends, in seconds"}
	textColumn     = csvout.Column{"text", "what is said"}
	roleColumn     = csvout.Column{"role", "the speaker's role: `student`, `teacher` or `other`"}
	stretchColumns = []csvout.Column{
		{"first_turn", "the number of its first turn"},
		{"last_turn", "the number of its last turn"},
		startColumn,
		{"end", "when it ends, in seconds. Where its last turn has no end, the next turn's start serves"},
	}
)

var stateNames = []string{"S0", "S1", "T0", "T1"}

// StatesLayout is that of states.csv.
var StatesLayout = csvout.Layout{
	Columns: []csvout.Column{
		ConversationColumn, turnColumn,
		{"speaker", "the member whose state this is, whether or not the turn is theirs"},
		{stateNames[0], "the probability that they are silent and not reasoning"},
		{stateNames[1], "the probability that they are silent and reasoning"},
		{stateNames[2], "the probability that they are talking and not reasoning"},
		{stateNames[3], "the probability that they are talking and reasoning"},
		{"state", "the likeliest of the four"},
	},
	Telltale: "conversation turn speaker S0 S1 T0 T1",
}

// States starts states.csv, which has a row for each turn and member.
func States(w io.Writer) *Table {
	return New(w, StatesLayout.Header(), func(r *pipeline.Result, write func(...string)) {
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

// EpisodesLayout is that of episodes.csv.
var EpisodesLayout = csvout.Layout{
	Columns: slices.Concat([]csvout.Column{ConversationColumn, {"episode", "the episode's number in its conversation, from 1"}}, stretchColumns, []csvout.Column{
		{"score", "the mean `p_group` of its turns"},
		{"reasoning_turns", "the expected number of its turns that show reasoning"},
		{"students", "the students who reason in it, with whoever reasons most first"},
	}),
	Telltale: "conversation episode first_turn last_turn score",
}

// Episodes starts episodes.csv.
func Episodes(w io.Writer) *Table {
	return New(w, EpisodesLayout.Header(), func(r *pipeline.Result, write func(...string)) {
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

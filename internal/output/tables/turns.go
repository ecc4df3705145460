package tables

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

var readColumns = []csvout.Column{
	ConversationColumn, turnColumn, speakerColumn, startColumn, textColumn,
	{"label", "the number of the class that people gave it, where 0 is no reasoning; empty if it is unlabelled"},
}

// PreviewLayout is that of the turns as they were read.
var PreviewLayout = csvout.Layout{Columns: slices.Concat(readColumns, []csvout.Column{roleColumn})}

// TurnsLayout is that of turns.csv.
var TurnsLayout = csvout.Layout{
	Columns: slices.Concat(readColumns, []csvout.Column{
		{"predicted", "the number of the class that the model gives it"},
		{"p_evidence", "the model's probability that it shows reasoning, which is any class above 0"},
		{"p_group", "the probability that the group is reasoning at this turn"},
		{"signal", "what moments are ranked by, from 0 to 1"},
		roleColumn, endColumn,
		{"source_file", "the file that it was read from"},
		{"first_row", "the first row of that file that went into it"},
		{"last_row", "the last such row, which differs where rows were merged"},
		{"source_sheet", "the sheet, if the file is a workbook"},
	}),
	More:     "your table's other columns, and the conversation's attributes. A name that is taken gets the prefix `source_`",
	Telltale: "p_evidence p_group",
}

func readCells(cells []string, c *transcript.Conversation, t int) []string {
	turn := &c.Turns[t]
	return append(cells, csvout.Text(c.Name), strconv.Itoa(t+1), csvout.Text(c.Speakers[turn.Speaker]),
		csvout.Seconds(turn.Start), csvout.Text(turn.Text), csvout.Class(turn.Label()))
}

// Preview starts the table of turns as they were read. It needs only a result's Conversation.
func Preview(w io.Writer) *Table {
	return New(w, PreviewLayout.Header(), func(r *pipeline.Result, write func(...string)) {
		var cells []string
		for t := range r.Conversation.Turns {
			cells = append(readCells(cells[:0], &r.Conversation, t), string(r.Conversation.RoleAt(t)))
			write(cells...)
		}
	})
}

// OwnColumns names a conversation's extra columns and then its attributes.
func OwnColumns(c *transcript.Conversation) (names []string) {
	for _, column := range c.Extra {
		names = append(names, column.Name)
	}
	return append(names, slices.Sorted(maps.Keys(c.Attributes))...)
}

// TurnTable is turns.csv, whose last columns are the user's own.
type TurnTable struct {
	*Table
	own    []string
	headed int // how many of them the header has
}

// Turns starts turns.csv with the given OwnColumns and those of its first conversation.
// If a later one brings more, the table is not whole until it has gone through Widen.
func Turns(w io.Writer, own ...string) *TurnTable {
	t := &TurnTable{}
	t.learn(own)
	t.Table = &Table{csv: csv.NewWriter(w), rows: t.rows, header: func() []string {
		t.headed = len(t.own)
		return HeaderWith(TurnsLayout.Header(), t.own)
	}}
	return t
}

func (t *TurnTable) learn(names []string) {
	for _, name := range names {
		if !slices.Contains(t.own, name) {
			t.own = append(t.own, name)
		}
	}
}

// HeaderWith adds the user's columns to ours. One whose name is taken, in any case, gets a prefix.
func HeaderWith(ours, theirs []string) []string {
	header := slices.Clone(ours)
	for _, name := range theirs {
		for slices.ContainsFunc(header, func(taken string) bool { return strings.EqualFold(taken, csvout.Text(name)) }) {
			name = "source_" + name
		}
		header = append(header, csvout.Text(name))
	}
	return header
}

func (t *TurnTable) rows(r *pipeline.Result, write func(...string)) {
	c := &r.Conversation
	t.learn(OwnColumns(c))
	own, places := make([]string, len(t.own)), make([]int, len(c.Extra))
	for i, name := range t.own {
		own[i] = csvout.Text(c.Attributes[name])
	}
	for i, column := range c.Extra {
		places[i] = slices.Index(t.own, column.Name)
	}
	var cells []string
	for i, turn := range c.Turns {
		for j, column := range c.Extra {
			own[places[j]] = csvout.Text(column.Cells[i])
		}
		cells = append(readCells(cells[:0], c, i), cell(r.Predicted, i, csvout.Class),
			cell(r.Evidence, i, csvout.Number), cell(r.Group, i, csvout.Number), cell(r.Signal, i, csvout.Number),
			string(c.RoleAt(i)), csvout.Seconds(turn.End), csvout.Text(c.Source), rowNumber(turn.FirstRow), rowNumber(turn.LastRow), csvout.Text(c.Sheet))
		cells = append(cells, own...)
		write(cells...)
	}
}

func rowNumber(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// Ragged reports whether columns were added after the header was written.
func (t *TurnTable) Ragged() bool { return len(t.own) > t.headed }

// Widen copies what the table wrote, giving its header and every row all the columns.
func (t *TurnTable) Widen(w io.Writer, written io.Reader) error {
	in, out, header := csv.NewReader(written), csv.NewWriter(w), HeaderWith(TurnsLayout.Header(), t.own)
	in.FieldsPerRecord, in.ReuseRecord = -1, true
	_, err := in.Read()
	for cells := header; err == nil; cells, err = in.Read() {
		out.Write(append(cells, make([]string, len(header)-len(cells))...))
	}
	if err != io.EOF {
		return err
	}
	out.Flush()
	return out.Error()
}

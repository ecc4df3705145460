// Package tabular reads tables: it chooses their columns, and makes a row of each of theirs.
package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// ReadWorkbook reads the sheets of an Excel file.
func ReadWorkbook(in *input.Collector, archive *unzip.Archive) error {
	sheets, err := table.OpenWorkbook(archive, in.Opt.ForTable())
	if err != nil {
		return err
	}
	return Read(in, sheets)
}

// Read reads a delimited file, the sheets of a workbook, or rows that another format has gathered.
func Read(in *input.Collector, tables []*table.Table) error {
	if tables[0].Match != table.Yes && in.Opt.Sheet == "" && !in.Opt.NoSpeakers && in.Opt.TextColumn == "" {
		tables = tables[:1] // none is sure to be a transcript, and the first explains why
	}
	if len(tables) > 1 {
		in.Findings.Add(concern.ManySheets, 1, concern.At(fmt.Sprintf("%d sheets", len(tables))))
	}
	base := in.Name
	for _, t := range tables {
		if in.StartSheet(t.Sheet); len(tables) > 1 {
			in.Name = base + "/" + t.Sheet
		}
		if err := readTable(in, t); err != nil {
			return err
		}
	}
	in.Name = base
	return nil
}

func readTable(in *input.Collector, t *table.Table) error {
	if in.Opt.InFolder && ours.Table(t.Header) != "" {
		return input.ErrResults
	}
	l, err := findLayout(in, t)
	if err != nil {
		if t.Sheet != "" {
			err = fmt.Errorf("sheet %q: %w", t.Sheet, err)
		}
		return &rows.ColumnError{Header: t.Header, Err: err}
	}
	if in.Columns == nil {
		in.Columns, in.Export = l.chosen(), l.blanks != absent
	}
	if t.Sheet != "" {
		in.Note("sheet %s", in.Quote(t.Sheet))
	}
	if t.OtherSheets != nil {
		in.Note("sheets not read: %s", in.Quote(t.OtherSheets...))
	}
	in.Notes = append(append(in.Notes, t.Notes...), l.describe())
	t.Prose = l.text
	r := &tableReader{
		Collector: in, layout: l, ownResults: ours.Table(t.Header) == ours.Turns,
		flagged: map[badKey]bool{}, roles: map[string]roles.Role{}, coders: map[string]string{}, names: make([]string, len(l.conversation)),
	}
	if err := t.Each(r.read); err != nil {
		return err
	}
	if t.Mended.Count > 0 {
		in.Findings.Add(concern.MendedRow, t.Mended.Count, concern.At(in.Place(t.Mended.First)))
	}
	if l.guessedConversation && in.Alternates() {
		in.Findings.Add(concern.MixedConversations, 1, concern.At(table.Quote(l.Header[l.conversation[0]])))
	}
	return nil
}

type tableReader struct {
	*input.Collector
	*layout
	ownResults bool
	roles      map[string]roles.Role // by cell
	coders     map[string]string     // by cell, and by key
	names      []string              // the latest value in each conversation column
	flagged    map[badKey]bool
}

type badKey struct {
	part      *rows.Part
	speaker   string
	dimension int
}

func (t *tableReader) read(tr table.Row) (err error) {
	cells := tr.Cells
	r := rows.Row{First: tr.Number, Text: cells[t.text]}
	conversation := t.conversationOf(cells)
	if t.speaker != absent {
		r.Speaker = cells[t.speaker]
		if !t.Opt.NoHeader && strings.EqualFold(r.Text, t.Header[t.text]) && strings.EqualFold(r.Speaker, t.Header[t.speaker]) {
			t.Skip(concern.RepeatedHeader, tr.Number)
			return nil
		}
	}
	var bad []rows.BadLabel
	if r.Text != "" {
		if bad, err = t.readLabels(&r, cells); err != nil {
			return err
		}
		t.readRole(&r, cells)
		var ok bool
		if r.Start, r.End, ok = t.timeColumns.read(cells); !ok {
			t.Flag(concern.BadTime, r.First)
		}
	}
	if slices.Contains(tr.Dates, t.text) {
		t.Flag(concern.DateAsText, tr.Number)
	}
	part := t.TurnTo(conversation)
	kept, err := t.Take(&r, nil)
	if kept == nil {
		return err
	}
	for _, label := range bad {
		if key := (badKey{part, kept.Speaker, label.Dimension}); !t.flagged[key] {
			label.Speaker, label.Err = kept.Speaker, &rows.ColumnError{Header: t.Header, Err: fmt.Errorf("%s: %w", t.Place(r.First), label.Err)}
			part.BadLabels, t.flagged[key] = append(part.BadLabels, label), true
		}
	}
	t.addCells(part, cells)
	return nil
}

// addCells keeps, beside the row just added, what its other cells say.
func (t *tableReader) addCells(part *rows.Part, cells []string) {
	if t.guessedConversation {
		part.GuessedBy = t.Header[t.conversation[0]]
	}
	if t.coder != absent {
		if part.Copies = append(part.Copies, rows.Copy{Coder: t.coderOf(cells)}); t.turn != absent {
			part.Copies[len(part.Copies)-1].Turn = cells[t.turn]
		}
	}
	for i, column := range t.extras {
		if len(part.Extra) == i {
			part.Extra = append(part.Extra, rows.Column{Name: wording.CleanName(t.Header[column])})
		}
		above, cell := part.Extra[i].Cells, wording.Clean(cells[column])
		if n := len(above); n > 0 && above[n-1] == cell {
			cell = above[n-1]
		} else {
			cell = t.KeepText(cell)
		}
		part.Extra[i].Cells = append(above, cell)
	}
}

func (t *tableReader) readLabels(r *rows.Row, cells []string) (bad []rows.BadLabel, err error) {
	coder := t.coderOf(cells)
	blankIsUnlabelled := t.ownResults || t.blanks != absent && strings.EqualFold(cells[t.blanks], "unlabelled")
	for i, columns := range t.labels {
		if !columns.found() {
			continue
		}
		codes, err := columns.codes(t.Header, cells)
		if err != nil && !t.Opt.Labels.Named {
			return nil, &rows.ColumnError{Header: t.Header, Err: err}
		}
		if err != nil {
			bad = append(bad, rows.BadLabel{Dimension: i, Err: err})
		}
		if blankIsUnlabelled || err != nil {
			t.Mark(r, coding.Annotation{Coder: coder, Dimension: i, Codes: codes}, 0)
		} else {
			t.Mark(r, coding.Annotation{Coder: coder, Dimension: i, Codes: codes}, columns.Blank)
		}
		if r.Annotations == nil && columns.classes != nil && len(t.labels) == 1 {
			t.Flag(concern.NoMark, r.First)
		}
	}
	return bad, nil
}

// coderOf spells a coder's name as it first was.
func (t *tableReader) coderOf(cells []string) string {
	if t.coder == absent {
		return ""
	}
	cell := cells[t.coder]
	name, ok := t.coders[cell]
	if !ok {
		name = coding.CoderName(strings.Clone(cell))
		name = cmp.Or(t.coders[wording.NameKey(name)], name)
		t.coders[strings.Clone(cell)], t.coders[wording.NameKey(name)] = name, name
	}
	return name
}

func (t *tableReader) readRole(r *rows.Row, cells []string) {
	if t.role == absent || cells[t.role] == "" {
		return
	}
	var ok bool
	if r.Role, ok = t.roles[cells[t.role]]; !ok {
		r.Role = roles.InCell(cells[t.role])
		t.roles[strings.Clone(cells[t.role])] = r.Role
	}
	if r.Role == "" {
		t.Flag(concern.UnknownRole, r.First)
	}
}

// conversationOf fills an empty cell from the row above, as a merged cell is meant.
func (t *tableReader) conversationOf(cells []string) string {
	changed := false
	for i, column := range t.conversation {
		if cell := cells[column]; cell != "" && cell != t.names[i] && cell != t.Header[column] {
			t.names[i], changed = cell, true
		}
	}
	if !changed {
		return ""
	}
	return strings.Join(t.names, "/")
}

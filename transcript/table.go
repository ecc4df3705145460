package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
)

// readTables reads a delimited file, the sheets of a workbook, or rows that another format has gathered.
func (b *builder) readTables(tables []*table.Table) error {
	if tables[0].Match != table.Yes && b.opt.Sheet == "" && !b.opt.NoSpeakers && b.opt.TextColumn == "" {
		tables = tables[:1] // none is sure to be a transcript, and the first explains why
	}
	if len(tables) > 1 {
		b.findings.add(manySheets, 1, at(fmt.Sprintf("%d sheets", len(tables))))
	}
	base := b.name
	for _, t := range tables {
		if b.sheet = t.Sheet; len(tables) > 1 {
			b.name = base + "/" + t.Sheet
		}
		b.startPart()
		if err := b.readTable(t); err != nil {
			return err
		}
	}
	b.name = base
	return nil
}

func (b *builder) readTable(t *table.Table) error {
	if b.inFolder && ours.Table(t.Header) != "" { // some would repeat every conversation
		return notTranscript{errors.New("it holds results of mechtrace")}
	}
	l, err := b.findLayout(t)
	if err != nil {
		if t.Sheet != "" {
			err = fmt.Errorf("sheet %q: %w", t.Sheet, err)
		}
		return &ColumnError{t.Header, err}
	}
	if b.file.Columns == nil {
		b.file.Columns = l.chosen()
	}
	if t.Sheet != "" {
		b.note("sheet %s", b.private(table.Quote(t.Sheet)))
	}
	if t.OtherSheets != nil {
		b.note("sheets not read: %s", b.private(table.Quote(t.OtherSheets...)))
	}
	b.file.Notes = append(append(b.file.Notes, t.Notes...), l.describe())
	t.Prose, b.switches = l.text, 0
	r := &tableReader{builder: b, layout: l, ownResults: ours.Table(t.Header) == ours.Turns, roles: map[string]Role{}, coders: map[string]string{}, names: make([]string, len(l.conversation))}
	if err := t.Each(r.read); err != nil {
		return err
	}
	if t.Mended.Count > 0 {
		b.findings.add(mendedRow, t.Mended.Count, at(b.place(t.Mended.First)))
	}
	if l.guessedConversation && b.switches > len(b.byName) {
		b.findings.add(mixedConversations, 1, at(table.Quote(l.Header[l.conversation[0]])))
	}
	return nil
}

type tableReader struct {
	*builder
	*layout
	ownResults bool
	roles      map[string]Role   // by cell
	coders     map[string]string // by cell, and by key
	names      []string          // the latest value in each conversation column
}

func (t *tableReader) read(tr table.Row) (err error) {
	cells := tr.Cells
	r := row{number: tr.Number, conversation: t.conversationOf(cells), text: cells[t.text], layout: t.layout, cells: cells}
	if t.speaker != absent {
		r.speaker = cells[t.speaker]
		if !t.opt.NoHeader && strings.EqualFold(r.text, t.Header[t.text]) && strings.EqualFold(r.speaker, t.Header[t.speaker]) {
			t.skip(repeatedHeader, tr.Number)
			return nil
		}
	}
	if r.text != "" {
		if err := t.readLabels(&r, cells); err != nil {
			return err
		}
		t.readRole(&r, cells)
		t.readTimes(&r, cells)
	}
	if slices.Contains(tr.Dates, t.text) {
		t.flag(dateAsText, tr.Number)
	}
	return t.add(&r)
}

func (t *tableReader) readLabels(r *row, cells []string) error {
	if t.coder != absent {
		r.coder = t.coderOf(cells[t.coder])
	}
	blankIsUnlabelled := t.ownResults || t.blanks != absent && strings.EqualFold(cells[t.blanks], "unlabelled")
	for i, columns := range t.labels {
		if !columns.found() {
			continue
		}
		codes, err := columns.codes(t.Header, cells)
		if err != nil && len(t.opt.Codebook.Dimensions) == 0 {
			return &ColumnError{t.Header, err}
		}
		if err != nil {
			r.bad = append(r.bad, badCell{dimension: i, err: &ColumnError{t.Header, fmt.Errorf("%s: %w", t.place(r.number), err)}})
		}
		if blankIsUnlabelled || err != nil {
			t.mark(r, i, codes, 0)
		} else {
			t.mark(r, i, codes, columns.blank)
		}
		if r.annotations == nil && columns.classes != nil && len(t.labels) == 1 {
			t.flag(noMark, r.number)
		}
	}
	return nil
}

// coderOf spells a coder's name as it first was.
func (t *tableReader) coderOf(cell string) string {
	name, ok := t.coders[cell]
	if !ok {
		name = CoderName(strings.Clone(cell))
		name = cmp.Or(t.coders[nameKey(name)], name)
		t.coders[strings.Clone(cell)], t.coders[nameKey(name)] = name, name
	}
	return name
}

func (t *tableReader) readRole(r *row, cells []string) {
	if t.role == absent || cells[t.role] == "" {
		return
	}
	var ok bool
	if r.role, ok = t.roles[cells[t.role]]; !ok {
		r.role = roleInCell(cells[t.role])
		t.roles[strings.Clone(cells[t.role])] = r.role
	}
	if r.role == "" {
		t.flag(unknownRole, r.number)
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

func (t *tableReader) readTimes(r *row, cells []string) {
	if t.start == absent {
		return
	}
	var startOK bool
	endOK := true
	r.start, r.end, startOK = parseTimes(cells[t.start], t.startFormat)
	if t.end != absent && cells[t.end] != "" {
		r.end, _, endOK = parseTimes(cells[t.end], t.endFormat)
	}
	if !startOK || !endOK {
		t.flag(badTime, r.number)
	}
}

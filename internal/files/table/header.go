package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// findHeader reads the top of the table, and sets Header, Match and Sample.
func (t *Table) findHeader(opt Options) error {
	t.Prose = -1
	rows, at, err := t.top(opt)
	if len(rows) == 0 || err != nil && t.Match == No {
		if err == nil {
			err = ErrEmpty
		}
		return err
	}
	// An error further down is left for Each, which knows the width and may read that row another way.
	if t.Match == No {
		for i, r := range rows {
			if filled(r.Cells) > filled(rows[at].Cells) && (opt.NoHeader || filled(rows[at].Cells) < 2) {
				at = i
			}
		}
	}
	t.Header, t.headerRow = rows[at].Cells, rows[at].Number
	if opt.NoHeader {
		t.Header, t.headerRow, t.Match = make([]string, len(t.Header)), 0, Maybe
		for i := range t.Header {
			t.Header[i] = strconv.Itoa(i + 1)
		}
	} else {
		rows = rows[at+1:]
		if at > 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("the header is row %d", t.headerRow))
		}
	}
	t.keepSample(rows[:min(len(rows), sampleRows)])
	return nil
}

// top returns the first rows that are not empty, and the index of the one that matches best.
func (t *Table) top(opt Options) (rows []Row, best int, err error) {
	size := 0
	err = t.scan(0, 0, func(r *rawRow) error {
		if isBlank(r.Cells) {
			return nil
		}
		cells := make([]string, len(r.Cells))
		for i, cell := range r.Cells {
			cells[i] = Trim(cell)
			size += len(cell)
		}
		if t.Match != Yes && !opt.NoHeader {
			match := Yes
			if opt.Header != nil {
				match = opt.Header(cells)
			}
			if match > t.Match {
				t.Match, best = match, len(rows)
			}
		}
		rows = append(rows, Row{Number: r.Number, Cells: cells})
		if t.Match == Yes && len(rows) > best+sampleRows || t.Match != Yes && len(rows) > maxTitleRows || size > maxRow {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return rows, best, err
}

func (t *Table) keepSample(rows []Row) {
	width := len(t.Header)
	indexed, trailing := 0, 0
	for i, r := range rows {
		if len(r.Cells) > 1 {
			t.splitRows++
		}
		if len(r.Cells) > width && r.Cells[len(r.Cells)-1] == "" {
			trailing++
		}
		if len(r.Cells) == width+1 && r.Cells[0] == strconv.Itoa(i+1) {
			indexed++
		}
	}
	if t.delimiter != "" && len(rows) > 0 {
		t.trailing = trailing*2 > len(rows)
		t.indexed = indexed == len(rows) && indexed > 1 && trailing < len(rows)
	}
	for _, r := range rows {
		cells := make([]string, width)
		if t.indexed {
			r.Cells = r.Cells[1:]
		}
		copy(cells, r.Cells)
		t.Sample = append(t.Sample, cells)
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// Find returns the columns of a header that a user may mean by name: those that match it exactly, else in
// any case, else by Key.
func Find(header []string, name string) []int {
	name = Trim(name)
	key := Key(name)
	for _, same := range []func(string) bool{
		func(h string) bool { return h == name },
		func(h string) bool { return strings.EqualFold(h, name) },
		func(h string) bool { return key != "" && Key(h) == key },
	} {
		var columns []int
		for i, h := range header {
			if h != "" && same(h) {
				columns = append(columns, i)
			}
		}
		if columns != nil {
			return columns
		}
	}
	return nil
}

// Quote lists the first few names for a message, each quoted and kept short.
func Quote(names ...string) string {
	const mostNames, mostRunes = 12, 40
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	more := ""
	if len(names) > mostNames {
		names, more = names[:mostNames], fmt.Sprintf(" and %d more", len(names)-mostNames)
	}
	for i, name := range names {
		if short := fmt.Sprintf("%.*s", mostRunes, name); len(short) < len(name) {
			name = short + "…"
		}
		names[i] = strconv.Quote(name)
	}
	return strings.Join(names, ", ") + more
}

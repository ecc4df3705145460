package transcript

import (
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// findLabels takes the first of: the option's column, the codebook's, a column for each class, and the usual headers.
// A table with none of them is unlabelled.
func (b *builder) findLabels(l *layout) (err error) {
	book := b.opt.Codebook
	if book == nil {
		l.label = absent
	}
	if book == nil || b.opt.LabelColumn != "" {
		return nil
	}
	if columns := table.Find(l.Header, book.Column); len(columns) > 0 {
		l.label, err = l.only(labelRole, columns)
		return err
	}
	classes, missing := l.classColumns(book)
	usual := l.candidates(labelRole, func(int, int) bool { return true })
	switch {
	case len(missing) == 0:
		l.classes = classes
	case len(usual) > 0 && book.Column == "":
		l.label, err = l.only(labelRole, usual)
	case len(usual) > 0:
		b.findings.add(otherLabels, 1, at(fmt.Sprintf("%s, not %s", table.Quote(l.Header[usual[0]]), table.Quote(book.Column))))
	case len(classes) > 1 || len(classes) == 1 && classes[0].class == 0:
		if others := l.otherMarkColumns(classes); len(others) > 0 || len(classes) == 1 {
			return fmt.Errorf("it has a column for some classes but none for %s; name the columns after the classes, "+
				"or give a Options.Codebook whose classes have the columns' names", table.Quote(missing...))
		}
		l.classes = classes
		b.findings.add(missingClasses, 1, at(table.Quote(missing...)))
	}
	return err
}

// classColumns returns the columns named after classes, and the classes above 0 that have none.
func (l *layout) classColumns(book *Codebook) (columns []classColumn, missing []string) {
	var found uint64
	for i, header := range l.Header {
		if class, ok := classOfHeader(book, header); ok && !l.taken[i] {
			columns, found = append(columns, classColumn{i, class}), found|1<<class
		}
	}
	for class, c := range book.Classes {
		if class > 0 && found&(1<<class) == 0 {
			missing = append(missing, c.Name)
		}
	}
	return columns, missing
}

// otherMarkColumns finds columns of 0 and 1 that may be a missing class under another name.
func (l *layout) otherMarkColumns(known []classColumn) (columns []int) {
	for i := range l.Header {
		isKnown := slices.ContainsFunc(known, func(c classColumn) bool { return c.column == i })
		if i > known[0].column && !isKnown && !l.taken[i] && l.holds(i, func(string) bool { return true }) &&
			!l.holds(i, func(cell string) bool { _, _, ok := marked(cell); return !ok }) {
			columns = append(columns, i)
		}
	}
	return columns
}

// codes reads the classes that a row marks.
func (l *layout) codes(cells []string, labels *labeller) (codes uint64, err error) {
	if l.label != absent {
		if codes, err = labels.codes(cells[l.label]); err != nil {
			err = fmt.Errorf("in column %s, %w", table.Quote(l.Header[l.label]), err)
		}
		return codes, err
	}
	anyFilled := false
	for _, c := range l.classes {
		mark, filled, ok := marked(cells[c.column])
		if !ok {
			return 0, fmt.Errorf("column %s holds %s; a class's own column takes 1, 0 or nothing",
				table.Quote(l.Header[c.column]), table.Quote(cells[c.column]))
		}
		if anyFilled = anyFilled || filled; mark {
			codes |= 1 << c.class
		}
	}
	switch {
	case codes != 0 || l.classes == nil:
		return codes, nil
	case anyFilled && !slices.ContainsFunc(l.classes, func(c classColumn) bool { return c.class == 0 }):
		return 1, nil // zeros are the only way to say "no evidence"
	}
	return labels.empty(), nil
}

package tabular

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

// labelColumns are where a table holds one dimension: in one column, in a column for each class, or nowhere.
type labelColumns struct {
	*coding.Labeller
	column  int
	classes []classColumn
}

type classColumn struct{ column, class int }

func (c labelColumns) found() bool { return c.column != absent || c.classes != nil }

func (c labelColumns) has(column int) bool {
	return c.column == column || slices.ContainsFunc(c.classes, func(own classColumn) bool { return own.column == column })
}

// findLabels finds each dimension's columns. given is the one that Options.LabelColumn names.
func findLabels(in *input.Collector, l *layout, given int) (err error) {
	for _, d := range in.Opt.Labels.Dimensions {
		c := labelColumns{Labeller: coding.NewLabeller(d.Classes), column: given}
		if given == absent {
			if err := findDimension(in, l, d, &c); err != nil {
				return err
			}
		}
		l.labels = append(l.labels, c)
	}
	return nil
}

// findDimension takes the first of: the dimension's column, one of its name, a column for each class, and, if it is
// the only dimension, the usual headers. A table with none of them is unlabelled.
func findDimension(in *input.Collector, l *layout, d coding.Dimension, c *labelColumns) (err error) {
	dimensions := len(in.Opt.Labels.Dimensions)
	columns := table.Find(l.Header, d.Column)
	if columns == nil && in.Opt.Labels.Named {
		columns = slices.DeleteFunc(table.Find(l.Header, d.Name), func(i int) bool { return i == l.speaker || i == l.text })
	}
	if len(columns) > 0 {
		c.column, err = l.only(headers.Label, columns)
		return err
	}
	classes, missing := l.classColumns(d.Classes)
	usual := l.candidates(headers.Label, func(int, int) bool { return true })
	switch {
	case len(missing) == 0:
		c.classes = classes
	case len(usual) > 0 && d.Column == "" && dimensions < 2:
		c.column, err = l.only(headers.Label, usual)
	case len(usual) > 0:
		in.Findings.Add(concern.OtherLabels, 1, concern.At(fmt.Sprintf("%s, not %s", table.Quote(l.Header[usual[0]]), table.Quote(cmp.Or(d.Column, d.Name)))))
	case len(classes) > 1 || len(classes) == 1 && classes[0].class == 0 && dimensions < 2:
		if others := l.otherMarkColumns(classes); len(others) > 0 && dimensions < 2 || len(classes) == 1 {
			return setting.Errorf("it has a column for some classes but none for %s; name the columns after the classes, "+
				"or give a %v whose classes have the columns' names", table.Quote(missing...), setting.Codebook)
		}
		c.classes = classes
		in.Findings.Add(concern.MissingClasses, 1, concern.At(table.Quote(missing...)))
	}
	return err
}

// classColumns returns the columns named after classes, and the classes above 0 that have none.
func (l *layout) classColumns(classes []coding.Class) (columns []classColumn, missing []string) {
	var found uint64
	for i, header := range l.Header {
		if class, ok := coding.ClassOfHeader(classes, header); ok && !l.taken[i] {
			columns, found = append(columns, classColumn{i, class}), found|1<<class
		}
	}
	for class, c := range classes {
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
			!l.holds(i, func(cell string) bool { _, _, ok := coding.Marked(cell); return !ok }) {
			columns = append(columns, i)
		}
	}
	return columns
}

// codes reads the classes that a row marks, which are none if its cells are empty.
func (c labelColumns) codes(header, cells []string) (codes uint64, err error) {
	if c.column != absent {
		if codes, err = c.Labeller.Codes(cells[c.column]); err != nil {
			err = fmt.Errorf("in column %s, %w", table.Quote(header[c.column]), err)
		}
		return codes, err
	}
	anyFilled := false
	for _, own := range c.classes {
		mark, filled, ok := coding.Marked(cells[own.column])
		if !ok {
			return 0, fmt.Errorf("column %s holds %s; a class's own column takes 1, 0 or nothing",
				table.Quote(header[own.column]), table.Quote(cells[own.column]))
		}
		if anyFilled = anyFilled || filled; mark {
			codes |= 1 << own.class
		}
	}
	if codes == 0 && anyFilled && !slices.ContainsFunc(c.classes, func(own classColumn) bool { return own.class == 0 }) {
		return 1, nil // zeros are the only way to say "no evidence"
	}
	return codes, nil
}

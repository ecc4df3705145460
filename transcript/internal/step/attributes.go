package step

import (
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// constant returns the one value of a column that has it in every row, or in the first alone, as a merged cell does.
func constant(c rows.Column) (value string, ok bool) {
	rest := c.Cells[1:]
	return c.Cells[0], !slices.ContainsFunc(rest, func(cell string) bool { return cell != c.Cells[0] }) ||
		!slices.ContainsFunc(rest, func(cell string) bool { return cell != "" })
}

// Attributes turns the columns that are constant within each of the file's conversations into their attributes.
func Attributes(drafts []Draft) []Draft {
	varies := map[string]bool{}
	for _, d := range drafts {
		for _, column := range d.Extra {
			if _, ok := constant(column); !ok {
				varies[column.Name] = true
			}
		}
	}
	drafts = slices.Clone(drafts)
	for i := range drafts {
		d := &drafts[i]
		d.Attributes = maps.Clone(d.Attributes)
		d.Extra = slices.DeleteFunc(slices.Clone(d.Extra), func(column rows.Column) bool {
			if !varies[column.Name] {
				d.Attributes = rows.WithAttribute(d.Attributes, column.Name, column.Cells[0])
			}
			return !varies[column.Name]
		})
	}
	return drafts
}

package step

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/hide"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// Hide gives the speakers their pseudonyms, in the text and the titles too. It leaves out the extra columns,
// which may hold a student's number or a note about them.
func Hide(d Draft, names *hide.Names) Draft {
	d.Speakers, d.Rows, d.Extra = rows.Pick(names.Pseudonyms, d.People), slices.Clone(d.Rows), nil
	for i := range d.Rows {
		d.Rows[i].Text = names.Speech(d.Rows[i].Text, d.People)
	}
	d.Name, d.Sheet = names.Title(d.Name), names.Title(d.Sheet)
	written := names.AttributeNames(d.Attributes)
	d.Attributes = nil
	for name, value := range written {
		d.Attributes = rows.WithAttribute(d.Attributes, name, names.Attribute(value))
	}
	return d
}

// FlagPrivateColumns warns of the columns that Hide leaves out.
func FlagPrivateColumns(drafts []Draft, names *hide.Names, log *concern.Log) {
	flagged := map[string]bool{}
	for _, d := range drafts {
		for _, column := range d.Extra {
			if !flagged[column.Name] {
				flagged[column.Name] = true
				log.Findings.Add(concern.PrivateColumn, 1, concern.At(table.Quote(names.Title(column.Name))))
			}
		}
	}
}

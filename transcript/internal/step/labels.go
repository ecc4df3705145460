package step

import (
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// Labels holds a draft's labels to its roles.
func Labels(d Draft, labels coding.Scheme, log *concern.Log) (Draft, error) {
	for _, bad := range d.BadLabels {
		speaker, speaks := d.spellings[bad.Speaker]
		if speaks && speaker != leftOut && bad.Dimension < len(labels.Dimensions) && labels.Dimensions[bad.Dimension].Covers(d.Members[speaker].Role) {
			return Draft{}, bad.Err
		}
	}
	var blank uint32
	for i := range d.Rows {
		blank |= d.Rows[i].Blank
	}
	if labels.Named {
		if blank != 0 {
			d.Rows = withoutBlanks(d.Rows, func(row, dimension int) bool { return !labels.Dimensions[dimension].Covers(d.roleAt(row)) })
		}
		flagOtherRoles(d, labels.Dimensions, log)
	}
	return d, nil
}

// withoutBlanks drops the class that an empty cell stood for, in some rows and dimensions.
func withoutBlanks(all []rows.Row, where func(row, dimension int) bool) []rows.Row {
	all = slices.Clone(all)
	for i := range all {
		r := &all[i]
		isBlank := func(a coding.Annotation) bool {
			return r.Blank>>a.Dimension&1 == 1 && where(i, a.Dimension)
		}
		if slices.ContainsFunc(r.Annotations, isBlank) {
			if r.Annotations = slices.DeleteFunc(slices.Clone(r.Annotations), isBlank); len(r.Annotations) == 0 {
				r.Annotations = nil
			}
		}
	}
	return all
}

// flagOtherRoles warns of codes that do not count because of who speaks. They are kept, in case the role is corrected.
func flagOtherRoles(d Draft, dimensions []coding.Dimension, log *concern.Log) {
	for i := range d.Rows {
		role := d.roleAt(i)
		for _, a := range d.Rows[i].Annotations {
			own := &dimensions[a.Dimension]
			sharesColumn := func(other coding.Dimension) bool {
				return other.Covers(role) && other.Column != "" && other.Column == own.Column
			}
			if !own.Covers(role) && a.Codes > 1 && !slices.ContainsFunc(dimensions, sharesColumn) {
				log.FlagRow(concern.OtherRole, d.Sheet, d.Rows[i].First)
			}
		}
	}
}

package step

import (
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// Labels holds a draft's labels to its roles. alone says that the file has no other conversation.
func Labels(d Draft, labels coding.Scheme, alone bool, log *concern.Log) (Draft, error) {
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
	for i, dimension := range labels.Dimensions {
		if blank>>i&1 == 1 {
			flagPartlyCoded(d, i, dimension, alone, log)
		}
	}
	if labels.Named {
		if blank != 0 {
			d.Rows = withoutOthersBlanks(d, labels.Dimensions)
		}
		flagOtherRoles(d, labels.Dimensions, log)
	}
	return d, nil
}

// withoutOthersBlanks drops the class that an empty cell stood for, where the dimension does not cover the speaker.
func withoutOthersBlanks(d Draft, dimensions []coding.Dimension) []rows.Row {
	all := slices.Clone(d.Rows)
	for i := range all {
		r := &all[i]
		isBlank := func(a coding.Annotation) bool {
			return r.Blank>>a.Dimension&1 == 1 && !dimensions[a.Dimension].Covers(d.roleAt(i))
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

// flagPartlyCoded warns where empty cells count as a class, but look like rows that nobody reached.
func flagPartlyCoded(d Draft, number int, dimension coding.Dimension, alone bool, log *concern.Log) {
	const leastRows, leastMissedMarks = 20, 8
	var covered, marks, reached, lastRow int
	for i := range d.Rows {
		if r := &d.Rows[i]; dimension.Covers(d.roleAt(i)) {
			if covered++; r.Filled()>>number&1 == 1 {
				marks, reached, lastRow = marks+1, covered, max(r.First, r.Last)
			}
		}
	}
	where := func(detail string) func() string {
		return func() string { return fmt.Sprintf("conversation %s, %s", log.Quote(d.Name), detail) }
	}
	switch rest := covered - reached; {
	case marks == 0 && (covered >= leastRows || covered > 0 && alone):
		log.Findings.Add(concern.PartlyCoded, 1, where("which has no mark at all"))
	case marks > 0 && 3*rest >= covered && marks*rest >= leastMissedMarks*reached:
		log.Findings.Add(concern.PartlyCoded, 1, where("whose last mark is in "+log.PlaceOf("", lastRow)))
	}
}

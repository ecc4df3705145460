package step

import (
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
)

// marking is how far the rows that a dimension covers were filled in.
type marking struct {
	covered, marks int
	// spelt counts the marks of the class that an empty cell stands for.
	spelt int
	// The last mark is on the reached-th covered row, which is the draft's row last.
	reached, last int
}

func markingOf(d Draft, number int, dimension coding.Dimension, blank uint64) (m marking) {
	for i := range d.Rows {
		r := &d.Rows[i]
		if !dimension.Covers(d.roleAt(i)) {
			continue
		}
		if m.covered++; r.Filled()>>number&1 == 1 {
			m.marks, m.reached, m.last = m.marks+1, m.covered, i
			if slices.ContainsFunc(r.Annotations, func(a coding.Annotation) bool { return a.Dimension == number && a.Codes == blank }) {
				m.spelt++
			}
		}
	}
	return m
}

// Blanks leaves empty cells unlabelled where a class lists them, but the file was not coded throughout.
func Blanks(drafts []Draft, labels coding.Scheme, log *concern.Log) []Draft {
	const fewestRows, longRun, leastMissedMarks = 10, 20, 8
	var blanks uint32
	for _, d := range drafts {
		for i := range d.Rows {
			blanks |= d.Rows[i].Blank
		}
	}
	drafts = slices.Clone(drafts)
	for number, dimension := range labels.Dimensions {
		if blanks>>number&1 == 0 {
			continue
		}
		blank, markings := coding.NewLabeller(dimension.Classes).Blank, make([]marking, len(drafts))
		var file marking
		for i, d := range drafts {
			m := markingOf(d, number, dimension, blank)
			markings[i], file.covered, file.marks, file.spelt = m, file.covered+m.covered, file.marks+m.marks, file.spelt+m.spelt
		}
		// Coders who write that class out do not mean it by the many cells that they leave empty.
		sampled := file.covered >= fewestRows && file.spelt > 0 && 5*file.spelt >= file.marks && 3*file.marks < 2*file.covered
		for i, m := range markings {
			d, from, why := &drafts[i], 0, ""
			switch rest := m.covered - m.reached; {
			case m.marks == 0 && (m.covered >= longRun || m.covered > 0 && len(drafts) == 1):
				why = "which has no mark at all"
			case sampled && m.marks < m.covered:
				why = fmt.Sprintf("in which %s is also written out", log.Quote(dimension.Classes[coding.LabelOf(blank)].Name))
			case m.marks > 0 && 3*rest >= m.covered && m.marks*rest >= leastMissedMarks*m.reached:
				from, why = m.last+1, "whose last mark is in "+log.PlaceOf("", max(d.Rows[m.last].First, d.Rows[m.last].Last))
			default:
				d.ManyBlanks = d.ManyBlanks || 10*m.marks < 9*m.covered
				continue
			}
			log.Findings.Add(concern.PartlyCoded, 1, func() string { return fmt.Sprintf("conversation %s, %s", log.Quote(d.Name), why) })
			d.Rows = withoutBlanks(d.Rows, func(row, dimension int) bool { return dimension == number && row >= from })
		}
	}
	return drafts
}

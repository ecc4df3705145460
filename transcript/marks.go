package transcript

import (
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// A badCell is a label that is not in its dimension. That is an error only if the dimension covers the row,
// which is not known until the roles are.
type badCell struct {
	speaker, dimension int
	err                error
}

// mark gives a row its codes in a dimension, or if it has none, those that an empty cell stands for.
// The many rows with just one annotation share their slices.
func (b *builder) mark(r *row, dimension int, codes, blank uint64) {
	switch {
	case codes != 0:
		r.filled |= 1 << dimension
	case blank != 0:
		codes, r.blankIsClass = blank, r.blankIsClass|1<<dimension
	default:
		return
	}
	a := Annotation{r.coder, dimension, codes}
	if r.annotations != nil {
		r.annotations = append(slices.Clip(r.annotations), a)
		return
	}
	if r.annotations = b.shared[a]; r.annotations == nil {
		if r.annotations = []Annotation{a}; len(b.shared) < 4096 {
			b.shared[a] = r.annotations
		}
	}
}

// checkMarks holds a draft's labels to its roles.
func (b *builder) checkMarks(d *draft) error {
	book := b.opt.Codebook
	if book == nil {
		return nil
	}
	for _, bad := range d.bad {
		if book.Dimensions[bad.dimension].Covers(d.Members[bad.speaker].Role) {
			return bad.err
		}
	}
	for i, dimension := range book.AllDimensions() {
		if d.blankIsClass>>i&1 == 1 {
			b.flagPartlyCoded(d, i, dimension)
		}
	}
	if len(book.Dimensions) > 0 {
		b.flagOtherRoles(d)
	}
	return nil
}

// flagOtherRoles warns of codes that do not count because of who speaks. They are kept, in case the role is corrected,
// but a class that an empty cell stood for is dropped.
func (b *builder) flagOtherRoles(d *draft) {
	dimensions := b.opt.Codebook.Dimensions
	for t := range d.Turns {
		turn, role := &d.Turns[t], d.RoleAt(t)
		isOutside := func(a Annotation) bool { return !dimensions[a.Dimension].Covers(role) }
		isBlank := func(a Annotation) bool { return isOutside(a) && d.filled[t]>>a.Dimension&1 == 0 }
		if slices.ContainsFunc(turn.Annotations, isBlank) {
			if turn.Annotations = slices.DeleteFunc(slices.Clone(turn.Annotations), isBlank); len(turn.Annotations) == 0 {
				turn.Annotations = nil
			}
		}
		for _, a := range turn.Annotations {
			sharesColumn := func(other Dimension) bool {
				return other.Covers(role) && other.Column != "" && other.Column == dimensions[a.Dimension].Column
			}
			if isOutside(a) && a.Codes > 1 && !slices.ContainsFunc(dimensions, sharesColumn) {
				b.sheet = d.Sheet
				b.flag(otherRole, turn.FirstRow)
			}
		}
	}
}

// flagPartlyCoded warns where empty cells count as a class, but look like rows that nobody reached.
func (b *builder) flagPartlyCoded(d *draft, number int, dimension Dimension) {
	const leastRows, leastMissedMarks = 20, 8
	var rows, marks, reached, lastRow int
	for t, turn := range d.Turns {
		if !dimension.Covers(d.RoleAt(t)) {
			continue
		}
		if rows++; d.filled[t]>>number&1 == 1 {
			marks, reached, lastRow = marks+1, rows, turn.LastRow
		}
	}
	where := func(detail string) func() string {
		return func() string { return fmt.Sprintf("conversation %s, %s", b.private(table.Quote(d.Name)), detail) }
	}
	switch rest := rows - reached; {
	case marks == 0 && (rows >= leastRows || rows > 0 && len(b.drafts) == 1):
		b.findings.add(partlyCoded, 1, where("which has no mark at all"))
	case marks > 0 && 3*rest >= rows && marks*rest >= leastMissedMarks*reached:
		b.findings.add(partlyCoded, 1, where(fmt.Sprintf("whose last mark is in %s %d", b.unit, lastRow)))
	}
}

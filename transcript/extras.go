package transcript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

const maxExtraColumns = 100

// recogniserKeys are what speech recognisers say of their own work.
var recogniserKeys = wordSet("seek tokens temperature avglogprob compressionratio nospeechprob words chars score confidence timestamps")

// findExtras lists the named columns that have no other job.
func (b *builder) findExtras(l *layout) {
	used := func(i int) bool {
		return l.taken[i] || i == l.start || i == l.end || slices.Contains(l.conversation, i) || slices.ContainsFunc(l.labels, func(c labelColumns) bool { return c.has(i) })
	}
	for i, header := range l.Header {
		switch {
		case used(i) || header == "" || b.opt.NoHeader:
		case strings.HasPrefix(b.file.Format, "json") && recogniserKeys[table.Key(header)]:
		case l.blanks != absent && i == l.turn: // an export's own numbering
		case len(l.extras) == maxExtraColumns:
			b.findings.add(manyColumns, 1, at(table.Quote(header)))
		default:
			l.extras = append(l.extras, i)
		}
	}
}

// addExtras appends a row's other cells to its draft.
func (b *builder) addExtras(d *draft, r *row) {
	if r.layout == nil {
		return
	}
	for i, column := range r.layout.extras {
		if len(d.Extra) == i {
			d.Extra = append(d.Extra, Column{Name: cleanName(r.layout.Header[column])})
		}
		cells, cell := d.Extra[i].Cells, cleanText(r.cells[column])
		if n := len(cells); n > 0 && cells[n-1] == cell {
			cell = cells[n-1]
		} else {
			cell = b.keepText(cell)
		}
		d.Extra[i].Cells = append(cells, cell)
	}
}

// constant returns the one value of a column that has it in every row, or in the first alone, as a merged cell does.
func (c Column) constant() (value string, ok bool) {
	rest := c.Cells[1:]
	return c.Cells[0], !slices.ContainsFunc(rest, func(cell string) bool { return cell != c.Cells[0] }) ||
		!slices.ContainsFunc(rest, func(cell string) bool { return cell != "" })
}

// takeAttributes turns the columns that are constant within each of the file's conversations into their attributes.
func (b *builder) takeAttributes() {
	varies := map[string]bool{}
	for _, d := range b.drafts {
		for _, column := range d.Extra {
			if _, ok := column.constant(); !ok {
				varies[column.Name] = true
			}
		}
	}
	for _, d := range b.drafts {
		d.Extra = slices.DeleteFunc(d.Extra, func(column Column) bool {
			if !varies[column.Name] {
				d.setAttribute(column.Name, column.Cells[0])
			}
			return !varies[column.Name]
		})
	}
}

func (c *Conversation) setAttribute(name, value string) {
	if value == "" {
		return
	}
	if c.Attributes == nil {
		c.Attributes = map[string]string{}
	}
	c.Attributes[name] = value
}

// joinCells lists the different values of a merged turn's rows.
func joinCells(cells []string) string {
	if len(cells) == 1 {
		return cells[0]
	}
	var values []string
	for _, cell := range cells {
		if cell != "" && !slices.Contains(values[max(len(values)-64, 0):], cell) {
			values = append(values, cell)
		}
	}
	return strings.Join(values, "; ")
}

var (
	armWords      = wordSet("control ctrl treatment treated intervention experimental comparison baseline waitlist placebo condition arm")
	occasionWords = wordSet("week date day period class classroom school teacher wave")
)

// flagFusedLessons warns where a column that was guessed to name conversations looks like one that names sets of them.
func (b *builder) flagFusedLessons(d *draft) {
	if d.guessedBy == "" {
		return
	}
	if sign := d.signOfFusion(); sign != "" {
		b.findings.add(fusedLessons, 1, func() string {
			return fmt.Sprintf("%s in column %s, %s", b.private(table.Quote(d.Name)), table.Quote(d.guessedBy), sign)
		})
	}
}

func (d *draft) signOfFusion() string {
	for start, end := nextWord(d.Name, 0); start < end; start, end = nextWord(d.Name, end) {
		if armWords[wordKey(d.Name[start:end])] && table.Key(d.guessedBy) == "group" {
			return "which sounds like a study's condition"
		}
	}
	for _, column := range d.Extra {
		if _, constant := column.constant(); !constant && occasionWords[strings.TrimSuffix(table.Key(column.Name), "id")] {
			return "within which " + table.Quote(column.Name) + " changes"
		}
	}
	latest, lastTurn := 0.0, make([]int, len(d.Speakers))
	for t, turn := range d.Turns {
		if turn.Start < latest/2 && turn.Start < latest-60 {
			return fmt.Sprintf("whose clock starts again in row %d", turn.FirstRow)
		}
		if lastTurn[turn.Speaker] = t; turn.Start > latest {
			latest = turn.Start
		}
	}
	return d.changeOfCast(lastTurn)
}

// changeOfCast looks for a row after which none of the named students so far speaks again, and others do.
func (d *draft) changeOfCast(lastTurn []int) string {
	isNamed := func(m Member) bool { return m.Role == Student && !m.Unnamed }
	left := 0
	for _, m := range d.Members {
		if isNamed(m) {
			left++
		}
	}
	const leastTurnsEach = 3 // unlike a class that is called on one by one
	met, seen, turns, reach := make([]bool, len(d.Speakers)), 0, 0, 0
	for t, turn := range d.Turns {
		if !isNamed(d.Members[turn.Speaker]) {
			continue
		}
		if t > reach && seen >= 2 && left >= 2 && turns >= leastTurnsEach*seen {
			return fmt.Sprintf("whose students all change in row %d", turn.FirstRow)
		}
		if turns++; !met[turn.Speaker] {
			met[turn.Speaker], seen, left, reach = true, seen+1, left-1, max(reach, lastTurn[turn.Speaker])
		}
	}
	return ""
}

// dropExtras leaves out, when names are replaced, the columns that may hold a student's number or a note about them.
func (b *builder) dropExtras() {
	dropped := map[string]bool{}
	for _, d := range b.drafts {
		for _, column := range d.Extra {
			if !dropped[column.Name] {
				dropped[column.Name] = true
				b.findings.add(privateColumn, 1, at(table.Quote(b.hide.title(column.Name))))
			}
		}
		d.Extra = nil
	}
}

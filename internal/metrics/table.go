package metrics

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table is a plain-text table whose cells may be figures.
type Table struct {
	Title string
	Rows  [][]any // the header, then the body
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// String lays the table out, with a footnote for each reason why a figure is undefined.
func (t Table) String() string {
	var body strings.Builder
	var reasons []string
	columns := tabwriter.NewWriter(&body, 0, 0, 3, ' ', 0)
	for _, row := range t.Rows {
		for _, cell := range row {
			text := oneLine(fmt.Sprint(cell))
			if f, ok := cell.(Figure); ok && !f.Defined() {
				if !slices.Contains(reasons, f.Reason) {
					reasons = append(reasons, f.Reason)
				}
				text += fmt.Sprintf(" (%d)", slices.Index(reasons, f.Reason)+1)
			}
			fmt.Fprint(columns, text, "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a strings.Builder cannot fail

	var out strings.Builder
	fmt.Fprintln(&out, t.Title)
	for line := range strings.Lines(body.String()) {
		fmt.Fprintln(&out, " ", strings.TrimRight(line, " \n"))
	}
	for i, reason := range reasons {
		fmt.Fprintf(&out, "  (%d) %s\n", i+1, reason)
	}
	return out.String()
}

// oneLine keeps users' names from breaking the layout or steering a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// numbered gives "2 Set-up conditions".
func numbered(class int, name string) string { return fmt.Sprint(class, " ", name) }

// counted gives "1 turn" or "2 turns".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func cells(numbers []int) (row []any) {
	for _, n := range numbers {
		row = append(row, n)
	}
	return row
}

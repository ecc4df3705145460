package metrics

import (
	"fmt"
	"io"
	"strings"

	"github.com/mechtrace/mechtrace/transcript"
)

// WriteJSON writes the agreement for programs.
func (a *Agreement) WriteJSON(w io.Writer) error { return writeJSON(w, a) }

// WriteText writes the agreement as tables for a terminal.
func (a *Agreement) WriteText(w io.Writer) error {
	sections := []string{a.heading()}
	for _, d := range a.Dimensions {
		title := "Agreement"
		if len(a.Dimensions) > 1 {
			title = fmt.Sprintf("Agreement on %s (%s)", oneLine(d.Name), counted(d.Turns, "row"))
		}
		t := a.emptyTable(title)
		if d.Highest != nil {
			a.addLine(&t, "highest code", *d.Highest, false)
		}
		if len(a.Dimensions) == 1 && d.Role != transcript.Teacher {
			a.addLine(&t, "any evidence", a.Evidence, true)
		}
		for class, code := range d.Codes {
			a.addLine(&t, numbered(class, code.Name), code.Agreed, true)
		}
		if sections = append(sections, t.String()); d.Highest != nil && len(a.Raters) == 2 {
			sections = append(sections, d.matrix().String())
		}
	}
	if len(a.Dimensions) > 1 {
		t := a.emptyTable("Agreement on students' reasoning")
		a.addLine(&t, "any evidence", a.Evidence, true)
		sections = append(sections, t.String())
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

func letter(rater int) string {
	if rater < 26 {
		return string(rune('A' + rater))
	}
	return fmt.Sprint("R", rater+1)
}

func (a *Agreement) heading() (heading string) {
	for i, name := range a.Raters {
		heading += fmt.Sprintf("%s: %s\n", letter(i), oneLine(name))
	}
	who := "Both"
	if len(a.Raters) > 2 {
		who = "At least two"
	}
	heading += fmt.Sprintf("%s labelled %s in %s.\n", who, counted(a.LabelledTurns, "row"), counted(a.LabelledConversations, "conversation"))
	if a.OneRaterTurns > 0 {
		heading += fmt.Sprintf("Left out: %s that only one of them labelled.\n", counted(a.OneRaterTurns, "row"))
	}
	if len(a.Dimensions) == 1 && a.Dimensions[0].Role != transcript.Everyone {
		heading += fmt.Sprintf("Only %ss' rows count.\n", a.Dimensions[0].Role)
	}
	return heading + intervalNote(a.LabelledConversations) + "\n"
}

func (a *Agreement) emptyTable(title string) Table {
	header := []any{"", "A gave", "B gave", "accuracy", "Cohen's kappa"}
	if len(a.Raters) > 2 {
		header = header[:1]
		for _, pair := range a.Evidence.Pairs {
			header = append(header, fmt.Sprintf("kappa, %s and %s", letter(pair.Raters[0]), letter(pair.Raters[1])))
		}
	}
	return Table{title, [][]any{append(header, "Krippendorff's alpha")}}
}

func (a *Agreement) addLine(t *Table, name string, on Agreed, yesOrNo bool) {
	row := []any{name}
	switch {
	case len(a.Raters) > 2:
	case yesOrNo:
		row = append(row, on.Confusion.Row(1), on.Confusion.Column(1), on.Accuracy)
	default:
		row = append(row, "", "", on.Accuracy)
	}
	for _, pair := range on.Pairs {
		row = append(row, pair.Kappa)
	}
	t.Add(append(row, on.Alpha)...)
}

func (d DimensionAgreement) matrix() Table {
	t := Table{Title: "Highest code: A's by row, B's by column"}
	t.Add(append([]any{""}, cells(indices(len(d.Codes)))...)...)
	for class, code := range d.Codes {
		t.Add(append([]any{numbered(class, code.Name)}, cells(d.Highest.Confusion[class])...)...)
	}
	return t
}

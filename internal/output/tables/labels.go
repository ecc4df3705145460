package tables

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// LabelsLayout is that of labels.csv, which has no telltale since it is meant to be read as data.
var LabelsLayout = csvout.Layout{
	Columns: []csvout.Column{
		ConversationColumn, {"speaker", "who speaks the turn"}, startColumn, textColumn, endColumn, turnColumn, roleColumn,
		{"coder", "who gave this row's labels"},
		{"blank_means", "always `unlabelled`, so that an empty cell is not read back as a class that lists the empty code"},
	},
	More: "after `text`, a column for each dimension of the codebook, with the names of the turn's codes",
}

// Labels starts a table that reads back, under the same codebook, as exactly the annotations written: a row for each turn
// and each of its coders. Classes go by name, since a codebook's own codes need not be their numbers.
// It needs only a result's Conversation.
func Labels(w io.Writer, book *transcript.Codebook) *Table {
	dimensions := book.Dimensions
	const beforeLabels = 4
	var names []string
	for _, d := range dimensions {
		name := cmp.Or(d.Column, d.Name)
		if slices.ContainsFunc(dimensions, func(other transcript.Dimension) bool { return other.Name != d.Name && other.Column == name }) {
			name = d.Name
		}
		names = append(names, csvout.Text(name))
	}
	header := slices.Insert(LabelsLayout.Header(), beforeLabels, names...)
	return New(w, header, func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for t, turn := range c.Turns {
			annotations := turn.Annotations
			for _, coder := range codersOf(annotations) {
				labels := make([]string, len(dimensions))
				for _, a := range annotations {
					if a.Coder == coder {
						labels[a.Dimension] = csvout.Text(codeNames(dimensions[a.Dimension], a.Codes))
					}
				}
				write(slices.Concat(
					[]string{csvout.Text(c.Name), csvout.Text(c.Speakers[turn.Speaker]), csvout.Seconds(turn.Start), csvout.Text(turn.Text)},
					labels, []string{csvout.Seconds(turn.End), strconv.Itoa(t + 1), string(c.RoleAt(t)), csvout.Text(coder), "unlabelled"})...)
			}
		}
	})
}

// codersOf gives a turn with no annotation one nameless coder, so that it has a row.
func codersOf(annotations []transcript.Annotation) (names []string) {
	for _, a := range annotations {
		if !slices.Contains(names, a.Coder) {
			names = append(names, a.Coder)
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

// codeNames lists a set of codes in one cell, as reading takes them.
func codeNames(d transcript.Dimension, codes uint64) string {
	var names []string
	separator := "; "
	for i, class := range d.Classes {
		if codes>>i&1 == 1 {
			if names = append(names, class.Name); strings.Contains(class.Name, ";") {
				separator = "\n"
			}
		}
	}
	return strings.Join(names, separator)
}

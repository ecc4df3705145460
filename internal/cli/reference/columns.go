package main

import (
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/scorecompare"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/study"
)

type section struct {
	title   string
	entries []csvout.Entry
}

func sections() []section {
	var analysis []csvout.Entry
	for _, o := range output.List {
		analysis = append(analysis, csvout.Entry{Name: o.Name, About: o.About + " " + whence(o), Layout: o.Layout})
	}
	analysis = append(analysis, csvout.Entry{Name: "analyze --preview", About: "A row for each turn as it was read, on stdout.", Layout: tables.PreviewLayout})
	return []section{
		{"From mechtrace analyze and the app", analysis},
		{"From mechtrace train --ablations", study.AblationFiles()},
		{"From mechtrace score cv", scoreout.CrossValidated},
		{"From mechtrace score predict", scoreout.Predicted},
		{"From mechtrace score explain", scoreout.Explained},
		{"From mechtrace score compare", scorecompare.Files},
	}
}

func whence(o *output.Output) string {
	if o.Analyze == output.Never {
		return "Only the app offers it."
	}
	text := "`analyze` writes it" + map[output.When]string{
		output.UnlessNo: " unless you give " + code("--no-"+o.Key), output.OnExport: " with " + code("--export "+o.Key),
		output.OnPlots: " with `--plots FORMAT`", output.OnBy: " with `--by`", output.OnAgreement: " with `--agreement`",
	}[o.Analyze]
	if o.InApp {
		text += ", and the app offers it"
	}
	return text + "."
}

func columnsPage() string {
	p := newPage("Files and columns", "the lists of outputs")
	p.block(`The CSV files are UTF-8, and later releases may add columns, so read them by name. Turns count from 1, times are seconds, and
probabilities have ten significant digits. A cell is empty where the data or the model cannot give it. Text that a spreadsheet would
run as a formula gets a leading apostrophe.`)
	for _, s := range sections() {
		p.block("## " + s.title)
		for _, e := range s.entries {
			p.block("### " + e.Name)
			p.block(e.About)
			var rows [][]string
			for _, column := range e.Columns {
				rows = append(rows, []string{code(column.Name), column.Meaning})
			}
			if e.More != "" {
				rows = append(rows, []string{"others", e.More})
			}
			p.table([]string{"column", "meaning"}, rows)
		}
	}
	return p.String()
}

func telltales() string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Generated from the lists of outputs by `%s`. Do not edit.\n", command)
	for _, s := range sections() {
		for _, e := range s.entries {
			if e.Telltale != "" {
				fmt.Fprintln(&text, e.Name, e.Telltale)
			}
		}
	}
	return text.String()
}

package project

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/figure"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
)

// An exporter takes results one at a time, and then ends its file.
type exporter struct {
	add func(*pipeline.Result) error
	end func() error
}

// An Order asks for an export: of one conversation, or with 0 of all.
type Order struct {
	File         string
	Conversation int64
	Ranking
	Moment int  // which a figure shows, from 1
	Excel  bool // marks a table as UTF-8
}

// An order is an Order with the conversations that it covers.
type order struct {
	Order
	ids    []int64
	single bool
}

// Export returns a file of results, which are worked out as it is written.
func (p *Project) Export(ctx context.Context, asked Order) (Download, error) {
	o := order{asked, []int64{asked.Conversation}, asked.Conversation != 0}
	entries, err := p.entriesByID()
	if err != nil {
		return Download{}, err
	}
	name := strings.Replace(o.File, "figure", fmt.Sprint("moment-", o.Moment), 1)
	if o.single {
		name = fileName(entries[o.Conversation].Name, "conversation") + "-" + name
	} else if o.File != "speakers.csv" && o.File != "episodes.csv" {
		o.ids = slices.Sorted(maps.Keys(entries))
	} else { // They go with the findings' other tables.
		o.ids, err = p.studiedIDs()
	}
	return Download{name, func(w io.Writer) error { return p.active.Load().export(ctx, w, o) }}, err
}

func (m *runner) export(ctx context.Context, w io.Writer, o order) error {
	if o.Excel && path.Ext(o.File) == ".csv" {
		io.WriteString(w, csvout.ExcelMark)
	}
	e, err := m.exporter(ctx, w, o)
	if err != nil {
		return err
	}
	for i := 0; e.add != nil && i < len(o.ids); i++ {
		result, err := m.exported(ctx, o, o.ids[i])
		if err == nil {
			err = e.add(result)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return e.end()
}

func (m *runner) exported(ctx context.Context, o order, id int64) (*pipeline.Result, error) {
	if o.File == "labels.csv" { // Labels must come out even if the model cannot run.
		record, err := m.project.load(id, m.scheme.Codebook)
		if err != nil {
			return nil, err
		}
		return &pipeline.Result{Conversation: record.Conversation}, nil
	}
	result, err := m.result(ctx, id)
	if err != nil {
		return nil, err
	}
	return o.apply(result)
}

func (m *runner) exporter(ctx context.Context, w io.Writer, o order) (exporter, error) {
	table := func(t *tables.Table) (exporter, error) { return exporter{t.Add, t.Flush}, nil }
	switch o.File {
	case "turns.csv":
		own, err := m.ownColumns(o.ids)
		t := tables.Turns(w, own...)
		return exporter{t.Add, t.Flush}, err
	case "states.csv":
		return table(tables.States(w))
	case "moments.csv":
		return table(tables.Moments(w, o.Window, o.Top))
	case "episodes.csv":
		return table(tables.Episodes(w))
	case "codes.csv":
		return table(tables.Codes(w, m.model.Codebook(), m.scheme.Codebook))
	case "labels.csv":
		return table(tables.Labels(w, m.scheme.Codebook))
	case "memos.csv":
		return exporter{end: func() error { return m.writeMemos(w, o.ids) }}, nil
	case "disagreements.csv":
		agreement, _, obstacle, err := m.project.agree(m.scheme.Codebook)
		if err == nil && agreement == nil {
			err = Conflict.Errorf("%s", obstacle)
		}
		return exporter{end: func() error { return tables.WriteDisagreements(w, agreement, m.scheme.Codebook) }}, err
	case "report.html":
		return m.reportExporter(w, o)
	case "speakers.csv":
		return table(findings.Speakers(w))
	case "prevalence.csv", "comparisons.csv", "conversations.csv":
		return m.findingsExporter(ctx, w, o)
	case "excerpts.docx", "project.qdpx", "elan.zip":
		return m.documentExporter(ctx, w, o, o.apply)
	}
	format, ok := strings.CutPrefix(o.File, "figure.")
	if !ok || !slices.Contains(figure.Formats, format) {
		return exporter{}, NotFound.Errorf(
			"the exports are turns.csv, states.csv, moments.csv, episodes.csv, codes.csv, labels.csv, memos.csv, disagreements.csv, " +
				"prevalence.csv, comparisons.csv, conversations.csv, speakers.csv, excerpts.docx, project.qdpx, elan.zip, report.html and figure.svg, .png or .pdf")
	}
	if !o.single {
		return exporter{}, Invalid.Errorf("a figure shows one conversation; give its id as conversation")
	}
	draw := func(r *pipeline.Result) error {
		return unusable(figure.WriteMoment(w, format, r, o.Window, o.Moment, m.model.Notice()))
	}
	return exporter{draw, func() error { return nil }}, nil
}

// ownColumns lists those of all the conversations, since a download cannot go back to widen its header.
func (m *runner) ownColumns(ids []int64) (names []string, err error) {
	for _, id := range ids {
		record, err := m.project.load(id, m.scheme.Codebook)
		if err != nil {
			return nil, err
		}
		names = append(names, tables.OwnColumns(&record.Conversation)...)
	}
	return names, nil
}

func (m *runner) writeMemos(w io.Writer, ids []int64) error {
	rows := [][]string{{"conversation", "turn", "speaker", "text", "coder", "dimension", "codes", "memo"}}
	dimensions := m.scheme.Codebook.AllDimensions()
	for _, id := range ids {
		record, recordErr := m.project.load(id, m.scheme.Codebook)
		labels, err := m.project.store.Labels(id)
		if err = cmp.Or(recordErr, err); err != nil {
			return err
		}
		for _, l := range labels {
			if l.Memo != "" && l.Turn < len(record.Turns) && l.Dimension < len(dimensions) {
				said, d := quote(record.Conversation, l.Turn), dimensions[l.Dimension]
				row := []string{record.Name, strconv.Itoa(said.Turn), said.Speaker, said.Text, l.Coder, d.Name, tables.CodeNames(d, l.Codes), l.Memo}
				for i := range row {
					row[i] = csvout.Text(row[i])
				}
				rows = append(rows, row)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (m *runner) reportExporter(w io.Writer, o order) (exporter, error) {
	found, studyErr := m.newStudy()
	counted, err := m.project.studiedIDs()
	added := 0
	page := report.New(report.Info{Model: m.model, ModelName: m.currentName(), Labels: m.scheme.Codebook, Window: o.Window, Top: o.Top})
	measures := tables.NewMetricsFor(m.model, m.scheme.Codebook, o.Window)
	return exporter{
		func(r *pipeline.Result) error {
			id := o.ids[added]
			if added++; o.single || slices.Contains(counted, id) {
				found.add(id, int64(added), r) // The report numbers them from 1.
			}
			return cmp.Or(page.Add(r), measures.Add(r))
		},
		func() error { return page.Write(w, measures.Report(), found.summary()) },
	}, cmp.Or(studyErr, err)
}

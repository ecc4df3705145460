package server

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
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

var exportTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".html": "text/html; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf",
	".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document", ".qdpx": "application/zip", ".zip": "application/zip",
}

// An exporter takes results one at a time, and then ends its file.
type exporter struct {
	add func(*pipeline.Result) error
	end func() error
}

// An order is a request for an export.
type order struct {
	file                string
	ids                 []int64
	single              bool
	window, top, moment int
}

func (s *Server) export(w http.ResponseWriter, r *request) error {
	only, idErr := r.number("conversation", 0, math.MaxInt32)
	moment, momentErr := r.number("moment", 1, mostTop)
	window, top, err := r.ranking()
	if err = cmp.Or(idErr, momentErr, err); err != nil {
		return err
	}
	var forExcel bool
	if err := r.flag("excel", &forExcel); err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	o := order{r.PathValue("file"), []int64{int64(only)}, only != 0, window, top, moment}
	entries, err := s.entriesByID()
	if err != nil {
		return err
	}
	name := strings.Replace(o.file, "figure", fmt.Sprint("moment-", moment), 1)
	if o.single {
		name = fileName(entries[int64(only)].Name, "conversation") + "-" + name
	} else if o.file != "speakers.csv" && o.file != "episodes.csv" {
		o.ids = slices.Sorted(maps.Keys(entries))
	} else if o.ids, err = s.studiedIDs(); err != nil { // They go with the findings' other tables.
		return err
	}
	m := s.active.Load()
	out := bufio.NewWriterSize(w, 1<<20) // An early error can then still be told as one.
	if forExcel && path.Ext(o.file) == ".csv" {
		out.WriteString(csvout.ExcelMark)
	}
	e, err := m.exporter(r, out, o)
	if err != nil {
		return err
	}
	download(w, name, exportTypes[path.Ext(o.file)])
	for i := 0; e.add != nil && i < len(o.ids); i++ {
		result, err := m.exported(r, o.file, o.ids[i])
		if err == nil {
			err = e.add(result)
		}
		if err = cmp.Or(err, r.Context().Err()); err != nil {
			return err
		}
	}
	if err := e.end(); err != nil {
		return err
	}
	return out.Flush()
}

func (m *runner) exported(r *request, file string, id int64) (*pipeline.Result, error) {
	if file == "labels.csv" { // Labels must come out even if the model cannot run.
		record, err := m.server.load(id, m.scheme.Codebook)
		if err != nil {
			return nil, err
		}
		return &pipeline.Result{Conversation: record.Conversation}, nil
	}
	result, err := m.result(r.Context(), id)
	if err != nil {
		return nil, err
	}
	return r.rankedBy(result)
}

func (m *runner) exporter(r *request, w io.Writer, o order) (exporter, error) {
	table := func(t *tables.Table) (exporter, error) { return exporter{t.Add, t.Flush}, nil }
	switch o.file {
	case "turns.csv":
		own, err := m.ownColumns(o.ids)
		t := tables.Turns(w, own...)
		return exporter{t.Add, t.Flush}, err
	case "states.csv":
		return table(tables.States(w))
	case "moments.csv":
		return table(tables.Moments(w, o.window, o.top))
	case "episodes.csv":
		return table(tables.Episodes(w))
	case "codes.csv":
		return table(tables.Codes(w, m.model.Codebook(), m.scheme.Codebook))
	case "labels.csv":
		return table(tables.Labels(w, m.scheme.Codebook))
	case "memos.csv":
		return exporter{end: func() error { return m.writeMemos(w, o.ids) }}, nil
	case "disagreements.csv":
		agreement, _, obstacle, err := m.server.agree(m.scheme.Codebook)
		if err == nil && agreement == nil {
			err = refuse(http.StatusConflict, "%s", obstacle)
		}
		return exporter{end: func() error { return tables.WriteDisagreements(w, agreement, m.scheme.Codebook) }}, err
	case "report.html":
		return m.reportExporter(w, o)
	case "speakers.csv":
		return table(findings.Speakers(w))
	case "prevalence.csv", "comparisons.csv", "conversations.csv":
		return m.findingsExporter(r.Context(), w, o)
	case "excerpts.docx", "project.qdpx", "elan.zip":
		return m.documentExporter(r.Context(), w, o, r.rankedBy)
	}
	format, ok := strings.CutPrefix(o.file, "figure.")
	if !ok || !slices.Contains(figure.Formats, format) {
		return exporter{}, refuse(http.StatusNotFound,
			"the exports are turns.csv, states.csv, moments.csv, episodes.csv, codes.csv, labels.csv, memos.csv, disagreements.csv, "+
				"prevalence.csv, comparisons.csv, conversations.csv, speakers.csv, excerpts.docx, project.qdpx, elan.zip, report.html and figure.svg, .png or .pdf")
	}
	if !o.single {
		return exporter{}, refuse(http.StatusBadRequest, "a figure shows one conversation; give its id as conversation")
	}
	draw := func(r *pipeline.Result) error {
		return unusable(figure.WriteMoment(w, format, r, o.window, o.moment, m.model.Notice()))
	}
	return exporter{draw, func() error { return nil }}, nil
}

// ownColumns lists those of all the conversations, since a download cannot go back to widen its header.
func (m *runner) ownColumns(ids []int64) (names []string, err error) {
	for _, id := range ids {
		record, err := m.server.load(id, m.scheme.Codebook)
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
		record, recordErr := m.server.load(id, m.scheme.Codebook)
		labels, err := m.server.store.Labels(id)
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
	counted, err := m.server.studiedIDs()
	added := 0
	page := report.New(report.Info{Model: m.model, ModelName: m.currentName(), Labels: m.scheme.Codebook, Window: o.window, Top: o.top})
	measures := tables.NewMetricsFor(m.model, m.scheme.Codebook, o.window)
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

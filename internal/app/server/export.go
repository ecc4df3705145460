package server

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/results/figure"
	"github.com/mechtrace/mechtrace/internal/results/report"
	"github.com/mechtrace/mechtrace/internal/results/tables"
	"github.com/mechtrace/mechtrace/pipeline"
)

var exportTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".html": "text/html; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf",
}

// An exporter takes results one at a time, and then ends its file.
type exporter struct {
	add func(*pipeline.Result) error
	end func() error
}

func (s *Server) export(w http.ResponseWriter, r *request) error {
	only, idErr := r.number("conversation", 0, math.MaxInt32)
	window, top, err := r.ranking()
	if err = cmp.Or(idErr, err); err != nil {
		return err
	}
	ids := []int64{int64(only)}
	if only == 0 {
		entries, err := s.entriesByID()
		if err != nil {
			return err
		}
		ids = slices.Sorted(maps.Keys(entries))
	}
	m, file := s.active.Load(), r.PathValue("file")
	out := bufio.NewWriterSize(w, 1<<20) // An early error can then still be told as one.
	e, err := m.exporter(out, file, window, top, only != 0)
	if err != nil {
		return err
	}
	download(w, file, exportTypes[path.Ext(file)])
	for _, id := range ids {
		result := new(pipeline.Result)
		if file == "labels.csv" { // Labels must come out even if the model cannot run.
			result.Conversation, err = s.store.Conversation(id)
		} else {
			result, err = m.result(r.Context(), id)
		}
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

func (m *runner) exporter(w io.Writer, file string, window, top int, single bool) (exporter, error) {
	table := func(t *tables.Table) (exporter, error) { return exporter{t.Add, t.Flush}, nil }
	switch file {
	case "turns.csv":
		return table(tables.Turns(w).Table)
	case "states.csv":
		return table(tables.States(w))
	case "moments.csv":
		return table(tables.Moments(w, window, top))
	case "labels.csv":
		return table(tables.Labels(w, m.scheme.Codebook))
	case "report.html":
		return m.reportExporter(w, window, top), nil
	}
	format, ok := strings.CutPrefix(file, "figure.")
	if !ok || !slices.Contains(figure.Formats, format) {
		return exporter{}, refuse(http.StatusNotFound, "the exports are turns.csv, states.csv, moments.csv, labels.csv, report.html and figure.svg, .png or .pdf")
	}
	if !single {
		return exporter{}, refuse(http.StatusBadRequest, "a figure shows one conversation; give its id as conversation")
	}
	draw := func(r *pipeline.Result) error { return figure.Write(w, format, r, window, m.model.Notice()) }
	return exporter{draw, func() error { return nil }}, nil
}

func (m *runner) reportExporter(w io.Writer, window, top int) exporter {
	page := report.New(report.Info{Model: m.model, ModelName: m.Name, Labels: m.scheme.Codebook, Window: window, Top: top})
	measures := tables.NewMetricsFor(m.model, m.scheme.Codebook, window)
	return exporter{
		func(r *pipeline.Result) error { return cmp.Or(page.Add(r), measures.Add(r)) },
		func() error { return page.Write(w, measures.Report()) },
	}
}

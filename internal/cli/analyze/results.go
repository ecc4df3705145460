package analyze

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/figure"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	turnsName    = "turns.csv"
	codesName    = "codes.csv"
	statesName   = "states.csv"
	momentsName  = "moments.csv"
	episodesName = "episodes.csv"
	metricsName  = "metrics.json"
	reportName   = "report.html"
	plotsName    = "plots"
)

var resultNames = []string{
	turnsName, codesName, statesName, momentsName, episodesName, metricsName, reportName,
	conversationsName, speakersName, prevalenceName, comparisonsName, recordName,
}

// results are the files of one run. They are written as conversations come, and put in place together at the end.
type results struct {
	*command
	notice           string
	codebook, labels *transcript.Codebook // the model's, and the one that the data is read with
	files            []*atomicfile.File
	written          map[string]bool
	folders          []string // those that this run makes, innermost first

	tables    []*tables.Table
	turnTable *tables.TurnTable
	turnFile  *atomicfile.File
	best      tables.Best
	exporter  *exporter
	bestPlot  []byte
	page      *report.Builder
	metrics   *tables.Metrics
	measured  *metrics.Report
	study     *study
	record    *record

	conversations, turns int
}

func (c *command) newResults(model *pipeline.Model, labels *transcript.Codebook) *results {
	r := &results{
		command: c, notice: model.Notice(), codebook: model.Codebook(), labels: labels, written: map[string]bool{},
		best: tables.Best{Window: c.window, Top: c.top}, metrics: tables.NewMetricsFor(model, labels, c.window), study: c.newStudy(model, labels),
	}
	if code := c.options.Code; code != "" {
		r.notice = strings.TrimSpace(fmt.Sprintf("The moments are ranked by the code %q, not by reasoning. %s", code, r.notice))
	}
	if !c.noReport {
		name := "the starter model"
		if c.model != "" && c.anonymized {
			name = "a model whose name is withheld"
		} else if c.model != "" {
			name = filepath.Base(c.model)
		}
		r.page = report.New(report.Info{Model: model, ModelName: name, Notice: r.notice, Code: c.options.Code, Labels: labels, Window: c.window, Top: c.top})
	}
	for folder := filepath.Join(c.out, plotsName); ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
			return r
		}
		r.folders = append(r.folders, folder)
	}
}

func (r *results) create(name string) (*atomicfile.File, error) {
	file, err := atomicfile.Create(filepath.Join(r.out, name))
	if err == nil {
		r.files, r.written[name] = append(r.files, file), true
	}
	if err == nil && filepath.Ext(name) == ".csv" {
		err = r.markForExcel(file)
	}
	return file, err
}

func (r *results) markForExcel(w io.Writer) (err error) {
	if r.excel {
		_, err = io.WriteString(w, csvout.ExcelMark)
	}
	return err
}

func (r *results) widenTurns(w io.Writer, written io.Reader) error {
	return cmp.Or(r.markForExcel(w), r.turnTable.Widen(w, written))
}

func (r *results) write(name string, content func(io.Writer) error) error {
	file, err := r.create(name)
	if err != nil {
		return err
	}
	if err := content(file); err != nil {
		return err
	}
	return file.Finish()
}

func (r *results) writeBytes(name string, data []byte) error {
	return r.write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (r *results) start() (err error) {
	if r.turnFile, err = r.create(turnsName); err != nil {
		return err
	}
	r.turnTable = tables.Turns(r.turnFile)
	r.tables = append(r.tables, r.turnTable.Table)
	starts := map[string]func(io.Writer) *tables.Table{
		momentsName:  func(w io.Writer) *tables.Table { return tables.Moments(w, r.window, r.top) },
		episodesName: tables.Episodes,
		speakersName: findings.Speakers,
	}
	if !r.noCodes {
		starts[codesName] = func(w io.Writer) *tables.Table { return tables.Codes(w, r.codebook, r.labels) }
	}
	if !r.noStates {
		starts[statesName] = tables.States
	}
	for name, start := range starts {
		file, err := r.create(name)
		if err != nil {
			return err
		}
		r.tables = append(r.tables, start(file))
	}
	return r.startExports()
}

func (r *results) add(result *pipeline.Result) error {
	r.conversations, r.turns = r.conversations+1, r.turns+len(result.Conversation.Turns)
	steps := []func(*pipeline.Result) error{r.best.Add, r.metrics.Add, r.study.add, r.record.add, r.exporter.add}
	for _, table := range r.tables {
		steps = append(steps, table.Add)
	}
	if r.page != nil {
		steps = append(steps, r.page.Add)
	}
	if r.plots != "" {
		steps = append(steps, r.plot)
	}
	for _, step := range steps {
		if err := step(result); err != nil {
			return err
		}
	}
	return nil
}

func (r *results) plot(result *pipeline.Result) error {
	var plot bytes.Buffer
	if err := figure.Write(&plot, r.plots, result, r.window, r.notice); err != nil {
		return err
	}
	if r.best.Leader() == result.Conversation.Name {
		r.bestPlot = plot.Bytes()
	}
	name := fmt.Sprintf("%03d-%s.%s", r.conversations, safeFileName(result.Conversation.Name), r.plots)
	return r.writeBytes(filepath.Join(plotsName, name), plot.Bytes())
}

// safeFileName keeps a conversation's name, which is the user's text, from acting as a path.
func safeFileName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	runes := []rune(strings.Join(words, "-"))
	return string(runes[:min(len(runes), 50)])
}

func (r *results) commit() error {
	if r.conversations == 0 {
		return errors.New("none of the files is a transcript that could be read")
	}
	for _, table := range r.tables {
		if err := table.Flush(); err != nil {
			return err
		}
	}
	if r.turnTable.Ragged() {
		if err := r.turnFile.Rewrite(r.widenTurns); err != nil {
			return err
		}
	}
	if r.metrics.Labelled() > 0 {
		r.measured = r.metrics.Report()
		if err := r.write(metricsName, r.measured.WriteJSON); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.writeFindings(), r.write(recordName, r.record.write)); err != nil {
		return err
	}
	if r.page != nil {
		if err := r.write(reportName, func(w io.Writer) error { return r.page.Write(w, r.measured, r.study.summary) }); err != nil {
			return err
		}
	}
	if r.bestPlot != nil {
		if err := r.writeBytes("best-moment."+r.plots, r.bestPlot); err != nil {
			return err
		}
	}
	if err := r.exporter.finish(); err != nil {
		return err
	}
	if err := atomicfile.Commit(r.files...); err != nil {
		return err
	}
	r.warnOfOlderFiles()
	return nil
}

// warnOfOlderFiles matters most under --anonymize, where they may hold real names.
func (r *results) warnOfOlderFiles() {
	var older []string
	for _, pattern := range append([]string{"best-moment.*", plotsName + "/*", wordName, projectName, elanNames}, resultNames...) {
		names, _ := fs.Glob(os.DirFS(r.out), pattern)
		older = append(older, slices.DeleteFunc(names, func(name string) bool { return r.written[filepath.FromSlash(name)] })...)
	}
	if len(older) > 0 {
		r.console.Warn(fmt.Sprintf("%s still holds files of an earlier run (%d, such as %s); delete them before you share the folder", r.out, len(older), older[0]))
	}
}

// discard drops what was not committed, and the folders that were made for it.
func (r *results) discard() {
	for _, file := range r.files {
		file.Discard()
	}
	for _, folder := range r.folders {
		os.Remove(folder) // fails, rightly, on one that holds results
	}
}

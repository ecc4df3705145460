package study

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
)

// Save writes the study's tables, curves and figures into a folder: all of them, or none.
func (a *Ablations) Save(folder string) error {
	outputs := []struct {
		name  string
		write func(io.Writer) error
	}{
		{"ablations.txt", a.WriteText},
		{"ablations.json", a.writeJSON},
		{"h1.csv", asCSV(a.h1Rows)},
		{"h2.csv", asCSV(a.h2Rows)},
		{"h3.csv", asCSV(a.h3Rows)},
		{"elbo.csv", asCSV(a.elboRows)},
		{"elbo.png", a.drawELBO},
		{"classifier-loss.csv", asCSV(a.lossRows)},
		{"classifier-loss.png", a.drawLoss},
	}
	var files []*atomicfile.File
	for _, output := range outputs {
		file, err := atomicfile.Create(filepath.Join(folder, output.name))
		if err != nil {
			return err
		}
		defer file.Discard()
		if err := output.write(file); err != nil {
			return err
		}
		files = append(files, file)
	}
	return atomicfile.Commit(files...)
}

func (a *Ablations) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(a)
}

func asCSV(rows func() [][]string) func(io.Writer) error {
	return func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows()) }
}

// row starts with the cells that name the variant.
func (v Variant) row(cells ...[]string) []string {
	return append([]string{v.Settings.Init, v.Model}, slices.Concat(cells...)...)
}

func value(f metrics.Figure) string {
	if !f.Defined() {
		return ""
	}
	return csvout.Number(f.Value)
}

// withInterval gives the cells value, low, high and undefined.
func withInterval(f metrics.Figure) []string {
	if f.Interval == nil {
		return []string{value(f), "", "", f.Reason}
	}
	return []string{value(f), csvout.Number(f.Interval[0]), csvout.Number(f.Interval[1]), ""}
}

// h1Rows has no conversation or member in the rows that are pooled over all.
func (a *Ablations) h1Rows() [][]string {
	rows := [][]string{{"start", "model", "conversation", "member", "state", "r", "low", "high", "undefined"}}
	for _, v := range a.ran() {
		add := func(conversation, member, state string, r metrics.Figure) {
			rows = append(rows, v.row([]string{csvout.Text(conversation), csvout.Text(member), state}, withInterval(r)))
		}
		add("", "", "group", v.Metrics.GroupCorrelation)
		add("", "", "S1", v.Metrics.H1.Pooled)
		for _, m := range v.Metrics.H1.Members {
			add(m.Conversation, m.Member, "S0", m.S0)
			add(m.Conversation, m.Member, "S1", m.S1)
			add(m.Conversation, m.Member, "T0", m.T0)
			add(m.Conversation, m.Member, "T1", m.T1)
		}
	}
	return rows
}

var splitHeader = []string{
	"start", "model", "who", "evidence_count", "evidence_mean", "evidence_sd",
	"no_evidence_count", "no_evidence_mean", "no_evidence_sd", "gap", "low", "high", "undefined",
}

func (v Variant) splitRow(who string, s metrics.Split) []string {
	sample := func(s metrics.Sample) []string { return []string{fmt.Sprint(s.Count), value(s.Mean), value(s.SD)} }
	return v.row([]string{who}, sample(s.Evidence), sample(s.NoEvidence), withInterval(s.Gap))
}

func (a *Ablations) h2Rows() [][]string {
	rows := [][]string{splitHeader}
	for _, v := range a.ran() {
		rows = append(rows, v.splitRow("speaker", v.Metrics.H2))
	}
	return rows
}

func (a *Ablations) h3Rows() [][]string {
	rows := [][]string{splitHeader}
	for _, v := range a.ran() {
		rows = append(rows, v.splitRow("next speaker", v.Metrics.H3.NextSpeaker), v.splitRow("listeners", v.Metrics.H3.Listeners))
	}
	return rows
}

func (a *Ablations) elboRows() [][]string {
	rows := [][]string{{"start", "model", "round", "elbo", "kept"}}
	for _, v := range a.ran() {
		for round, elbo := range v.ELBO {
			rows = append(rows, v.row([]string{fmt.Sprint(round), csvout.Number(elbo), fmt.Sprint(round == *v.KeptRound)}))
		}
	}
	return rows
}

func (a *Ablations) lossRows() [][]string {
	rows := [][]string{{"rate", "seed", "step", "loss", "kept"}}
	for i, run := range a.Classifier.Runs {
		for step, loss := range run.Curve {
			rows = append(rows, []string{
				fmt.Sprint(run.Rate), fmt.Sprint(run.Seed), fmt.Sprint(step + 1), csvout.Number(loss), fmt.Sprint(i == a.Classifier.Winner),
			})
		}
	}
	return rows
}

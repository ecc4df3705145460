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

type file struct {
	csvout.Entry
	write func(*Ablations, io.Writer) error
}

func document(name, about string, write func(*Ablations, io.Writer) error) file {
	return file{csvout.Entry{Name: name, About: about}, write}
}

func table(name, about, telltale string, columns []csvout.Column, rows func(*Ablations) [][]string) file {
	layout := csvout.Layout{Columns: columns, Telltale: telltale}
	return file{csvout.Entry{Name: name, About: about, Layout: layout}, func(a *Ablations, w io.Writer) error {
		return csv.NewWriter(w).WriteAll(append([][]string{layout.Header()}, rows(a)...))
	}}
}

var (
	variantColumns = []csvout.Column{
		{"start", "how the variant's fit began: `informed` or `kmeans`"},
		{"model", "the variant: `human`, `classifier`, `no system` or `none`"},
	}
	intervalColumns = []csvout.Column{{"low", "the lower end of its 95% interval"}, {"high", "the upper end"}, {"undefined", "why the figure is empty, if it is"}}
	splitColumns    = slices.Concat(variantColumns, []csvout.Column{
		{"who", "whose state at the next turn is measured"},
		{"evidence_count", "how many such states follow a turn that is labelled as reasoning"},
		{"evidence_mean", "their mean probability"},
		{"evidence_sd", "its standard deviation"},
		{"no_evidence_count", "how many follow a turn that is labelled as no reasoning"},
		{"no_evidence_mean", "their mean probability"},
		{"no_evidence_sd", "its standard deviation"},
		{"gap", "the first mean less the second"},
	}, intervalColumns)
)

const splitTelltale = "start model who evidence_count evidence_mean"

var ablationFiles = []file{
	document("ablations.txt", "The tables as they are printed.", (*Ablations).WriteText),
	document("ablations.json", "The `version` and the `variants`: each one's `model`, `settings`, `elbo`, `kept_round` and full `metrics`, or why it was `skipped`.", (*Ablations).writeJSON),
	table("h1.csv", "H(i): a row for each variant, member and state.", "start model member state r undefined", slices.Concat(variantColumns, []csvout.Column{
		{"conversation", "the member's conversation"},
		{"member", "the member; empty in the rows that are pooled over all"},
		{"state", "`S0`, `S1`, `T0`, `T1` or `group`"},
		{"r", "the correlation of a turn's label with the probability of that state at the next turn"},
	}, intervalColumns), (*Ablations).h1Rows),
	table("h2.csv", "H(ii): the speaker's probability of S1 at the next turn, with a row for each variant.", splitTelltale, splitColumns, (*Ablations).h2Rows),
	table("h3.csv", "H(iii): the next speaker's probability of T1, and the listeners' of S1, with two rows for each variant.", splitTelltale, splitColumns, (*Ablations).h3Rows),
	table("elbo.csv", "A row for each variant and round.", "start model round elbo kept", slices.Concat(variantColumns, []csvout.Column{
		{"round", "the round of fitting, from 0"}, {"elbo", "its evidence lower bound"}, {"kept", "`true` for the round that the model kept"},
	}), (*Ablations).elboRows),
	document("elbo.png", "A figure of each variant's ELBO by round.", (*Ablations).drawELBO),
	table("classifier-loss.csv", "A row for each step of each run of the classifier's network.", "rate seed step loss kept", []csvout.Column{
		{"rate", "the run's learning rate"}, {"seed", "its seed"}, {"step", "the step, from 1"}, {"loss", "the loss at that step"}, {"kept", "`true` for the run that was kept"},
	}, (*Ablations).lossRows),
	document("classifier-loss.png", "A figure of the loss by step, for each rate's best seed.", (*Ablations).drawLoss),
}

// AblationFiles lists what Save writes.
func AblationFiles() (entries []csvout.Entry) {
	for _, f := range ablationFiles {
		entries = append(entries, f.Entry)
	}
	return entries
}

// Save writes the study's tables, curves and figures into a folder: all of them, or none.
func (a *Ablations) Save(folder string) error {
	var files []*atomicfile.File
	for _, output := range ablationFiles {
		file, err := atomicfile.Create(filepath.Join(folder, output.Name))
		if err != nil {
			return err
		}
		defer file.Discard()
		if err := output.write(a, file); err != nil {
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
func (a *Ablations) h1Rows() (rows [][]string) {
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

func (v Variant) splitRow(who string, s metrics.Split) []string {
	sample := func(s metrics.Sample) []string { return []string{fmt.Sprint(s.Count), value(s.Mean), value(s.SD)} }
	return v.row([]string{who}, sample(s.Evidence), sample(s.NoEvidence), withInterval(s.Gap))
}

func (a *Ablations) h2Rows() (rows [][]string) {
	for _, v := range a.ran() {
		rows = append(rows, v.splitRow("speaker", v.Metrics.H2))
	}
	return rows
}

func (a *Ablations) h3Rows() (rows [][]string) {
	for _, v := range a.ran() {
		rows = append(rows, v.splitRow("next speaker", v.Metrics.H3.NextSpeaker), v.splitRow("listeners", v.Metrics.H3.Listeners))
	}
	return rows
}

func (a *Ablations) elboRows() (rows [][]string) {
	for _, v := range a.ran() {
		for round, elbo := range v.ELBO {
			rows = append(rows, v.row([]string{fmt.Sprint(round), csvout.Number(elbo), fmt.Sprint(round == *v.KeptRound)}))
		}
	}
	return rows
}

func (a *Ablations) lossRows() (rows [][]string) {
	for i, run := range a.Classifier.Runs {
		for step, loss := range run.Curve {
			rows = append(rows, []string{
				fmt.Sprint(run.Rate), fmt.Sprint(run.Seed), fmt.Sprint(step + 1), csvout.Number(loss), fmt.Sprint(i == a.Classifier.Winner),
			})
		}
	}
	return rows
}

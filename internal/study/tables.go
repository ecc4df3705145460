package study

import (
	"fmt"
	"io"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
)

// maxMemberColumns is how many members get a column each in the H(i) table, as in the published study.
const maxMemberColumns = 6

// WriteText writes the study's three tables, and a fourth on finding the moments.
func (a *Ablations) WriteText(w io.Writer) error {
	// The classifier's variants always run, and all are measured on the same turns.
	shared := a.ran()[0].Metrics
	heading := shared.Heading()
	if skipped := a.Variants[0].Skipped; skipped != "" {
		heading += "Left out: " + skipped + ".\n"
	}
	if !a.Variants[0].Settings.Published {
		heading += "The models with classifier feedback have mechtrace's additions to the published method.\n"
	}
	tables := []metrics.Table{
		a.h1Table(shared.H1.Members),
		a.splitTable("H(ii): the speaker's probability of S1 at the next turn", func(r *metrics.Report) metrics.Split { return r.H2 }),
		a.splitTable("H(iii): the next speaker's probability of T1", func(r *metrics.Report) metrics.Split { return r.H3.NextSpeaker }),
		a.splitTable("H(iii): the listeners' probability of S1", func(r *metrics.Report) metrics.Split { return r.H3.Listeners }),
		a.windowsTable(),
	}
	sections := []string{heading}
	for _, table := range tables {
		sections = append(sections, table.String())
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

// table has a row for each variant that ran.
func (a *Ablations) table(title string, header []any, row func(Variant) []any) metrics.Table {
	t := metrics.Table{Title: title}
	t.Add(append([]any{"start", "model"}, header...)...)
	for _, v := range a.ran() {
		t.Add(append([]any{startName(v.Settings.Init), v.Model}, row(v)...)...)
	}
	return t
}

func (a *Ablations) h1Table(members []metrics.MemberCorrelations) metrics.Table {
	header := []any{"kept round", "group", "speaker, pooled"}
	if len(members) > maxMemberColumns {
		header = append(header, "speaker, by member")
	} else {
		for _, m := range members {
			header = append(header, fmt.Sprintf("%s (%s)", m.Member, m.Conversation))
		}
	}
	return a.table("H(i): correlation of a turn's label with the next turn's state", header, func(v Variant) []any {
		row := []any{*v.KeptRound, v.Metrics.GroupCorrelation, v.Metrics.H1.Pooled}
		if len(members) > maxMemberColumns {
			return append(row, v.Metrics.H1.Spread())
		}
		for _, m := range v.Metrics.H1.Members {
			row = append(row, m.S1)
		}
		return row
	})
}

func (a *Ablations) splitTable(title string, pick func(*metrics.Report) metrics.Split) metrics.Table {
	return a.table(title+", mean (SD)", []any{"after evidence", "after none", "gap"}, func(v Variant) []any {
		split := pick(v.Metrics)
		return []any{split.Evidence.Cell(), split.NoEvidence.Cell(), split.Gap}
	})
}

func (a *Ablations) windowsTable() metrics.Table {
	t := a.table("Finding the moments", []any{"top-window yield", "window rho"}, func(v Variant) []any {
		signal := v.Metrics.Windows.Signals[0]
		return []any{signal.Yield, signal.Rho}
	})
	for _, v := range a.ran() {
		if windows := v.Metrics.Windows; v.Model == "classifier" {
			alone := windows.Signal("classifier")
			t.Add("", "classifier alone", alone.Yield, alone.Rho)
			for _, name := range []string{metrics.StudentTurnLength, metrics.Rule} {
				t.Add("", name, windows.Signal(name).Yield, windows.Signal(name).Rho)
			}
			t.Add("", "chance", windows.RandomYield, "")
			break
		}
	}
	return t
}

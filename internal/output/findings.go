package output

import (
	"io"

	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/output/tables"
)

// ofFindings starts an output that is written once the findings are known.
func ofFindings(write func(*Analysis, io.Writer) error) func(*Analysis, string, Destination) (writer, error) {
	return func(a *Analysis, name string, to Destination) (writer, error) {
		a.KeepFindings()
		return writer{end: func() error { return a.write(to, name, func(w io.Writer) error { return write(a, w) }) }}, nil
	}
}

var prevalence = &Output{
	Name: "prevalence.csv", About: "How common each code is: a row for the whole corpus, and one for each value of each attribute that is compared.",
	Layout: findings.PrevalenceLayout, Analyze: Always, InApp: true, Reads: Signals,
	start: ofFindings(func(a *Analysis, w io.Writer) error {
		return findings.WritePrevalence(w, a.found.Prevalence, a.found.Asked)
	}),
}

var comparisons = &Output{
	Name: "comparisons.csv", About: "Whether prevalence differs between an attribute's values: a row for each pair of up to 10 values, and for each trend.",
	Layout: findings.ComparisonsLayout, Analyze: OnBy, InApp: true, Reads: Signals,
	start: ofFindings(func(a *Analysis, w io.Writer) error { return findings.WriteComparisons(w, a.found.Asked) }),
}

var conversations = &Output{
	Name: "conversations.csv", About: "A row for each conversation.",
	Layout: findings.ConversationsLayout, Analyze: Always, InApp: true, Reads: Signals,
	start: ofFindings(func(a *Analysis, w io.Writer) error { return a.collector.WriteConversations(w) }),
}

var counts = &Output{
	Name: "counts.csv", About: "A row for each conversation and code, with its counts and its corrected share: the table for a mixed model.",
	Layout: findings.CountsLayout, Analyze: Always, InApp: true, Reads: Signals,
	start: ofFindings(func(a *Analysis, w io.Writer) error { return a.collector.WriteCounts(w) }),
}

var sequences = &Output{
	Name: "sequences.csv", About: "Which codes come before which: a row for each pair of codes and each lag.",
	Layout: findings.SequencesLayout, Analyze: Always, InApp: true, Reads: Signals,
	start: ofFindings(func(a *Analysis, w io.Writer) error { return findings.WriteSequences(w, a.found.Sequences) }),
}

var speakers = &Output{
	Name: "speakers.csv", About: "A row for each speaker of each conversation.",
	Layout: findings.SpeakersLayout, Analyze: Always, InApp: true,
	start: table(func(a *Analysis, w io.Writer) *tables.Table { return findings.Speakers(w, a.Labels) }),
}

var record = &Output{
	Name: "run.json",
	About: "What it takes to repeat the run: the `version`, `backend`, `flags` and `model`, the SHA-256 of the `inputs`, and `method`, a paragraph for a paper. " +
		"Under `--anonymize` it withholds the flags that could hold a name.",
	Analyze: Always,
	start:   ofFindings(func(a *Analysis, w io.Writer) error { return a.Record(w, a.found.Method) }),
}

var measures = &Output{
	Name: "metrics.json", About: "How well the model matches the labels. It is written only if there are some.", Analyze: Always,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		a.keepMetrics()
		return writer{end: func() error {
			if a.measured == nil {
				return nil
			}
			return a.write(to, name, a.measured.WriteJSON)
		}}, nil
	},
}

// Report knows conversations by their place, so its items must have no ID.
var Report = &Output{
	Name: "report.html", About: "One self-contained page with the best moments, the transcripts, the findings and the metrics.",
	Analyze: UnlessNo, Key: "report", InApp: true,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		a.KeepFindings()
		a.keepMetrics()
		page := report.New(report.Info{Model: a.Model, ModelName: a.ModelName, Notice: a.Notice(), Code: a.Code, Labels: a.Labels, Window: a.Window, Top: a.Top})
		return writer{func(item Item) error { return page.Add(item.Result) }, func() error {
			return a.write(to, name, func(w io.Writer) error { return page.Write(w, a.measured, a.found.Summary) })
		}}, nil
	},
}

package output

import (
	"cmp"
	"io"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
)

// table starts an output whose rows are written as results come.
func table(start func(*Analysis, io.Writer) *tables.Table) func(*Analysis, string, Destination) (writer, error) {
	return func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		if err != nil {
			return writer{}, err
		}
		t := start(a, f)
		return writer{func(item Item) error { return t.Add(item.Result) }, t.Flush}, nil
	}
}

// Turns is the main table.
var Turns = &Output{
	Name: ours.Turns, About: "A row for each turn.", Layout: tables.TurnsLayout, Analyze: Always, InApp: true,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		if err != nil {
			return writer{}, err
		}
		t := tables.Turns(f, a.OwnColumns...)
		return writer{func(item Item) error { return t.Add(item.Result) }, func() error {
			if err := t.Flush(); err != nil || !t.Ragged() {
				return err
			}
			return f.Rewrite(func(w io.Writer, written io.Reader) error { return cmp.Or(a.markForExcel(w), t.Widen(w, written)) })
		}}, nil
	},
}

var codes = &Output{
	Name: "codes.csv", About: "A row for each turn and each of the model's codes that applies to it.",
	Layout: tables.CodesLayout, Analyze: UnlessNo, Key: "codes", InApp: true,
	start: table(func(a *Analysis, w io.Writer) *tables.Table { return tables.Codes(w, a.Model.Codebook(), a.Labels) }),
}

var states = &Output{
	Name: "states.csv", About: "A row for each turn and each member of the group.",
	Layout: tables.StatesLayout, Analyze: UnlessNo, Key: "states", InApp: true,
	start: table(func(_ *Analysis, w io.Writer) *tables.Table { return tables.States(w) }),
}

var moments = &Output{
	Name: "moments.csv",
	About: "A row for each moment: a window of turns that is worth reading. A conversation's moments are taken best first and do not overlap. " +
		"A conversation that is shorter than the window is a single moment.",
	Layout: tables.MomentsLayout, Analyze: Always, InApp: true,
	start: table(func(a *Analysis, w io.Writer) *tables.Table { return tables.Moments(w, a.Window, a.Top) }),
}

var episodes = &Output{
	Name: "episodes.csv", About: "A row for each episode: a stretch, of any length, in which the group reasons.",
	Layout: tables.EpisodesLayout, Analyze: Always, InApp: true,
	start: table(func(_ *Analysis, w io.Writer) *tables.Table { return tables.Episodes(w) }),
}

var labels = &Output{
	Name: "labels.csv", About: "A row for each turn and each of its coders. With the same codebook, it reads back as the same labels.",
	Layout: tables.LabelsLayout, InApp: true, Reads: Conversation,
	start: table(func(a *Analysis, w io.Writer) *tables.Table { return tables.Labels(w, a.Labels) }),
}

var memos = &Output{
	Name: "memos.csv", About: "A row for each memo that a coder wrote beside a label.", Layout: tables.MemosLayout, InApp: true, Reads: Memos,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		var current []tables.Memo
		t := tables.New(f, tables.MemosLayout.Header(), func(r *pipeline.Result, write func(...string)) {
			tables.MemoRows(&r.Conversation, current, a.Labels, write)
		})
		return writer{func(item Item) error {
			current = item.Memos
			return t.Add(item.Result)
		}, t.Flush}, err
	},
}

// Disagreements needs no Model.
var Disagreements = &Output{
	Name: "disagreements.csv", About: "A row for each turn and dimension on which coders differ.",
	Layout: tables.DisagreementsLayout, Analyze: OnAgreement, InApp: true, Reads: Agreement,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		return writer{end: func() error {
			return a.write(to, name, func(w io.Writer) error { return tables.WriteDisagreements(w, a.Agreement, a.Labels, a.Decisions) })
		}}, nil
	},
}

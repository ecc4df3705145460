// Package output is the one way from results to files. It has the list of outputs, and the [Analysis] that feeds
// them, and both the analyze command and the app go through it.
//
// An analysis streams: it takes one conversation at a time, and keeps only summaries.
//
//	a := output.New(output.Options{Model: model, Labels: book, Window: 20, Top: 5})
//	err := a.Open(o, destination)          // for each output wanted
//	err = a.Add(output.Item{Result: r})    // for each conversation
//	err = a.Close(output.Review{})         // writes what waited for the end
//
// The command opens [ForAnalyze] on a [Folder]. The app opens [Download] of a name on a [Stream], and looks at the
// output's Reads and OfOne to see which conversations to load, and how much of each. To get the findings with
// no file, call [Analysis.KeepFindings] before the first Add, and [Analysis.Findings] after Close.
//
// To add an output, declare an [Output] in a file of this folder, add it to [List], and run
// "go generate ./internal/cli/reference". The command's flags, the app's downloads, the reference and the signs by
// which a table is known for ours all follow.
package output

import (
	"path"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
)

// List has every output of an analysis, in the order of the reference.
var List = []*Output{
	Turns,
	codes,
	states,
	moments,
	episodes,
	like,
	prevalence,
	comparisons,
	sequences,
	conversations,
	counts,
	speakers,
	measures,
	record,
	Report,
	bestExcerpts,
	starredExcerpts,
	project,
	elanFiles,
	elanArchive,
	plots,
	oneFigure("svg"),
	oneFigure("png"),
	oneFigure("pdf"),
	labels,
	memos,
	Disagreements,
}

// An Output is a file, or a family of files.
type Output struct {
	// Name is the file's. A family is named as the reference shows it, and has Patterns.
	Name     string
	Patterns []string // for fs.Glob
	// About is its paragraph in the reference, in Markdown.
	About string
	// Layout is set for a table.
	csvout.Layout

	// Analyze says when the command writes it, and Key is the word that the flag takes, if it takes one.
	Analyze When
	Key     string
	// InApp says that the app offers it for download.
	InApp bool

	Reads Reads
	// OfOne says that it shows one conversation.
	OfOne bool

	start func(a *Analysis, name string, to Destination) (writer, error)
}

// When is the condition on which analyze writes an output.
type When int

const (
	Never       When = iota
	Always           // if there is anything to write
	UnlessNo         // --no-KEY skips it
	OnExport         // --export KEY
	OnPlots          // --plots
	OnBy             // --by
	OnLike           // --like
	OnAgreement      // --agreement, which writes nothing else
)

// Reads is how much of each [Item] an output needs. More does no harm.
type Reads int

const (
	Everything   Reads = iota // a whole result
	Signals                   // the result's Conversation, Signal, Evidence and Codes
	Conversation              // the Conversation alone, so that it can be written even if the model cannot run
	Memos                     // the Conversation and the item's Memos
	Excerpts                  // a whole result and the item's Starred
	OnlyStarred               // as Excerpts, but an item with none may be left out
	Agreement                 // no item, but Options.Agreement
)

// A Choice is what analyze's flags ask for.
type Choice struct {
	Skip, Export    []string // keys
	Plots, By, Like bool
}

// ForAnalyze returns the outputs that analyze writes.
func ForAnalyze(c Choice) []*Output {
	return slices.DeleteFunc(slices.Clone(List), func(o *Output) bool {
		return !map[When]bool{
			Always: true, UnlessNo: !slices.Contains(c.Skip, o.Key), OnExport: slices.Contains(c.Export, o.Key), OnPlots: c.Plots, OnBy: c.By, OnLike: c.Like,
		}[o.Analyze]
	})
}

// Download returns the output that the app offers under a name, or nil.
func Download(name string) *Output {
	for _, o := range List {
		if o.InApp && o.Name == name {
			return o
		}
	}
	return nil
}

// Downloads lists those names.
func Downloads() (names []string) {
	for _, o := range List {
		if o.InApp {
			names = append(names, o.Name)
		}
	}
	return names
}

// ContentType is that of a download. The system's own table differs between machines.
func (o *Output) ContentType() string {
	return map[string]string{
		".csv": "text/csv; charset=utf-8", ".html": "text/html; charset=utf-8", ".json": "application/json",
		".svg": "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf", ".qdpx": "application/zip", ".zip": "application/zip",
		".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	}[path.Ext(o.Name)]
}

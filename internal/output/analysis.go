package output

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Options is what the outputs of one analysis share. Model, Labels, Window and Top are always needed.
type Options struct {
	Model *pipeline.Model
	// ModelName is shown in the report. Give a file's name, not its path.
	ModelName string
	// Labels is the codebook that the conversations were read with.
	Labels      *transcript.Codebook
	Window, Top int
	// Code names the one that ranks the moments, if the outputs should say so.
	Code string
	// Release, Causal and Phenomenon, which says that one was given for all the conversations, go into the paragraph on the method.
	Release            string
	Causal, Phenomenon bool
	// Excel starts each table with the mark that Excel needs.
	Excel bool
	// HideCoders numbers the coders in the exports. Keyed says that a pseudonym is one person in every conversation.
	HideCoders, Keyed bool
	// Person, which may be nil, is as in [findings.Options].
	Person func(conversation int64, speaker string) string
	// Warn may be nil.
	Warn func(string)

	// OwnColumns are the tables.OwnColumns of all the conversations. [Turns] needs them on a [Stream], which cannot go back to widen its header.
	OwnColumns []string
	// Plots is the format of analyze's figures, and Moment the rank, from 1, of the one that a downloaded figure shows.
	Plots  string
	Moment int
	// FileName, if set, makes a conversation's name safe as part of a file's, in place of the usual rule.
	FileName func(string) string
	// Agreement is what [Disagreements] lists, with any Decisions.
	Agreement *metrics.Agreement
	Decisions map[tables.Spot]tables.Decision
	// Record writes run.json, given the paragraph on the method.
	Record func(w io.Writer, method string) error
}

// An Item is one conversation's result, and what else is known of it.
type Item struct {
	*pipeline.Result
	// ID is how the findings refer to it. Leave it 0 for its place among the items, from 1, by which a report knows it.
	ID int64
	// InSample, if set, says which labels were drawn at random and not trained on. The dimension of the evidence is -1.
	InSample func(turn, dimension int) bool
	Starred  []exports.Excerpt
	Memos    []tables.Memo
	// Likeness is each turn's to the sentence that is sought, if one is.
	Likeness []float64
}

// A Review is what the caller decides about the findings, having seen every item.
type Review struct {
	// SampleSpoiled takes back every InSample.
	SampleSpoiled bool
	// By lists the attributes by which the tables compare. ByAll takes, instead, all by which the report does.
	By    []string
	ByAll bool
	// Cluster is an attribute, or findings.ByConversation. Without it the clusters are found.
	Cluster string
	// WhyNoInterval is the findings' caveat, if they prove to have no interval.
	WhyNoInterval string
}

// Findings is what an analysis concludes.
type Findings struct {
	*findings.Summary
	// Asked has the comparisons that the Review asked for.
	Asked []findings.Comparison
}

// An Analysis hands each result to its outputs, and works out once what several of them need.
type Analysis struct {
	Options
	writers   []writer
	added     int
	collector *findings.Collector
	found     Findings
	metrics   *tables.Metrics
	measured  *metrics.Report
	coders    exports.CoderNumbers
	alike     ranking.Top[alike]
}

// A writer is an output under way. Either function may be nil.
type writer struct {
	add func(Item) error
	end func() error
}

// New returns an analysis with no outputs.
func New(o Options) *Analysis {
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.FileName == nil {
		o.FileName = safeFileName
	}
	return &Analysis{Options: o, coders: exports.CoderNumbers{}}
}

// Open starts an output. It must come before the first Add.
func (a *Analysis) Open(o *Output, to Destination) error {
	w, err := o.start(a, o.Name, to)
	if err == nil {
		a.writers = append(a.writers, w)
	}
	return err
}

// KeepFindings has the findings gathered even if no output needs them. It must come before the first Add.
func (a *Analysis) KeepFindings() {
	if a.collector == nil {
		a.collector = findings.New(findings.Options{Model: a.Model, Labels: a.Labels, Keyed: a.Keyed, Person: a.Person, Phenomenon: a.Phenomenon})
	}
}

func (a *Analysis) keepMetrics() {
	if a.metrics == nil {
		a.metrics = tables.NewMetricsFor(a.Model, a.Labels, a.Window)
	}
}

// Add takes in the next conversation.
func (a *Analysis) Add(item Item) error {
	a.added++
	if a.collector != nil {
		a.collector.Add(cmp.Or(item.ID, int64(a.added)), item.Result, func(turn, dimension int) bool {
			return item.InSample != nil && item.InSample(turn, dimension)
		})
	}
	if a.metrics != nil {
		if err := a.metrics.Add(item.Result); err != nil {
			return err
		}
	}
	for _, w := range a.writers {
		if w.add == nil {
			continue
		}
		if err := w.add(item); err != nil {
			return err
		}
	}
	return nil
}

// Attributes names those of the conversations in the findings so far.
func (a *Analysis) Attributes() []string { return a.collector.Attributes() }

// Close draws the conclusions and ends every output.
func (a *Analysis) Close(review Review) error {
	if a.collector != nil {
		a.conclude(review)
	}
	if a.metrics != nil && a.metrics.Labelled() > 0 {
		a.measured = a.metrics.Report()
	}
	for _, w := range a.writers {
		if w.end == nil {
			continue
		}
		if err := w.end(); err != nil {
			return err
		}
	}
	return nil
}

func (a *Analysis) conclude(review Review) {
	if review.SampleSpoiled {
		a.collector.ForgetSample()
	}
	a.collector.SetCluster(review.Cluster)
	found := Findings{Summary: a.collector.Summary()}
	for _, attribute := range review.By {
		found.Asked = append(found.Asked, a.collector.Compare(attribute)...)
	}
	if review.ByAll {
		found.Asked = found.Comparisons
	}
	if len(found.Prevalence) > 0 && found.Prevalence[0].Method == stats.ByModel {
		found.Caveat = cmp.Or(a.collector.WhyNoInterval(), review.WhyNoInterval)
	}
	found.Method = a.collector.Method(a.Release, a.Causal, found.Asked)
	a.found = found
}

// Findings is for after Close.
func (a *Analysis) Findings() Findings { return a.found }

// Measured is for after Close. It is nil unless there were labels, and an output that needs the metrics.
func (a *Analysis) Measured() *metrics.Report { return a.measured }

// WarnOfCopies says if the findings passed over any.
func (a *Analysis) WarnOfCopies() { a.collector.Copies.Warn(a.Warn, "findings and the metrics") }

// WarnOfSeen says what those metrics did with the model's own training data.
func (a *Analysis) WarnOfSeen() { a.metrics.WarnOfSeen(a.Warn) }

// Notice is what a reader of any output should know.
func (a *Analysis) Notice() string {
	if a.Code == "" {
		return a.Model.Notice()
	}
	return strings.TrimSpace(fmt.Sprintf("The moments are ranked by the code %q, not by reasoning. %s", a.Code, a.Model.Notice()))
}

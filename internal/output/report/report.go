// Package report writes report.html, and holds the views that it shares with the app.
package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// transcriptBytes keeps a report small enough to mail: it is about 50,000 turns of classroom talk.
const transcriptBytes = 16 << 20

// Info describes the analysis that a report shows.
type Info struct {
	Model *pipeline.Model
	// ModelName is shown under the title. Give a file's name, not its path: the report may be sent on.
	ModelName string
	// Notice, if set, is shown in place of the model's. Code names the one that ranks the moments, if any does.
	Notice, Code string
	// Labels is the codebook that the labels were read with, if it is not the model's.
	Labels      *transcript.Codebook
	Window, Top int
}

// Builder takes results one at a time. It keeps a row for every conversation, but transcripts only for as many
// of those with the best moments as fit in a fixed number of bytes.
type Builder struct {
	info     Info
	overview *Overview
	room     int
	kept     []block // best first
	used     int
	// dropped is the best of those that did not fit. Nothing worse is kept, even if it is smaller.
	dropped ranking.Merit
}

type block struct {
	id    int64
	merit ranking.Merit
	json  []byte
}

// New returns a builder with no results.
func New(info Info) *Builder {
	return &Builder{info: info, overview: NewOverview(info.Window, info.Top), room: transcriptBytes, dropped: ranking.Merit{Score: math.Inf(-1), Short: true}}
}

// Add takes in a result and keeps none of its memory.
func (b *Builder) Add(r *pipeline.Result) error {
	id := int64(len(b.overview.Conversations) + 1)
	merit := b.overview.merit(*b.overview.Add(id, r.Conversation, r.Signal).Best)
	if !merit.Beats(b.dropped) || leastBytes(r.Conversation) > b.room {
		return nil
	}
	view := NewConversation(id, r, b.info.Window, b.info.Top)
	for t := range view.Turns {
		// The page ranks windows by the signal, so that alone keeps every digit.
		view.Turns[t].Evidence, view.Turns[t].Group = rounded(view.Turns[t].Evidence), rounded(view.Turns[t].Group)
	}
	data, err := json.Marshal(view)
	if err != nil {
		return fmt.Errorf("report: %s: %w", view.Name, err)
	}
	if len(data) > b.room {
		return nil
	}
	place := sort.Search(len(b.kept), func(i int) bool { return merit.Beats(b.kept[i].merit) })
	b.kept, b.used = slices.Insert(b.kept, place, block{id, merit, data}), b.used+len(data)
	for b.used > b.room {
		last := len(b.kept) - 1
		b.used, b.dropped = b.used-len(b.kept[last].json), b.kept[last].merit
		b.kept = slices.Delete(b.kept, last, last+1)
	}
	return nil
}

// leastBytes is a floor on a conversation's JSON, so that a huge one is passed over before it is built.
func leastBytes(c transcript.Conversation) int {
	total := len(c.Turns) * (100 + len(c.Speakers))
	for _, turn := range c.Turns {
		total += len(turn.Text)
	}
	return total
}

func rounded(p *float64) *float64 {
	if p == nil || *p == 0 {
		return p
	}
	return new(min(max(math.Round(*p*1e4)/1e4, 1e-4), 1-1e-4))
}

// Write writes the page. The metrics and the findings may be nil.
func (b *Builder) Write(w io.Writer, m *metrics.Report, found *findings.Summary) error {
	legend := Legend{Classes: b.info.Model.Codebook().Classes()}
	if legend.LabelClasses = legend.Classes; b.info.Labels != nil {
		legend.LabelClasses = slices.Clone(b.info.Labels.Classes())
		for i := range legend.LabelClasses {
			legend.LabelClasses[i].Examples = nil // They may be quotations, in which no name was replaced.
		}
	}
	summary, err := json.Marshal(struct {
		*Overview
		Legend
		Model    string            `json:"model"`
		Notice   string            `json:"notice"`
		RankedBy string            `json:"ranked_by,omitempty"`
		Omitted  int               `json:"omitted"`
		Metrics  []table           `json:"metrics"`
		Findings *findings.Summary `json:"findings"`
	}{b.overview, legend, b.info.ModelName, cmp.Or(b.info.Notice, b.info.Model.Notice()), b.info.Code, len(b.overview.Conversations) - len(b.kept), metricTables(m), found})
	if err != nil {
		return fmt.Errorf("report: %w", err)
	}
	// encoding/json escapes <, > and &, so no text can end a script element.
	const dataBlock = "<script type=\"application/json\" id=\"%s\">%s</script>\n"
	out := bufio.NewWriter(w)
	before, after := page()
	out.WriteString(before)
	fmt.Fprintf(out, dataBlock, "report-data", summary)
	for _, kept := range b.kept {
		fmt.Fprintf(out, dataBlock, fmt.Sprint("conversation-", kept.id), kept.json)
	}
	out.WriteString(after)
	return out.Flush()
}

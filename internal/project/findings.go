package project

import (
	"cmp"
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/pipeline"
)

// outline is a result without its states, where that saves analysing again.
func (m *runner) outline(ctx context.Context, id int64) (*pipeline.Result, error) {
	if d := m.digest(id); d != nil && d.evidence != nil {
		record, err := m.project.load(id, m.scheme.Codebook)
		if err != nil {
			return nil, err
		}
		if record.Revision == d.revision && len(record.Turns) == len(d.evidence) {
			return &pipeline.Result{Conversation: record.Conversation, Signal: d.signal, Evidence: d.evidence, Codes: d.codes}, nil
		}
	}
	return m.result(ctx, id)
}

// findings summarises some conversations, corrected by the random sample.
func (m *runner) findings(ctx context.Context, entries []workspace.Entry, drawn sample, cluster string) (*findings.Summary, error) {
	options, err := m.outputOptions(Ranking{Window: pipeline.DefaultWindow, Top: pipeline.DefaultTop})
	if err != nil {
		return nil, err
	}
	a := output.New(options)
	a.KeepFindings()
	for _, e := range entries {
		item, err := m.item(ctx, e, output.Signals, Ranking{})
		if err = cmp.Or(ctx.Err(), err); err == nil {
			item.ID, item.InSample = e.ID, drawn.checks(e.ID)
			err = a.Add(item)
		}
		if err != nil {
			return nil, err
		}
	}
	err = closeBy(a, drawn, cluster)
	return a.Findings().Summary, err
}

// closeBy ends an analysis, with the clusters asked for.
func closeBy(a *output.Analysis, drawn sample, cluster string) error {
	if cluster != "" && cluster != findings.ByConversation && !slices.Contains(a.Attributes(), cluster) {
		return Invalid.Errorf("cluster must be conversation, or one of the conversations' attributes, which are %q", a.Attributes())
	}
	return a.Close(output.Review{ByAll: true, Cluster: cluster, WhyNoInterval: drawn.caveat()})
}

// A Precision is what it would take to know the evidence's prevalence within a margin either side.
type Precision struct {
	Margin float64 `json:"margin"`
	More   int     `json:"more_labels"`
}

// Findings are the study's figures. While any conversation is Pending there are none.
type Findings struct {
	Pending   int               `json:"pending"`
	Examples  int               `json:"examples_left_out"`
	Findings  *findings.Summary `json:"findings"`
	Sample    *SampleStatus     `json:"sample"`
	Precision []Precision       `json:"precision"`
}

// Findings works them out, with the labels that it would take to reach a margin, or without one a range of margins.
// cluster is an attribute, "conversation", or empty for the clusters to be found.
func (p *Project) Findings(ctx context.Context, margin *float64, cluster string) (Findings, error) {
	margins := []float64{0.05, 0.04, 0.03, 0.02, 0.01}
	if margin != nil {
		if margins = []float64{*margin}; !(*margin >= 0.001 && *margin <= 0.5) {
			return Findings{}, Invalid.Errorf("margin must be a share from 0.001 to 0.5, such as 0.02 for 2 points either side")
		}
	}
	all, err := p.store.List()
	if err != nil {
		return Findings{}, err
	}
	m, entries := p.active.Load(), studied(all)
	digests, err := m.catchUp(ctx, entries)
	if err != nil {
		return Findings{}, err
	}
	answer := Findings{Examples: len(all) - len(entries), Precision: []Precision{}}
	for _, d := range digests {
		if d == nil {
			answer.Pending++
		}
	}
	if answer.Pending > 0 { // A figure for part of the corpus would be taken for the whole's.
		return answer, nil
	}
	drawn, err := m.sample()
	if err == nil {
		answer.Findings, err = m.findings(ctx, entries, drawn, cluster)
	}
	if err != nil {
		return Findings{}, err
	}
	answer.Sample = new(drawn.view())
	if whole := answer.Findings.Prevalence; len(whole) > 0 && whole[0].Code == findings.Evidence {
		for _, margin := range margins {
			more := whole[0].MoreLabels(margin)
			if whole[0].Method == stats.ByModel {
				more = max(0, more-drawn.run)
			}
			answer.Precision = append(answer.Precision, Precision{margin, more})
		}
	}
	return answer, nil
}

package project

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
)

// A study gathers the findings of the workspace's conversations, corrected by its random sample.
type study struct {
	*findings.Collector
	sample  sample
	release string
}

func (m *runner) newStudy() (*study, error) {
	drawn, err := m.sample()
	return &study{findings.New(findings.Options{Model: m.model, Labels: m.scheme.Codebook}), drawn, m.project.config.Release}, err
}

// add takes the result of the stored conversation id, which pages know as shownID.
func (s *study) add(id, shownID int64, r *pipeline.Result) {
	s.AddByDimension(shownID, r, func(turn, dimension int) bool {
		run := s.sample.run
		if dimension >= 0 {
			run = s.sample.runs[dimension]
		}
		return s.sample.spoiled == "" && s.sample.within(workspace.Key{Conversation: id, Turn: turn}, run)
	})
}

func (s *study) summary() *findings.Summary {
	found := s.Summary()
	if len(found.Prevalence) > 0 && found.Prevalence[0].Method == findings.ByModel {
		found.Caveat = s.sample.caveat()
	}
	found.Method = s.Method(s.release, false, found.Comparisons)
	return found
}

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

func (m *runner) study(ctx context.Context, entries []workspace.Entry) (*study, error) {
	s, err := m.newStudy()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		r, err := m.outline(ctx, e.ID)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("%q: %w", e.Name, err)
		}
		s.add(e.ID, e.ID, r)
	}
	return s, nil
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
func (p *Project) Findings(ctx context.Context, margin *float64) (Findings, error) {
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
	found, err := m.study(ctx, entries)
	if err != nil {
		return Findings{}, err
	}
	answer.Findings, answer.Sample = found.summary(), new(found.sample.view())
	if whole := answer.Findings.Prevalence; len(whole) > 0 && whole[0].Code == findings.Evidence {
		for _, margin := range margins {
			more := whole[0].MoreLabels(margin)
			if whole[0].Method == findings.ByModel {
				more = max(0, more-found.sample.run)
			}
			answer.Precision = append(answer.Precision, Precision{margin, more})
		}
	}
	return answer, nil
}

// findingsExporter writes prevalence.csv, comparisons.csv or conversations.csv.
func (m *runner) findingsExporter(ctx context.Context, w io.Writer, o order) (exporter, error) {
	entries, err := m.project.store.List()
	if err != nil {
		return exporter{}, err
	}
	if !o.single {
		entries = studied(entries)
	} else if entries = slices.DeleteFunc(entries, func(e workspace.Entry) bool { return e.ID != o.ids[0] }); len(entries) == 0 {
		return exporter{}, fmt.Errorf("conversation %d %w", o.ids[0], workspace.ErrNotFound)
	}
	s, err := m.study(ctx, entries)
	return exporter{end: func() error {
		switch found := s.Summary(); o.File {
		case "prevalence.csv":
			return findings.WritePrevalence(w, found.Prevalence, found.Comparisons)
		case "comparisons.csv":
			return findings.WriteComparisons(w, found.Comparisons)
		}
		return s.WriteConversations(w)
	}}, err
}

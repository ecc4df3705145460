package project

import (
	"context"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Ranking says how to find moments, as --window, --top and --code do. Code is a place among the model's codes, or nil.
type Ranking struct {
	Window, Top int
	Code        *int
}

func checkCode(code *int, result *pipeline.Result) error {
	if code != nil && (*code < 0 || *code >= len(result.Codes)) {
		return Invalid.Errorf("code must be the place, from 0, of one of the model's %d codes", len(result.Codes))
	}
	return nil
}

// apply makes the signal that of the chosen code, if there is one.
func (by Ranking) apply(result *pipeline.Result) (*pipeline.Result, error) {
	if err := checkCode(by.Code, result); err != nil || by.Code == nil {
		return result, err
	}
	return result.RankedBy(*by.Code), nil
}

// An Analysis is what the model in use finds in a file.
type Analysis struct {
	Conversations []Conversation         `json:"conversations"`
	Reading       Reading                `json:"reading"`
	Notice        string                 `json:"notice"`
	Dimensions    []transcript.Dimension `json:"dimensions"`
	report.Legend
}

// Analyze applies the model in use to a file, and stores nothing. The field about says what its talk tries to explain.
func (p *Project) Analyze(ctx context.Context, f File, window, top int) (Analysis, error) {
	m := p.active.Load()
	labels := m.scheme
	if !labels.Chosen { // As in analyze, whatever the workspace's own labels follow.
		labels.Codebook = m.model.Codebook()
	}
	file, how, err := f.read(ctx, labels, p.verdicts.Model)
	if err != nil {
		return Analysis{}, err
	}
	results, err := m.analyze(ctx, passing, pipeline.Data{Conversations: file.Conversations, Phenomenon: oneLine(f.Fields["about"])})
	if err != nil {
		return Analysis{}, err
	}
	views := make([]Conversation, len(results))
	for i, result := range results {
		views[i] = m.view(0, result, labelsOf(result.Conversation), window, top)
	}
	return Analysis{views, how, m.model.Notice(), labels.Codebook.Dimensions, m.legend(labels)}, nil
}

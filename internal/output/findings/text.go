package findings

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func span(interval *[2]float64) string {
	if interval == nil {
		return "none"
	}
	return percent(interval[0]) + " to " + percent(interval[1])
}

// Text lays the evidence's prevalence out for a terminal.
func Text(whole []Prevalence, comparisons []Comparison, caveat string) string {
	if len(whole) == 0 || whole[0].Code != Evidence {
		return "No student speaks, so there is no prevalence.\n"
	}
	text := whole[0].sentence() + "\n"
	if caveat != "" {
		text += caveat + "\n"
	}
	for _, c := range comparisons {
		if c.Code != Evidence {
			continue
		}
		t := metrics.Table{Title: "Reasoning by attribute"}
		t.Add(c.By, "conversations", "student turns", "share", "95% interval for conversations like these")
		for _, p := range c.Values {
			share := percent(p.Share)
			if p.Method == ByModel && whole[0].Method != ByModel {
				share += " (by the model alone)"
			}
			t.Add(p.Value, p.Conversations, p.Turns, share, span(p.General))
		}
		text += "\n" + t.String() + "  " + c.verdict() + c.omissions() + "\n"
	}
	return text
}

func (p Prevalence) sentence() string {
	switch p.Method {
	case ByLabels:
		return fmt.Sprintf("All %d student turns are labelled, and %s of them show reasoning.", p.Turns, percent(p.Share))
	case ByPPI:
		return fmt.Sprintf("An estimated %s of the %d student turns show reasoning (95%% interval %s), by prediction-powered inference "+
			"(Angelopoulos et al., 2023) from the model's probabilities and %d turns labelled at random.", percent(p.Share), p.Turns, span(p.Interval), p.Labelled)
	}
	return fmt.Sprintf("By the model alone, uncorrected by labels, %s of the %d student turns show reasoning.", percent(p.Share), p.Turns)
}

func (c Comparison) verdict() string {
	var clear []string
	for _, d := range c.Differences {
		what := fmt.Sprintf("%q against %q", d.To, d.From)
		if d.From == "" {
			what = "each " + c.Unit
		}
		if d.Clear {
			clear = append(clear, fmt.Sprintf("%s, %+.1f points (%+.1f to %+.1f)", what, 100*d.Difference, 100*d.Interval[0], 100*d.Interval[1]))
		}
	}
	switch {
	case len(c.Differences) == 0:
		return fmt.Sprintf("No difference by %q could be tested: that takes from 2 to %d values, each with usable labels and %d conversations.", c.By, mostPaired, leastConversations)
	case clear == nil:
		return fmt.Sprintf("No difference by %q is clear of chance.", c.By)
	}
	return fmt.Sprintf("By %q the share differs: %s.", c.By, strings.Join(clear, "; "))
}

// omissions says what the verdict does not cover.
func (c Comparison) omissions() (text string) {
	var untested []string
	for _, p := range c.Values {
		if p.General == nil && len(c.Differences) > 0 {
			untested = append(untested, p.Value)
		}
	}
	if untested != nil {
		text += fmt.Sprintf(" Not tested, for want of usable labels or %d conversations: %s.", leastConversations, table.Quote(untested...))
	}
	if c.Lacking > 0 {
		text += fmt.Sprintf(" Conversations left out for having no %q: %d.", c.By, c.Lacking)
	}
	return text
}

// Method returns a paragraph for a paper, which states this analysis's settings and figures.
func (c *Collector) Method(version string, causal bool, comparisons []Comparison) string {
	var turns, students int
	for _, lesson := range c.lessons {
		turns, students = turns+lesson.Turns, students+lesson.StudentTurns
	}
	m := c.options.Model
	sentences := []string{fmt.Sprintf("We analysed %d conversations (%d turns, %d of them students') with %s.", len(c.lessons), turns, students, version), describeModel(m)}
	if !m.KeepRows() {
		sentences = append(sentences, "A speaker's consecutive rows were taken as one turn.")
	}
	if causal {
		sentences = append(sentences, "Each turn was judged by the talk up to it alone.")
	}
	if whole := c.Prevalences(); len(whole) > 0 && whole[0].Code == Evidence {
		sentences = append(sentences, whole[0].sentence())
	}
	tested := false
	for _, comparison := range comparisons {
		if comparison.Code == Evidence {
			sentences, tested = append(sentences, comparison.verdict()+comparison.omissions()), tested || len(comparison.Differences) > 0
		}
	}
	if tested {
		sentences = append(sentences, "Differences have 95% intervals from a jackknife over whole conversations, with Bonferroni's correction within each attribute.")
	}
	return strings.Join(sentences, " ")
}

func describeModel(m *pipeline.Model) string {
	s, info := m.Settings(), m.Info()
	vectors := "the encoder " + s.Encoder
	switch {
	case s.Encoder == "":
		vectors = "vectors made elsewhere"
	case s.Encoder == encoder.Builtin:
		vectors = "hashed n-grams"
	case filepath.IsAbs(s.Encoder):
		vectors = "the encoder " + filepath.Base(s.Encoder)
	}
	if s.FineTune {
		vectors += ", fine-tuned"
	}
	trained := fmt.Sprintf("The model represents turns by %s, and was trained on %d conversations with %d labelled turns", vectors, info.Conversations, info.Labelled)
	if m.FromExamplesAlone() {
		trained += ": it knows only the few examples in the codebook"
	} else if m.Notice() != "" {
		trained += ", among them made-up ones that were written and labelled by a language model"
	}
	whose, inferred := "the group and its members", "episodes"
	if s.NoSystem {
		whose, inferred = "the members alone", "their states"
	}
	switch {
	case m.Parameters().SoftFeedback:
		return trained + fmt.Sprintf(". A classifier gave each student's turn a probability of showing reasoning, from which a switching-state model of %s "+
			"inferred %s; teachers' turns served only as context.", whose, inferred)
	case s.Feedback == pipeline.FeedbackNone:
		return trained + fmt.Sprintf(". A switching-state model of %s inferred the states, with no feedback.", whose)
	}
	return trained + fmt.Sprintf(". A switching-state model of %s inferred the states, with %s feedback.", whose, s.Feedback)
}

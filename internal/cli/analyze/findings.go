package analyze

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/results/findings"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	conversationsName = "conversations.csv"
	speakersName      = "speakers.csv"
	prevalenceName    = "prevalence.csv"
	comparisonsName   = "comparisons.csv"
)

// study is a run's findings.
type study struct {
	*findings.Collector
	model  *pipeline.Model
	random bool
	added  int64
	// labelled counts the conversations with labels, and trainedOn those of them that taught the model.
	labelled, trainedOn int

	summary *findings.Summary
	asked   []findings.Comparison // by --by
}

func (c *command) newStudy(model *pipeline.Model, labels *transcript.Codebook) *study {
	return &study{Collector: findings.New(findings.Options{Model: model, Labels: labels, Keyed: c.input.HasKey()}), model: model, random: c.labelsAreRandom}
}

func (s *study) add(r *pipeline.Result) error {
	if slices.ContainsFunc(r.Conversation.Turns, func(turn transcript.Turn) bool { return turn.Label >= 0 }) {
		if s.labelled++; s.model.TrainedOn(r.Conversation) {
			s.trainedOn++
		}
	}
	s.added++
	s.Add(s.added, r, func(int) bool { return s.random })
	return nil
}

func (s *study) caveat(whole []findings.Prevalence) string {
	const biased = "There is no interval, since a model's average can be far off in new classrooms. "
	switch {
	case len(whole) == 0 || whole[0].Method != findings.ByModel:
		return ""
	case s.trainedOn > 0:
		return biased + fmt.Sprintf("The model was trained on %d of these conversations, so their labels cannot check it: label a fresh random sample.", s.trainedOn)
	case s.labelled == 0:
		return biased + "Label a few hundred students' turns drawn at random, as the app does, and add --labels-are-random."
	case !s.random:
		return biased + "If the labelled turns were drawn at random, add --labels-are-random."
	}
	return biased + fmt.Sprintf("It takes at least %d labelled students' turns.", findings.LeastSample)
}

// writeFindings is for when every result has been added.
func (r *results) writeFindings() error {
	s := r.study
	if s.trainedOn > 0 {
		s.ForgetSample() // what is left of it would not be random
	}
	known := s.Attributes()
	for _, name := range r.by {
		i := slices.IndexFunc(known, func(attribute string) bool { return strings.EqualFold(attribute, name) })
		if slices.Contains(known, name) {
			i = slices.Index(known, name)
		}
		if i < 0 {
			return fmt.Errorf("--by %s: no conversation has that attribute (they have %q); give it with --metadata, or in a column of the transcripts", name, known)
		}
		s.asked = append(s.asked, s.Compare(known[i])...)
	}
	s.summary = s.Summary()
	s.summary.Caveat, s.summary.Method = s.caveat(s.summary.Prevalence), s.Method(cli.Release(), r.options.Causal, s.asked)
	if r.record.Method = s.summary.Method; s.random && s.summary.Caveat != "" {
		r.console.Warn("--labels-are-random gave no interval. " + s.summary.Caveat)
	}
	err := cmp.Or(
		r.write(conversationsName, s.WriteConversations),
		r.write(prevalenceName, func(w io.Writer) error { return findings.WritePrevalence(w, s.summary.Prevalence, s.asked) }))
	if err != nil || r.by == nil {
		return err
	}
	return r.write(comparisonsName, func(w io.Writer) error { return findings.WriteComparisons(w, s.asked) })
}

func (s *study) text() string { return findings.Text(s.summary.Prevalence, s.asked, s.summary.Caveat) }

package analyze

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/output/findings"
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
	labelledFiles       []string
	copies              coders.Repeats
	unkeyed             bool // names are replaced without a key
	pseudonymous        pseudonymous

	summary *findings.Summary
	asked   []findings.Comparison // by --by
}

func (c *command) newStudy(model *pipeline.Model, labels *transcript.Codebook) *study {
	return &study{
		Collector: findings.New(findings.Options{Model: model, Labels: labels, Keyed: c.input.HasKey()}),
		model:     model, random: c.labelsAreRandom,
		unkeyed: c.anonymized && !c.input.HasKey(), pseudonymous: pseudonymous{map[string]bool{}, map[string]bool{}},
	}
}

func (s *study) add(r *pipeline.Result) error {
	if slices.ContainsFunc(r.Conversation.Turns, func(turn transcript.Turn) bool { return turn.Label >= 0 }) {
		if s.labelled++; s.model.TrainedOn(r.Conversation) {
			s.trainedOn++
		}
		s.labelledFiles = append(s.labelledFiles, r.Conversation.File)
	}
	s.added++
	if s.copies.Add(&r.Conversation); s.unkeyed {
		s.pseudonymous.add(&r.Conversation)
	}
	s.Add(s.added, r, func(int) bool { return s.random })
	return nil
}

// findRenamedTraining looks for training data that the model saw with its names, if this run replaces them, or the other way round.
// A model knows a conversation by its words, so the files are read again.
func (s *study) findRenamedTraining(ctx context.Context, read transcript.Options) error {
	files := slices.DeleteFunc(slices.Compact(s.labelledFiles), func(path string) bool { return !canBeReadTwice(path) })
	if s.trainedOn > 0 || len(files) == 0 || !s.random && !read.Anonymize {
		return nil
	}
	warn := read.Warn
	read.Anonymize, read.Key, read.Warn, read.Inform = !read.Anonymize, nil, nil, nil
	err := transcript.Each(ctx, files, read, func(file transcript.File) error {
		for _, c := range file.Conversations {
			if s.model.TrainedOn(c) {
				s.trainedOn++
			}
		}
		return nil
	})
	if s.trainedOn > 0 {
		warn(fmt.Sprintf("apart from their names, the model was trained on %d of these conversations, so the metrics flatter it; judge it on others", s.trainedOn))
	}
	return err
}

func takesBlanksForLabels(book *transcript.Codebook) bool {
	return slices.ContainsFunc(book.AllDimensions(), func(d transcript.Dimension) bool {
		return d.Reasoning() != 0 && slices.ContainsFunc(d.Classes, func(class transcript.Class) bool { return slices.Contains(class.Codes, "") })
	})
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
		if s.pseudonymous.has(known[i]) {
			return fmt.Errorf("--by %s: it %s", name, whyIncomparable)
		}
		if !slices.ContainsFunc(s.asked, func(c findings.Comparison) bool { return c.By == known[i] }) {
			s.asked = append(s.asked, s.Compare(known[i])...)
		}
	}
	s.summary = s.Summary()
	s.summary.Comparisons = slices.DeleteFunc(s.summary.Comparisons, func(c findings.Comparison) bool { return s.pseudonymous.has(c.By) })
	for _, name := range known {
		if s.pseudonymous.has(name) && r.page != nil {
			r.console.Warn(fmt.Sprintf("the report does not compare by %q: it %s", name, whyIncomparable))
		}
	}
	s.summary.Caveat, s.summary.Method = s.caveat(s.summary.Prevalence), s.Method(cli.Release(), r.options.Causal, s.asked)
	if s.copies.Warn(r.console.Warn, "findings"); s.copies.Count > 0 {
		s.summary.Method += fmt.Sprintf(" These figures count %d copies of other conversations as conversations of their own.", s.copies.Count)
	}
	if r.record.Method = s.summary.Method; s.random && s.summary.Caveat != "" {
		r.console.Warn("--labels-are-random gave no interval. " + s.summary.Caveat)
	}
	if whole := s.summary.Prevalence; s.random && len(whole) > 0 && whole[0].Method == findings.ByLabels && takesBlanksForLabels(r.labels) {
		r.console.Warn(`--labels-are-random found every student's turn labelled, and the codebook takes an empty cell for a label; ` +
			`if you labelled only a sample, the prevalence is wrong: give a --codebook whose classes do not list ""`)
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

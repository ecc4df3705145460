package analyze

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/transcript"
)

// A study watches the conversations go by for what would make the findings mislead.
type study struct {
	*command
	trained chosen
	// labelled counts the conversations with labels, and trainedOn those of them that taught the model.
	labelled, trainedOn int
	labelledFiles       []string
	manyBlanks          int // of the labelled, those in which many labels are only empty cells
}

func (c *command) newStudy(model chosen) *study {
	return &study{command: c, trained: model}
}

func (s *study) add(c *transcript.Conversation) {
	if slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Label() >= 0 }) {
		if s.labelled++; s.trained.TrainedOn(*c) {
			s.trainedOn++
		}
		if s.labelledFiles = append(s.labelledFiles, c.File); c.ManyBlanks {
			s.manyBlanks++
		}
	}
}

// findRenamedTraining looks for training data that the model saw with its names, if this run replaces them, or the other way round.
// A model knows a conversation by its words, so the files are read again.
func (s *study) findRenamedTraining(ctx context.Context, read transcript.Options) error {
	files := slices.DeleteFunc(slices.Compact(s.labelledFiles), func(path string) bool { return !canBeReadTwice(path) })
	if s.trained.file == "" || s.example || s.trainedOn > 0 || len(files) == 0 || !s.labelsAreRandom && !read.Anonymize {
		return nil
	}
	warn := setting.Texts(read.Warn)
	read.Anonymize, read.Key, read.Names, read.Warn, read.Inform = !read.Anonymize, nil, nil, nil, nil
	err := transcript.Each(ctx, files, read, func(file transcript.File) error {
		for _, c := range file.Conversations {
			if s.trained.TrainedOn(c) {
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

func (s *study) whyNoInterval() string {
	const biased = "There is no interval, since a model's average can be far off in new classrooms. "
	switch {
	case s.trainedOn > 0:
		return biased + fmt.Sprintf("The model was trained on %d of these conversations, so their labels cannot check it: label a fresh random sample.", s.trainedOn)
	case s.labelled == 0:
		return biased + "Label a few hundred students' turns drawn at random, as the app does, and add --labels-are-random."
	case !s.labelsAreRandom:
		return biased + "If the labelled turns were drawn at random, add --labels-are-random."
	}
	return biased + fmt.Sprintf("It takes at least %d labelled students' turns.", stats.LeastSample)
}

// conclude closes the analysis, when every result has been added.
func (s *study) conclude(ctx context.Context, analysis *output.Analysis, read transcript.Options) error {
	if err := s.findRenamedTraining(ctx, read); err != nil {
		return err
	}
	known := analysis.Attributes()
	by, err := s.attributesAsked(known)
	if err != nil {
		return err
	}
	// What is left of a sample without the training data would not be random.
	review := output.Review{SampleSpoiled: s.trainedOn > 0, By: by, WhyNoInterval: s.whyNoInterval()}
	if review.Cluster, err = s.clusterAsked(known); err != nil {
		return err
	}
	if s.labelsAreRandom && 2*s.manyBlanks > s.labelled {
		return errors.New(`--labels-are-random: many label cells are empty, and the codebook takes an empty cell for a class, so nothing tells which turns are the sample. ` +
			`Write a label on every turn of the sample and take "" out of the codebook; or, if coders read every turn, leave the flag out`)
	}
	if err := analysis.Close(review); err != nil {
		return err
	}
	if analysis.WarnOfCopies(); s.labelsAreRandom && analysis.Findings().Caveat != "" {
		s.console.Warn("--labels-are-random gave no interval. " + analysis.Findings().Caveat)
	}
	return nil
}

func (s *study) clusterAsked(known []string) (string, error) {
	if i := slices.IndexFunc(known, func(attribute string) bool { return strings.EqualFold(attribute, s.cluster) }); i >= 0 {
		return known[i], nil
	} else if s.cluster != "" && !strings.EqualFold(s.cluster, findings.ByConversation) {
		return "", fmt.Errorf("--cluster %s: no conversation has that attribute (they have %q); give it with --metadata, or say --cluster conversation", s.cluster, known)
	}
	return strings.ToLower(s.cluster), nil
}

// attributesAsked spells those of --by as the conversations do, each once.
func (s *study) attributesAsked(known []string) (by []string, err error) {
	for _, name := range s.by {
		i := slices.Index(known, name)
		if i < 0 {
			i = slices.IndexFunc(known, func(attribute string) bool { return strings.EqualFold(attribute, name) })
		}
		switch {
		case i < 0:
			return nil, fmt.Errorf("--by %s: no conversation has that attribute (they have %q); give it with --metadata, or in a column of the transcripts", name, known)
		case !slices.Contains(by, known[i]):
			by = append(by, known[i])
		}
	}
	return by, nil
}

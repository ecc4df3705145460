package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Ablations is the published study: four models from each of two starts, measured on test data.
type Ablations struct {
	Version  int       `json:"version"`
	Variants []Variant `json:"variants"`
	// Classifier is the training of the network behind the variants with classifier feedback.
	// It does not depend on the variant. Its curves are too long for JSON, and go into the CSV file.
	Classifier *classifier.Report `json:"-"`
}

// Variant is one model of the study.
type Variant struct {
	// Model is "human", "classifier", "no system" or "none".
	Model    string            `json:"model"`
	Settings pipeline.Settings `json:"settings"`
	// Skipped says why the variant could not be run. It then has none of the fields below.
	Skipped   string          `json:"skipped,omitempty"`
	ELBO      []float64       `json:"elbo,omitempty"`
	KeptRound *int            `json:"kept_round,omitempty"`
	Metrics   *metrics.Report `json:"metrics,omitempty"`
}

var (
	starts = []string{pipeline.InitInformed, pipeline.InitKMeans}
	models = []struct {
		name, feedback string
		noSystem       bool
	}{
		{"human", pipeline.FeedbackHuman, false},
		{"classifier", pipeline.FeedbackClassifier, false},
		{"no system", pipeline.FeedbackClassifier, true},
		{"none", pipeline.FeedbackNone, false},
	}
)

// Ablate trains every variant on train and measures it on test. The variants differ in Feedback,
// NoSystem and Init, and share the study's other settings. Those with human feedback are skipped
// unless every turn is labelled.
func (s *Study) Ablate(ctx context.Context, train, test pipeline.Data) (*Ablations, error) {
	train, err := s.load(ctx, train)
	if err != nil {
		return nil, err
	}
	test.Read.Codebook, test.Read.KeepRows = train.Read.Codebook, train.Read.KeepRows
	if test, err = s.load(ctx, test); err != nil {
		return nil, err
	}
	if _, labelled, _ := countLabels(test.Conversations...); labelled == 0 {
		return nil, errors.New("no turn of the --test data is labelled, so there is nothing to measure the ablations against")
	}
	all := slices.Concat(train.Conversations, test.Conversations)
	turns, labelled, _ := countLabels(all...)
	if !train.Read.Codebook.Plain {
		turns -= teachersTurnsOutside(all)
	}

	if s.Train.Warn != nil {
		var repeats coders.Repeats
		for i := range test.Conversations {
			repeats.Add(&test.Conversations[i])
		}
		repeats.Warn(setting.Texts(s.Train.Warn), "metrics")
	}

	a := &Ablations{Version: metrics.Version}
	for _, start := range starts {
		for _, m := range models {
			v := Variant{Model: m.name, Settings: s.Train.Settings}
			v.Settings.Feedback, v.Settings.NoSystem, v.Settings.Init = m.feedback, m.noSystem, start
			if m.feedback == pipeline.FeedbackHuman && labelled < turns {
				v.Skipped = fmt.Sprintf("human feedback needs a label on every turn, and only %d of %d have one", labelled, turns)
				a.Variants = append(a.Variants, v)
				continue
			}
			name := fmt.Sprintf("model %d of %d (%s, %s start)", len(a.Variants)+1, len(starts)*len(models), m.name, startName(start))
			t, err := s.try(ctx, name, v.Settings, train, test, nil)
			if err != nil {
				return nil, err
			}
			v.ELBO, v.KeptRound, v.Metrics = t.training.ELBO, &t.training.KeptRound, t.heldOut.Report()
			a.Variants = append(a.Variants, v)
			if a.Classifier == nil {
				a.Classifier = t.training.Classifier
			}
		}
	}
	return a, nil
}

// teachersTurnsOutside counts those that a codebook's dimensions leave with no label, and that human feedback takes for no evidence.
func teachersTurnsOutside(conversations []transcript.Conversation) (outside int) {
	for _, c := range conversations {
		coded := slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Annotations != nil })
		for t, turn := range c.Turns {
			if coded && turn.Label() < 0 && c.RoleAt(t) != transcript.Student {
				outside++
			}
		}
	}
	return outside
}

func startName(init string) string {
	if init == pipeline.InitKMeans {
		return "k-means"
	}
	return init
}

// ran returns the variants that were not skipped.
func (a *Ablations) ran() []Variant {
	return slices.DeleteFunc(slices.Clone(a.Variants), func(v Variant) bool { return v.Skipped != "" })
}

package pipeline

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/transcript"
)

// classify has all the ranks train the one classifier, and gives every turn of this rank's share its feedback.
func (t *trainer) classify(ctx context.Context) error {
	if done, err := t.restoreClassifier(); done || err != nil {
		return err
	}
	l := t.lessons()
	var feedback []judge.Feedback
	err := t.teach(ctx, t.device, l, func(fitted *judge.Fitted) (err error) {
		t.model.Evidence, t.report.Classifier = fitted.Model, fitted.Report
		t.warnOfUnlearned(fitted.Model.Codes)
		if feedback, err = l.feedbackOf(fitted, parallel.Site{Peers: t.peers}); err != nil || !t.FineTune {
			return err
		}
		texts, err := t.textsOfLessons(ctx, l)
		if err == nil {
			t.model.Tuned, err = t.tune(ctx, fitted, texts)
		}
		return err
	})
	if err == nil {
		err = t.feedShare(ctx, l, feedback)
	}
	if err != nil {
		return err
	}
	return t.saveClassifier()
}

// teach fits a judge on d, and lends it to use.
func (t *trainer) teach(ctx context.Context, d *device.Device, l lessons, use func(*judge.Fitted) error) error {
	corpus, err := judge.NewCorpus(t.site(), len(t.codebook.Classes()), judge.Options{
		Network: classifier.Options{Recipe: t.ClassifierRecipe, Seed: t.Seed, Progress: t.stage("training the classifier")},
		Share:   t.ClassifierShare, Alone: t.Published, Start: t.start, MadeUp: t.madeUpShare(), Thorough: t.comparing,
		Codes: judge.CodesOf(t.codebook), Examples: embeddedExamples(t.codebook, t.sentences), Progress: t.stage("learning the codes"),
	})
	if err != nil {
		return err
	}
	defer corpus.Close()
	if err := t.readLessons(ctx, l, corpus); err != nil {
		return err
	}
	fitted, err := corpus.Fit(ctx, d)
	if err != nil {
		return err
	}
	return use(fitted)
}

// feedShare gives the lessons their feedback, and the other conversations what the model says of them.
func (t *trainer) feedShare(ctx context.Context, l lessons, ofLessons []judge.Feedback) error {
	var waiting []transcript.Conversation
	var places []int
	turns := 0
	return t.reader.eachOutlined(ctx, t.share(), func(i int, c transcript.Conversation) error {
		t.progress("classifying", i+1, len(t.share()))
		if lesson, is := slices.BinarySearch(l.numbers, t.first+i); is {
			feed(&t.corpus.conversations[i], &c, ofLessons[lesson-l.first], t.soft())
			ofLessons[lesson-l.first] = judge.Feedback{}
		} else {
			waiting, places, turns = append(waiting, c), append(places, i), turns+len(c.Turns)
		}
		if turns < judge.PartTurns && i+1 < len(t.share()) {
			return nil
		}
		defer func() { waiting, places, turns = nil, nil, 0 }()
		return t.steer(ctx, t.model.Evidence.ForFeedback(), places, waiting)
	})
}

// forJudge lays out the conversation at a place in the share.
func (t *trainer) forJudge(place int, c *transcript.Conversation) (judge.Conversation, error) {
	vectors, err := t.corpus.vectors(nil, place, place+1)
	input := judge.From(c, vectors)
	input.Phenomenon = t.sentences[t.share()[place].Phenomenon]
	return input, err
}

func (t *trainer) warnOfUnlearned(codes []judge.Code) {
	var names []string
	for _, code := range codes {
		if d := t.codebook.Dimensions[code.Dimension]; code.Level == 0 && code.Regression == nil && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	if names != nil {
		t.shared().warn("no turn is labelled in the dimensions %q, so their codes will have no probabilities", names)
	}
}

func (t *trainer) saveClassifier() error {
	if t.saved == nil {
		return nil
	}
	if err := t.savePart("classifier", modelContent{Evidence: t.model.Evidence, Tuned: t.model.Tuned}); err != nil {
		return err
	}
	feedback := make([]byte, 0, t.corpus.turns())
	var soft []float64
	for _, c := range t.corpus.conversations {
		feedback, soft = append(feedback, convert[byte](c.Feedback)...), append(soft, c.Soft...)
	}
	err := t.saved.Save("feedback", feedback, bundle.Arrays{Float64: map[string][]float64{"soft": soft}})
	if err == nil {
		t.saved.Remove(tuningStep)
	}
	return err
}

// restoreClassifier takes the classifier from the checkpoint, if every rank had saved it.
func (t *trainer) restoreClassifier() (bool, error) {
	if t.saved == nil {
		return false, nil
	}
	var feedback []byte
	var saved modelContent
	arrays, found, err := t.saved.Load("feedback", &feedback)
	if found {
		found, err = t.loadPart("classifier", &saved)
	}
	if err != nil {
		return false, err
	}
	whole := 0
	if found && len(feedback) == t.corpus.turns() {
		whole = 1
	}
	if whole, err = cluster.Least(t.peers, whole); whole == 0 || err != nil {
		return false, err
	}
	t.model.Evidence, t.model.Tuned, t.report.ResumedAfter = saved.Evidence, saved.Tuned, "the classifier"
	t.model.listCodes()
	for i := range t.corpus.conversations {
		c, first, end := &t.corpus.conversations[i], t.corpus.firstTurn[i], t.corpus.firstTurn[i+1]
		if c.Feedback = convert[int8](feedback[first:end]); len(arrays.Float64["soft"]) == len(feedback) {
			c.Soft = arrays.Float64["soft"][first:end]
		}
	}
	return true, nil
}

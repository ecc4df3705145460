package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/transcript"
)

// A judgeKind is one value of Settings.Feedback. A model is a judge of one kind, and the switching model that it steers.
type judgeKind struct {
	// probabilities says that the judge gives each turn one, and vectors that the model needs the turns' vectors.
	probabilities, vectors bool
	// learned says that it learns from labels, and is stored in the model.
	learned bool
	// learn trains the judge, and gives the training turns their feedback.
	learn func(*trainer, context.Context) error
	// open readies the judge of a trained model.
	open func(context.Context, *device.Device, *modelContent, AnalyzeOptions) (judge.Judge, error)
}

func judgeKinds() map[string]judgeKind {
	return map[string]judgeKind{
		FeedbackClassifier: {probabilities: true, vectors: true, learned: true, learn: (*trainer).classify, open: openLearned},
		FeedbackHuman:      {vectors: true, learn: (*trainer).followLabels, open: ready(judge.Labels{})},
		FeedbackNone:       {vectors: true, learn: func(*trainer, context.Context) error { return nil }, open: ready(judge.None{})},
		FeedbackGiven:      {probabilities: true, learn: (*trainer).followGiven, open: ready(judge.Given{})},
	}
}

// Feedbacks lists the values of Settings.Feedback.
func Feedbacks() []string { return slices.Sorted(maps.Keys(judgeKinds())) }

func (s Settings) judgeKind() judgeKind { return judgeKinds()[s.Feedback] }

// learnsInContext reports whether the judge is the default one, which reads wording, phenomena and examples, and builds on a starter.
func (s Settings) learnsInContext() bool { return s.judgeKind().learned && !s.Published }

func ready(j judge.Judge) func(context.Context, *device.Device, *modelContent, AnalyzeOptions) (judge.Judge, error) {
	return func(context.Context, *device.Device, *modelContent, AnalyzeOptions) (judge.Judge, error) {
		return j, nil
	}
}

// openLearned comes after the encoder is opened, which checks its fingerprint.
func openLearned(ctx context.Context, d *device.Device, content *modelContent, o AnalyzeOptions) (judge.Judge, error) {
	if content.Tuned == nil {
		return content.Evidence, nil
	}
	base, err := finetune.Open(ctx, cmp.Or(o.Encoder, content.Chosen.Encoder), hub.Options{})
	if err != nil {
		return nil, err
	}
	predictor, err := base.NewPredictor(ctx, d, content.Tuned)
	if err != nil {
		return nil, errors.Join(err, base.Close())
	}
	return &judge.TunedJudge{Model: content.Evidence, Base: base, Predictor: predictor, Remember: o.Remember, Progress: o.stage("reading turns in context")}, nil
}

func (t *trainer) followLabels(context.Context) error {
	for i, c := range t.corpus.conversations {
		t.corpus.conversations[i].Feedback = c.Labels
	}
	return nil
}

func (t *trainer) followGiven(ctx context.Context) error {
	return t.reader.eachOutlined(ctx, t.share(), func(i int, c transcript.Conversation) error {
		t.corpus.conversations[i] = forEngine(c, t.codebook)
		return t.steer(ctx, judge.Given{Probabilities: t.data.Feedback}, []int{i}, []transcript.Conversation{c})
	})
}

// steer gives the conversations at some places in the share what a judge says of them.
func (t *trainer) steer(ctx context.Context, j judge.Judge, places []int, conversations []transcript.Conversation) error {
	inputs := make([]*judge.Conversation, len(places))
	for i, place := range places {
		input, err := t.forJudge(place, &conversations[i])
		if err != nil {
			return err
		}
		inputs[i] = &input
	}
	predictions, err := j.Score(ctx, inputs)
	for i, p := range predictions {
		feed(&t.corpus.conversations[places[i]], &conversations[i], p.Feedback, t.soft())
	}
	return nameConversation(err, conversations)
}

// nameConversation puts a conversation's name in place of its number in a judge's error.
func nameConversation(err error, conversations []transcript.Conversation) error {
	if fault, ok := errors.AsType[*judge.ConversationError](err); ok {
		return fmt.Errorf("%s: %w", describe(conversations[fault.Number]), fault.Err)
	}
	return err
}

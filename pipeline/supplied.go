package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/transcript"
)

// embedWith gives a conversation the vectors of Data.Embed, if that is set.
func (d Data) embedWith(ctx context.Context, c *transcript.Conversation) (err error) {
	if d.Embed == nil {
		return nil
	}
	if c.Vectors, err = d.Embed(ctx, textsOf(*c)); err == nil && len(c.Vectors) != len(c.Turns) {
		err = fmt.Errorf("it gave %d vectors for %d turns", len(c.Vectors), len(c.Turns))
	}
	if err != nil {
		return fmt.Errorf("%s: Data.Embed: %w", describe(*c), err)
	}
	return nil
}

// checkFeedback holds Data.Feedback to the models that take it.
func (d Data) checkFeedback(s Settings) error {
	if (d.Feedback != nil) != (s.Feedback == FeedbackGiven) {
		return errors.New("Data.Feedback and Settings.Feedback given go together, in training and in analysis")
	}
	return nil
}

// givenFeedback returns Data.Feedback's probabilities, with 0 for teachers' turns.
func (d Data) givenFeedback(c transcript.Conversation) ([]float64, error) {
	probabilities, err := d.Feedback(c)
	if err == nil && len(probabilities) != len(c.Turns) {
		err = fmt.Errorf("it gave %d probabilities for %d turns", len(probabilities), len(c.Turns))
	}
	probabilities = slices.Clone(probabilities)
	for t := 0; err == nil && t < len(probabilities); t++ {
		if c.RoleAt(t) == transcript.Teacher {
			probabilities[t] = 0
		} else if p := probabilities[t]; !(p >= 0 && p <= 1) {
			err = fmt.Errorf("it gave turn %d the probability %v", t+1, p)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: Data.Feedback: %w", describe(c), err)
	}
	return probabilities, nil
}

// takeFeedback stands in for embedding and classifying.
func (t *trainer) takeFeedback(ctx context.Context) (s engine.Structure, err error) {
	if t.Checkpoint != "" {
		return s, errors.New("TrainOptions.Checkpoint cannot tell whether Data.Feedback has changed; leave it out")
	}
	s, t.model.Chosen.Encoder = t.structure(), ""
	if t.corpus, err = newCorpus(t.share(), s, t.Memory, spaceFactor(t.device)); err != nil {
		return s, err
	}
	return s, t.reader.eachOutlined(ctx, t.share(), func(i int, c transcript.Conversation) error {
		probabilities, err := t.data.givenFeedback(c)
		t.corpus.conversations[i] = forEngine(c, t.codebook, nil, t.Feedback)
		t.corpus.conversations[i].Soft = softFeedback(&c, probabilities)
		return err
	})
}

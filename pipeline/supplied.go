package pipeline

import (
	"context"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/setting"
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
		return setting.Errorf("Data.Feedback and %v given go together, in training and in analysis", setting.Feedback)
	}
	return nil
}

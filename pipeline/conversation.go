package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/evidence"
	"github.com/mechtrace/mechtrace/transcript"
)

// describe names a conversation for an error.
func describe(c transcript.Conversation) string {
	if c.File == "" {
		return fmt.Sprintf("conversation %q", c.Name)
	}
	return fmt.Sprintf("%s: conversation %q", c.File, c.Name)
}

// checkConversation holds a conversation that a program built to what a reader would have given.
func checkConversation(c transcript.Conversation) error {
	if len(c.Turns) == 0 {
		return fmt.Errorf("%s has no turns", describe(c))
	}
	if c.Vectors != nil && len(c.Vectors) != len(c.Turns) {
		return fmt.Errorf("%s has %d turns but %d vectors", describe(c), len(c.Turns), len(c.Vectors))
	}
	for t, turn := range c.Turns {
		if turn.Speaker < 0 || turn.Speaker >= len(c.Speakers) {
			return fmt.Errorf("%s, turn %d: speaker %d is not among its %d speakers", describe(c), t+1, turn.Speaker, len(c.Speakers))
		}
	}
	return nil
}

// checkLabels makes sure that the labels suit the codebook, and the feedback.
func checkLabels(c transcript.Conversation, classes int, feedback string) error {
	for t, turn := range c.Turns {
		if turn.Label >= classes {
			return fmt.Errorf("%s, turn %d: class %d is not in the model's codebook, which has classes 0 to %d", describe(c), t+1, turn.Label, classes-1)
		}
		if turn.Label < 0 && feedback == FeedbackHuman {
			return fmt.Errorf("%s, turn %d has no label, and human feedback needs one on every turn; label it, or train with Settings.Feedback classifier", describe(c), t+1)
		}
	}
	return nil
}

func textsOf(c transcript.Conversation) []string {
	texts := make([]string, len(c.Turns))
	for t, turn := range c.Turns {
		texts[t] = turn.Text
	}
	return texts
}

// textDigest recognises a conversation again, whatever its name, speakers and labels, without keeping its text.
func textDigest(c transcript.Conversation) string {
	digest := sha256.New()
	for _, turn := range c.Turns {
		io.WriteString(digest, turn.Text)
		io.WriteString(digest, "\x00")
	}
	return hex.EncodeToString(digest.Sum(nil)[:8])
}

func forEngine(c transcript.Conversation, vectors []float32, feedback string) engine.Conversation {
	e := engine.Conversation{
		Members: len(c.Speakers), Vectors: vectors, Speakers: make([]int32, len(c.Turns)), Labels: make([]int8, len(c.Turns)),
	}
	for t, turn := range c.Turns {
		e.Speakers[t], e.Labels[t] = int32(turn.Speaker), int8(max(turn.Label, transcript.Unlabelled))
	}
	if feedback == FeedbackHuman {
		e.Feedback = e.Labels
	}
	return e
}

func forEvidence(c transcript.Conversation, vectors []float32) evidence.Conversation {
	e := evidence.Conversation{
		Texts: textsOf(c), Vectors: vectors, Speakers: make([]int, len(c.Turns)), Labels: make([]int, len(c.Turns)),
	}
	for t, turn := range c.Turns {
		e.Speakers[t], e.Labels[t] = turn.Speaker, turn.Label
	}
	return e
}

func convert[To, From int | int8 | byte](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

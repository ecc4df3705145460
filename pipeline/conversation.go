package pipeline

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/setting"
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
	if len(c.Members) != len(c.Speakers) {
		return fmt.Errorf("%s has %d speakers but %d members", describe(c), len(c.Speakers), len(c.Members))
	}
	for _, m := range c.Members {
		if !m.Role.OfSpeaker() {
			return fmt.Errorf("%s has a member whose role is %q; choose student, teacher or other", describe(c), m.Role)
		}
	}
	for t, turn := range c.Turns {
		if turn.Speaker < 0 || turn.Speaker >= len(c.Speakers) {
			return fmt.Errorf("%s, turn %d: speaker %d is not among its %d speakers", describe(c), t+1, turn.Speaker, len(c.Speakers))
		}
	}
	return nil
}

// checkLabels makes sure that the labels suit the codebook, and the feedback.
func checkLabels(c transcript.Conversation, book *transcript.Codebook, feedback string) error {
	classes := len(book.Classes())
	for t, label := range roleBlindLabels(c, book) {
		if label >= classes {
			return fmt.Errorf("%s, turn %d: class %d is not in the model's codebook, which has classes 0 to %d", describe(c), t+1, label, classes-1)
		}
		if label < 0 && feedback == FeedbackHuman {
			return setting.Errorf("%s, turn %d has no label, and human feedback needs one on every turn; label it, or train with %v classifier",
				describe(c), t+1, setting.Feedback)
		}
	}
	return nil
}

// roleBlindLabels are for the models that ignore roles. A teacher's turn that dimensions leave outside has no evidence.
func roleBlindLabels(c transcript.Conversation, book *transcript.Codebook) []int {
	labels := make([]int, len(c.Turns))
	coded := !book.Plain && slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Annotations != nil })
	for t, turn := range c.Turns {
		if labels[t] = max(turn.Label(), transcript.Unlabelled); coded && c.RoleAt(t) != transcript.Student {
			labels[t] = max(turn.Label(), 0)
		}
	}
	return labels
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
	digest := coders.DigestText(&c)
	return hex.EncodeToString(digest[:8])
}

func forEngine(c transcript.Conversation, book *transcript.Codebook) engine.Conversation {
	e := engine.Conversation{Members: len(c.Speakers), Speakers: make([]int32, len(c.Turns)), Labels: convert[int8](roleBlindLabels(c, book))}
	for t, turn := range c.Turns {
		e.Speakers[t] = int32(turn.Speaker)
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

package project

import (
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript"
)

func TestADeletedConversationIsForgotten(t *testing.T) {
	a := open(t, Config{})
	m := a.active.Load()
	if a.stored(a.upload(pumpLesson).ID); m.digest(1) == nil || m.recall(1) == nil {
		t.Fatal("its result was never remembered")
	}
	if a.ok(a.DeleteConversation(1)); m.digest(1) != nil || m.recall(1) != nil {
		t.Error("its text is still in memory")
	}
	a.refused(a.DeleteConversation(1), NotFound, "conversation 1")
}

func TestNoOtherCodebookOpensOverLabels(t *testing.T) {
	a := open(t, Config{})
	a.upload(pumpLesson)
	c := a.config
	c.Codebook = must(transcript.ParseCodebook([]byte(`{"classes": [{"name": "Tells"}, {"name": "Asks"}]}`)))
	if _, err := Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), "another codebook") {
		t.Errorf("changing the codebook under the labels: %v", err)
	}
}

package pipeline

import (
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/example"
)

func TestTheListOfMadeUpConversationsIsCurrent(t *testing.T) {
	var digests []string
	for _, c := range must(readMadeUp(slices.Concat(example.Files(), example.Lessons())))(t).Conversations {
		digests = append(digests, textDigest(c))
	}
	if !slices.Equal(digests, madeUpList()) {
		t.Errorf("madeup.txt should hold:\n%s", strings.Join(digests, "\n"))
	}
}

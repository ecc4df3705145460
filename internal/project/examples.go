package project

import (
	"context"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// examples returns the built-in conversations, with their labels only if the codebook is theirs.
// The caller must not change them.
func (c scheme) examples() []transcript.Conversation {
	return readExamples[[2]bool{c.KeepRows, sameClasses(c.Codebook, transcript.Russ())}]()
}

var readExamples = func() map[[2]bool]func() []transcript.Conversation {
	readers := map[[2]bool]func() []transcript.Conversation{}
	for _, key := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
		readers[key] = sync.OnceValue(func() (conversations []transcript.Conversation) {
			options := transcript.Options{KeepRows: key[0]}
			if key[1] {
				options.Codebook = transcript.Russ()
			}
			for _, file := range example.Files() {
				read, err := transcript.Parse(context.Background(), file.Name, file.Data, options)
				if err != nil {
					panic(err)
				}
				conversations = append(conversations, read.Conversations...)
			}
			return conversations
		})
	}
	return readers
}()

// exampleFile also marks those of an earlier release, whose words may have changed since.
const exampleFile = "The built-in example"

// exampleFingerprints recognises the built-in conversations, however they reached the workspace.
var exampleFingerprints = sync.OnceValue(func() map[string]bool {
	fingerprints := map[string]bool{}
	for _, keepRows := range []bool{false, true} {
		for _, c := range (scheme{Codebook: transcript.Russ(), KeepRows: keepRows}).examples() {
			fingerprints[workspace.Fingerprint(c)] = true
		}
	}
	return fingerprints
})

func isExample(e workspace.Entry) bool {
	return e.Reading.File == exampleFile || exampleFingerprints()[e.Fingerprint]
}

// studied leaves out the made-up examples, unless there is nothing else.
func studied(entries []workspace.Entry) []workspace.Entry {
	if own := slices.DeleteFunc(slices.Clone(entries), isExample); len(own) > 0 {
		return own
	}
	return entries
}

func idsOf(entries []workspace.Entry) []int64 {
	ids := []int64{}
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	return ids
}

func (p *Project) studiedIDs() ([]int64, error) {
	entries, err := p.store.List()
	return idsOf(studied(entries)), err
}

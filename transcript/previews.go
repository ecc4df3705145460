package transcript

import (
	"context"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/source"
)

// A fingerprint is a conversation's ID, or else its name and length, which
// outlast corrections and pseudonyms.
type fingerprint struct {
	id    string
	name  string
	turns int
}

func fingerprints(c Conversation) []fingerprint {
	c.Vectors = nil // which a preview lacks
	return []fingerprint{{id: c.ID()}, {name: strings.Clone(c.Name), turns: len(c.Turns)}}
}

// repeatingPreviews finds the saved previews whose conversations are all in other files too. One that stands for its
// source, having been labelled or corrected, is a transcript like any other. It reads every file, but only if there is a preview.
func repeatingPreviews(ctx context.Context, sources []source.File, names map[string]string, opt Options, found *concern.Findings) (map[string]bool, error) {
	if len(sources) < 2 {
		return nil, nil
	}
	var previews, others []source.File
	for _, s := range sources {
		if source.IsPreview(s) {
			previews = append(previews, s)
		} else if s.Size > 0 {
			others = append(others, s)
		}
	}
	if previews == nil || others == nil {
		return nil, nil
	}
	opt.Anonymize, opt.Key, opt.Codebook = false, nil, nil
	seen, repeating := map[fingerprint]bool{}, map[string]bool{}
	err := readInOrder(ctx, others, names, &opt, func(_ source.File, b built, _ error) error { // errors are reported later
		for _, c := range b.Conversations {
			for _, f := range fingerprints(c) {
				seen[f] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return repeating, readInOrder(ctx, previews, names, new(Options), func(s source.File, b built, _ error) error {
		all := b.Conversations
		switch fresh := slices.DeleteFunc(slices.Clone(all), func(c Conversation) bool {
			return slices.ContainsFunc(fingerprints(c), func(f fingerprint) bool { return seen[f] })
		}); {
		case len(fresh) == len(all):
		case len(fresh) == 0:
			repeating[s.Path] = true
			found.Add(concern.SavedPreview, 1, concern.At(s.Path))
		default:
			found.Add(concern.PartPreview, 1, concern.At(s.Path))
		}
		return nil
	})
}

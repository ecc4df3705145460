package transcript

import (
	"context"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// isPreview recognises the header of analyze --preview in any delimiter, and in the UTF-16 that PowerShell saves.
func isPreview(s source) bool {
	if s.size == 0 { // a pipe can be read only once
		return false
	}
	f, err := os.Open(s.path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	line, _, _ := strings.Cut(string(head), "\n")
	rest, found := strings.CutPrefix(table.Key(strings.ToValidUTF8(line, "")), "conversationturnspeakerstarttextlabel")
	return found && !strings.Contains(rest, "pevidence")
}

// A fingerprint is a conversation's words, however they are cut into turns, or else its name and length, which
// outlast corrections and pseudonyms.
type fingerprint struct {
	words uint64
	name  string
	turns int
}

func fingerprints(c *Conversation) []fingerprint {
	hash := fnv.New64a()
	for _, turn := range c.Turns {
		for word := range strings.FieldsSeq(turn.Text) {
			io.WriteString(hash, word)
		}
	}
	return []fingerprint{{words: hash.Sum64()}, {name: strings.Clone(c.Name), turns: len(c.Turns)}}
}

// repeatingPreviews finds the saved previews whose conversations are all in other files too. One that stands for its
// source, having been labelled or corrected, is a transcript like any other. It reads every file, but only if there is a preview.
func repeatingPreviews(ctx context.Context, sources []source, names map[string]string, opt Options, found *findings) (map[string]bool, error) {
	if len(sources) < 2 {
		return nil, nil
	}
	var previews, others []source
	for _, s := range sources {
		if isPreview(s) {
			previews = append(previews, s)
		} else if s.size > 0 {
			others = append(others, s)
		}
	}
	if previews == nil || others == nil {
		return nil, nil
	}
	opt.Anonymize, opt.Key, opt.Codebook = false, nil, nil
	seen, repeating := map[fingerprint]bool{}, map[string]bool{}
	err := readInOrder(ctx, others, names, &opt, func(_ source, b *builder, _ error) error { // errors are reported later
		for i := range b.file.Conversations {
			for _, f := range fingerprints(&b.file.Conversations[i]) {
				seen[f] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return repeating, readInOrder(ctx, previews, names, new(Options), func(s source, b *builder, _ error) error {
		all := b.file.Conversations
		switch fresh := slices.DeleteFunc(slices.Clone(all), func(c Conversation) bool {
			return slices.ContainsFunc(fingerprints(&c), func(f fingerprint) bool { return seen[f] })
		}); {
		case len(fresh) == len(all):
		case len(fresh) == 0:
			repeating[s.path] = true
			found.add(savedPreview, 1, at(s.path))
		default:
			found.add(partPreview, 1, at(s.path))
		}
		return nil
	})
}

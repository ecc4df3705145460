// Package coders joins the copies of a conversation that several coders have labelled, each in a file of their own.
package coders

import (
	"cmp"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript"
)

// Join returns each turn's annotations from all the copies. A nameless coder is known by their file, and is
// transcript.Settled if that file, or a folder that tells it from the others, has such a name.
func Join(copies []transcript.Conversation) [][]transcript.Annotation {
	joined := make([][]transcript.Annotation, len(copies[0].Turns))
	spelt := map[string]string{}
	for i, c := range copies {
		coder := coderOf(copies, i)
		for t, turn := range c.Turns {
			for _, a := range turn.Annotations {
				if a.Coder != "" { // Ann and ann are one coder, though two files may differ only so.
					key := strings.ToLower(a.Coder)
					spelt[key] = cmp.Or(spelt[key], a.Coder)
				}
				a.Coder = cmp.Or(spelt[strings.ToLower(a.Coder)], coder)
				if !slices.ContainsFunc(joined[t], func(b transcript.Annotation) bool { return a.Coder == b.Coder && a.Dimension == b.Dimension }) {
					joined[t] = append(joined[t], a)
				}
			}
		}
	}
	return joined
}

func coderOf(copies []transcript.Conversation, i int) string {
	words := func(c transcript.Conversation) []string {
		return strings.FieldsFunc(filepath.ToSlash(c.File), func(r rune) bool { return strings.ContainsRune("/._- ()", r) })
	}
	for _, word := range words(copies[i]) {
		lacks := func(other transcript.Conversation) bool { return !slices.Contains(words(other), word) }
		if transcript.CoderName(word) == transcript.Settled && slices.ContainsFunc(copies, lacks) {
			return transcript.Settled
		}
	}
	return copies[i].File
}

// With returns c with other annotations, and the labels that follow from them.
func With(c transcript.Conversation, book *transcript.Codebook, annotations [][]transcript.Annotation) transcript.Conversation {
	c.Turns = slices.Clone(c.Turns)
	for t := range c.Turns {
		c.Turns[t].Annotations = annotations[t]
	}
	book.Settle(&c)
	return c
}

// A Copy is what Groups needs to know of a conversation. Text and Coding may be digests.
type Copy struct{ Text, File, Coding string }

// Groups returns the sets of conversations that have one text, in different files, and are not all labelled alike.
func Groups(all []Copy) (groups [][]int) {
	byText := map[string][]int{}
	for i, c := range all {
		if !slices.ContainsFunc(byText[c.Text], func(j int) bool { return all[j].File == c.File }) {
			byText[c.Text] = append(byText[c.Text], i)
		}
	}
	for i, c := range all {
		if group := byText[c.Text]; group[0] == i && slices.ContainsFunc(group, func(j int) bool { return all[j].Coding != c.Coding }) {
			groups = append(groups, group)
		}
	}
	return groups
}

// JoinAll replaces each of the Groups among conversations by its first, with the labels of all.
func JoinAll(book *transcript.Codebook, conversations []transcript.Conversation) []transcript.Conversation {
	all := make([]Copy, len(conversations))
	for i, c := range conversations {
		var text, coding []byte
		for _, turn := range c.Turns {
			text, coding = append(append(text, turn.Text...), 0), AppendCoding(coding, turn)
		}
		if all[i] = (Copy{string(text), c.File, string(coding)}); c.Vectors != nil {
			return conversations // whose texts may be placeholders
		}
	}
	conversations = slices.Clone(conversations)
	for _, group := range Groups(all) {
		var copies []transcript.Conversation
		for _, i := range group {
			copies, conversations[i].Turns = append(copies, conversations[i]), nil
		}
		conversations[group[0]] = With(copies[0], book, Join(copies))
	}
	return slices.DeleteFunc(conversations, func(c transcript.Conversation) bool { return c.Turns == nil })
}

// AppendCoding appends bytes that differ whenever two turns' annotations do.
func AppendCoding(record []byte, turn transcript.Turn) []byte {
	for _, a := range turn.Annotations {
		record = binary.AppendUvarint(append(append(record, a.Coder...), 0, byte(a.Dimension)), a.Codes)
	}
	return append(record, '\n')
}

package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/transcript"
)

// align returns b's copy of each of a's conversations. Copies are matched by name, or, where the
// raters named their files differently, by their words.
func align(a, b Rater) ([]*transcript.Conversation, error) {
	if len(a.Conversations) != len(b.Conversations) {
		return nil, fmt.Errorf("%s holds %s and %s holds %d%s; give two copies of the same transcripts",
			a.Name, counted(len(a.Conversations), "conversation"), b.Name, len(b.Conversations), cmp.Or(lacks(b, a), lacks(a, b)))
	}
	matches, taken := make([]*transcript.Conversation, len(a.Conversations)), make([]bool, len(b.Conversations))
	// The last key pairs what is left in order, so that the error can point at a turn.
	keys := []func(transcript.Conversation) string{
		func(c transcript.Conversation) string { return c.Name },
		allWords,
		func(transcript.Conversation) string { return "" },
	}
	for _, key := range keys {
		free := map[string][]int{}
		for j, c := range b.Conversations {
			if !taken[j] {
				k := key(c)
				free[k] = append(free[k], j)
			}
		}
		for i, c := range a.Conversations {
			if matches[i] != nil {
				continue
			}
			if k := key(c); len(free[k]) > 0 {
				j := free[k][0]
				matches[i], taken[j], free[k] = &b.Conversations[j], true, free[k][1:]
			}
		}
	}
	for i, c := range a.Conversations {
		if difference := differ(c, *matches[i], cmp.Or(c.File, a.Name), cmp.Or(matches[i].File, b.Name)); difference != "" {
			return nil, fmt.Errorf("the raters' copies are not the same turns: in conversation %q, %s; check the turns as they were read, and make the rows match", c.Name, difference)
		}
	}
	return matches, nil
}

// lacks names a conversation that only other has, if r is the one with fewer.
func lacks(r, other Rater) string {
	names := map[string]bool{}
	for _, c := range r.Conversations {
		names[c.Name] = true
	}
	missing := slices.IndexFunc(other.Conversations, func(c transcript.Conversation) bool { return !names[c.Name] })
	if missing < 0 || len(r.Conversations) > len(other.Conversations) {
		return ""
	}
	return fmt.Sprintf(" (%s has none named %q)", r.Name, other.Conversations[missing].Name)
}

// differ describes the first difference between two copies, if there is one.
func differ(a, b transcript.Conversation, fileA, fileB string) string {
	for t := range min(len(a.Turns), len(b.Turns)) {
		one, other := a.Turns[t], b.Turns[t]
		// Speakers are numbered as they first speak, so one copy may have been anonymised.
		if one.Speaker != other.Speaker || words(one.Text) != words(other.Text) {
			textA, textB := excerpts(one.Text, other.Text)
			return fmt.Sprintf("turn %d is %q in %s but %q in %s", t+1,
				a.Speakers[one.Speaker]+": "+textA, fileA, b.Speakers[other.Speaker]+": "+textB, fileB)
		}
	}
	if len(a.Turns) != len(b.Turns) {
		return fmt.Sprintf("%s has %s but %s has %d", fileA, counted(len(a.Turns), "turn"), fileB, len(b.Turns))
	}
	return ""
}

// words keeps a text's letters and digits, in lower case. A spreadsheet's autocorrection of
// capitals and quotation marks does not make another turn.
func words(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func allWords(c transcript.Conversation) string {
	var all strings.Builder
	for _, turn := range c.Turns {
		all.WriteString(words(turn.Text) + "\n")
	}
	return all.String()
}

// excerpts shortens two texts to the part around their first difference.
func excerpts(a, b string) (string, string) {
	const context = 25
	one, other, same := []rune(a), []rune(b), 0
	for same < min(len(one), len(other)) && one[same] == other[same] {
		same++
	}
	cut := func(text []rune) string {
		from, to := max(0, same-context), min(len(text), same+context)
		excerpt := string(text[from:to])
		if from > 0 {
			excerpt = "..." + excerpt
		}
		if to < len(text) {
			excerpt += "..."
		}
		return excerpt
	}
	return cut(one), cut(other)
}

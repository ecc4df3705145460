package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// align returns every conversation once, as each rater's copy of it or nil. Copies are matched by name, or,
// where the raters named their files differently, by their words.
func align(raters []Rater) (lessons [][]*transcript.Conversation, err error) {
	for rater, r := range raters {
		matches := match(lessons, r.Conversations)
		if len(raters) == 2 && len(lessons) == 1 && len(matches) == 1 {
			matches[0] = 0 // nothing else could be meant
		}
		for i := range r.Conversations {
			c, lesson := &r.Conversations[i], matches[i]
			if lesson < 0 {
				lesson, lessons = len(lessons), append(lessons, make([]*transcript.Conversation, len(raters)))
			}
			lessons[lesson][rater] = c
			first := firstCopy(lessons[lesson])
			owner := raters[slices.Index(lessons[lesson], first)]
			if difference := differ(*first, *c, cmp.Or(first.File, owner.Name), cmp.Or(c.File, r.Name)); difference != "" {
				return nil, setting.Errorf("the raters' copies are not the same turns: in conversation %q, %s; %v, and make the rows match",
					first.Name, difference, setting.CheckTurns)
			}
		}
	}
	return lessons, nil
}

func firstCopy(copies []*transcript.Conversation) *transcript.Conversation { return cmp.Or(copies...) }

// match returns the lesson of which each conversation is a copy, or -1.
func match(lessons [][]*transcript.Conversation, conversations []transcript.Conversation) []int {
	matches, taken := slices.Repeat([]int{-1}, len(conversations)), make([]bool, len(lessons))
	matchBy := func(key func(transcript.Conversation) string) {
		free := map[string][]int{}
		for lesson, copies := range lessons {
			if !taken[lesson] {
				k := key(*firstCopy(copies))
				free[k] = append(free[k], lesson)
			}
		}
		for i := 0; i < len(conversations) && len(free) > 0; i++ {
			if matches[i] >= 0 {
				continue
			}
			if k := key(conversations[i]); len(free[k]) > 0 {
				matches[i], taken[free[k][0]], free[k] = free[k][0], true, free[k][1:]
			}
		}
	}
	matchBy(func(c transcript.Conversation) string { return c.Name + "\n" + allWords(c.Turns) })
	matchBy(func(c transcript.Conversation) string { return allWords(c.Turns) })
	matchBy(func(c transcript.Conversation) string { return c.Name })
	// An edited copy is paired too, so that the error can point at a turn.
	const enough = 10
	matchBy(func(c transcript.Conversation) string { return allWords(c.Turns[:min(enough, len(c.Turns))]) })
	matchBy(func(c transcript.Conversation) string { return allWords(c.Turns[max(0, len(c.Turns)-enough):]) })
	return matches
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

func allWords(turns []transcript.Turn) string {
	var all strings.Builder
	for _, turn := range turns {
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

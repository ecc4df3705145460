package hide

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// waysToWrite returns the words by which a name may appear: its own, their pieces (the Rosalind of RosalindQuimby),
// and any two of them run together, or all.
func waysToWrite(name string) (ways []string) {
	const mostJoined, shortestJoined = 6, 5
	var words []string
	for start, end := wording.NextWord(name, 0); start < end; start, end = wording.NextWord(name, end) {
		word := name[start:end]
		ways = append(ways, word, spelledOut.Replace(strings.ToLower(word)))
		if characters := []rune(word); len(characters) == 3 && unicode.In(characters[0], unicode.Han, unicode.Hangul) {
			ways = append(ways, string(characters[1:])) // the given name
		}
		if wording.NamesNobody(wording.WordKey(word)) {
			continue
		}
		words = append(words, word)
		for rest := word; firstHump(word) != word && rest != ""; rest = rest[len(firstHump(rest)):] {
			if hump := firstHump(rest); len(hump) > 2 && hump != "Mac" {
				ways = append(ways, hump)
			}
		}
	}
	if len(words) < 2 || len(words) > mostJoined {
		return ways
	}
	join := func(parts ...string) {
		if joined := strings.Join(parts, ""); len(joined) >= shortestJoined {
			ways = append(ways, joined)
		}
	}
	join(words...)
	for i, first := range words {
		for j, second := range words {
			// An initial and a name make too many words: S. Hall, T. Art.
			if i != j && (len(first) > 1 && len(second) > 1 || len(first+second) > 6 || j == i+1 && strings.Contains("OD", first)) {
				join(first, second)
			}
		}
	}
	return ways
}

// firstHump returns a word up to where its capitals show another to begin: "Ms" of "MsQuimby", "R" of "RQuimby".
func firstHump(word string) string {
	var previous rune
	for i, r := range word {
		if unicode.IsUpper(r) {
			if next, _ := utf8.DecodeRuneInString(word[i+utf8.RuneLen(r):]); unicode.IsLower(previous) || unicode.IsUpper(previous) && unicode.IsLower(next) {
				return word[:i]
			}
		}
		if !unicode.IsMark(r) {
			previous = r
		}
	}
	return word
}

// joinedName narrows a word that is nobody's name to the first part of it that may be one. In a title, where words are
// run together in any case, that is any long name within it.
func (a *Names) joinedName(text string, start, end int, loose bool) (int, int) {
	const shortestWithin, longestWord = 5, 64
	if end-start > 16*longestWord {
		return start, end
	}
	word := firstHump(text[start:end])
	if !loose || len(word) > longestWord || a.ownersOf(wording.WordKey(word), true) != nil {
		return start, start + len(word)
	}
	for from := range word {
		for to := len(word); to-from >= shortestWithin; to-- {
			if key := wording.WordKey(word[from:to]); (to == len(word) || utf8.RuneStart(word[to])) && a.owners[key] != nil && !everydayWords[key] {
				return start + from, start + to
			}
		}
	}
	return start, start + len(word)
}

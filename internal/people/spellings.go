package people

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/words"
)

var spelledOut = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ø", "oe", "å", "aa")

func identifies(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return !NamesNobody(words.Plain(word)) && (size < len(word) || words.IsUnspaced(first))
}

// nameWords returns the words of a speaker's label that identify someone.
func nameWords(name string) (all []string) {
	eachWord(name, func(m Mention) {
		if identifies(m.word()) && !code.MatchString(name) {
			all = append(all, m.word())
		}
	})
	return all
}

// waysToWrite returns the words by which a name may appear: its own, their pieces (the Rosalind of RosalindQuimby),
// and any two of them run together, or all.
func waysToWrite(name string) (ways []string) {
	const mostJoined, shortestJoined = 6, 5
	if code.MatchString(name) {
		return nil
	}
	var parts []string
	eachWord(name, func(m Mention) {
		word := m.word()
		if NamesNobody(words.Plain(word)) {
			return
		}
		if parts = append(parts, word); !identifies(word) {
			return
		}
		ways = append(ways, word, spelledOut.Replace(strings.ToLower(word)))
		if characters := []rune(word); len(characters) == 3 && unicode.In(characters[0], unicode.Han, unicode.Hangul) {
			ways = append(ways, string(characters[1:])) // the given name
		}
		for rest := word; firstHump(word) != word && rest != ""; rest = rest[len(firstHump(rest)):] {
			if hump := firstHump(rest); len(hump) > 2 && hump != "Mac" && identifies(hump) {
				ways = append(ways, hump)
			}
		}
	})
	if len(parts) < 2 || len(parts) > mostJoined {
		return ways
	}
	join := func(parts ...string) {
		if joined := strings.Join(parts, ""); len(joined) >= shortestJoined {
			ways = append(ways, joined)
		}
	}
	join(parts...)
	for i, first := range parts {
		for j, second := range parts {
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

// spaced writes a title as words: "talkWith_Ann2" is "talk With Ann".
func spaced(title string) string {
	var parts []string
	eachWord(title, func(m Mention) {
		for rest := m.word(); rest != ""; {
			hump := firstHump(rest[:min(len(rest), reach)])
			if (hump == "Mc" || hump == "Mac" || hump == "De") && len(rest) <= reach {
				hump += firstHump(rest[len(hump):])
			}
			parts, rest = append(parts, hump), rest[len(hump):]
		}
	})
	return strings.Join(parts, " ")
}

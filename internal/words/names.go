package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// LongestUnspaced is the most characters in a name from a script without spaces.
const LongestUnspaced = 16

// plainLetters are what people type for the letters that are not a plain one with an accent.
var plainLetters = strings.NewReplacer("ı", "i", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "þ", "th", "æ", "ae", "œ", "oe")

// Set makes a set of the words in a list.
func Set(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Caseless is the form in which names are compared.
func Caseless(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	return cases.Fold().String(norm.NFKC.String(name))
}

// Plain is the form in which words are compared: without case or accents.
func Plain(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	return plainLetters.Replace(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFD.String(Caseless(word))))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// IsUnspaced reports a script in which a name is not set off by spaces.
func IsUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// NextLetters finds the next run of letters, all from spaced scripts or all not.
func NextLetters(text string, from int) (start, end int) {
	start = strings.IndexFunc(text[from:], unicode.IsLetter)
	if start < 0 {
		return len(text), len(text)
	}
	start += from
	first, _ := utf8.DecodeRuneInString(text[start:])
	if IsUnspaced(first) { // such a run is searched from each character, so it must be short
		text = text[:min(len(text), start+utf8.UTFMax*LongestUnspaced)]
	}
	end = strings.IndexFunc(text[start:], func(r rune) bool {
		return !isMark(r) && (!unicode.IsLetter(r) || IsUnspaced(r) != IsUnspaced(first))
	})
	if end < 0 {
		return start, len(text)
	}
	return start, start + end
}

// OneEditApart reports whether at most one insertion, change or swap turns one word into the other.
func OneEditApart(short, long []rune) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(long)-len(short) > 1 {
		return false
	}
	for len(short) > 0 && short[0] == long[0] {
		short, long = short[1:], long[1:]
	}
	for len(short) > 0 && short[len(short)-1] == long[len(long)-1] {
		short, long = short[:len(short)-1], long[:len(long)-1]
	}
	return len(long) <= 1 || len(short) == 2 && len(long) == 2 && short[0] == long[1] && short[1] == long[0]
}

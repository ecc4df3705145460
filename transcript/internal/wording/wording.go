// Package wording cleans text and names, and finds the words in them.
package wording

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The names that stand in for people.
const (
	UnknownSpeaker = "Unknown"
	OnlySpeaker    = "Speaker"
	// SharedName stands for a word that is part of several people's names, or may be a name.
	SharedName = "[name]"
)

// LongestUnspaced is the most characters in a name from a script without spaces.
const LongestUnspaced = 16

// Aside matches a remark in brackets.
var Aside = regexp.MustCompile(`\(.*\)|\[.*\]`)

var missingValues = Set("na n/a #n/a nan <na> null")

// IsMissing reports what R, pandas and Excel write for an empty cell, in lower case.
func IsMissing(cell string) bool { return missingValues[cell] }

// commonWords are those in speakers' names that identify nobody.
var commonWords = Set(`speaker speakers student students teacher teachers tutor instructor professor researcher interviewer
		interviewee participant facilitator moderator observer member partner guest host child children boy girl man woman male
		female class group team all both everyone someone other others several multiple unknown unidentified voice user assistant
		mr mrs ms miss mx dr prof sir jr sr ss sn ta the and of he him his she her hers they them iphone ipad phone laptop`)

// plainLetters are what people type for the letters that are not a plain one with an accent.
var plainLetters = strings.NewReplacer("ı", "i", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "þ", "th", "æ", "ae", "œ", "oe")

// Set makes a set of the words in a list.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// NamesNobody reports a word such as "speaker2" or "teacher", in lower case.
func NamesNobody(word string) bool { return commonWords[strings.TrimRightFunc(word, unicode.IsDigit)] }

func WithoutAccents(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFD.String(s))
}

// WordKey is the form in which words are compared: without case or accents.
func WordKey(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	return plainLetters.Replace(WithoutAccents(NameKey(word)))
}

// IsUnspaced reports a script in which a name is not set off by spaces.
func IsUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// NextWord finds the next run of letters, all from spaced scripts or all not.
func NextWord(text string, from int) (start, end int) {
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
		return !unicode.IsMark(r) && (!unicode.IsLetter(r) || IsUnspaced(r) != IsUnspaced(first))
	})
	if end < 0 {
		return start, len(text)
	}
	return start, start + end
}

// RecogniserName is a label that a speech recogniser hands out afresh in each recording.
var RecogniserName = regexp.MustCompile(`^(speaker|spk|member)[ _-]?(\d+|[a-z])?$`)

func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// OneEditApart reports whether one insertion, change or swap turns one word into the other.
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

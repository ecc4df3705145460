// Package words splits text into the units that a reader would call words.
package words

import (
	"unicode"
	"unicode/utf8"
)

// A Span is a word's place in its text, in bytes.
type Span struct{ Start, End int }

// Append adds the words of text to dst, at most limit of them unless limit is
// negative, and reports whether more remained. A word is a run of letters and
// digits, with any apostrophes inside it. Every other visible character, and
// every character of a script that is written without spaces, stands alone.
func Append(dst []Span, text string, limit int) (spans []Span, more bool) {
	for i, found := 0, 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		start := i
		i += size
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) {
			continue
		}
		if found == limit {
			return dst, true
		}
		for inWord := joins(r); i < len(text); i += size {
			r, size = utf8.DecodeRuneInString(text[i:])
			if isMark(r) || inWord && joins(r) {
				continue
			}
			if next, _ := utf8.DecodeRuneInString(text[i+size:]); !inWord || !isApostrophe(r) || !joins(next) {
				break
			}
		}
		dst = append(dst, Span{start, i})
		found++
	}
	return dst, false
}

func joins(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai)
}

func isMark(r rune) bool       { return r >= utf8.RuneSelf && unicode.IsMark(r) }
func isApostrophe(r rune) bool { return r == '\'' || r == '’' }

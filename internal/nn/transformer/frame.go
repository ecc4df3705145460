package transformer

import (
	"strings"
	"unicode"
)

// A Frame is what a tokenizer does around its own way of splitting plain text.
type Frame struct {
	Start, End int32
	Reserved   []Reserved
}

// A Reserved token is recognised wherever it stands in a text, before that is normalised.
// Fingerprints hold its fields, as %v prints them.
type Reserved struct {
	ID      int32
	Content string
	// TakesSpace makes the white space before it a part of it.
	TakesSpace bool `json:"lstrip"`
}

// Encode returns the opening token, the text's pieces and the closing token, at most limit (at least 2) of them in all,
// and reports whether any of the text had to be left out. split appends the pieces of a stretch that starts at the
// given byte, and may stop once there are limit tokens.
func (f Frame) Encode(text string, limit int, split func(tokens []Token, plain string, at int) []Token) (tokens []Token, cut bool) {
	tokens = []Token{{ID: f.Start}}
	for from := 0; from < len(text) && len(tokens) < limit; {
		at, token := f.nextReserved(text, from)
		plain := text[from:at]
		if token.TakesSpace {
			plain = strings.TrimRightFunc(plain, unicode.IsSpace)
		}
		tokens = split(tokens, plain, from)
		if from = at + len(token.Content); from > at {
			tokens = append(tokens, Token{ID: token.ID, Start: at, End: from})
		}
	}
	if cut = len(tokens) >= limit; cut {
		tokens = tokens[:limit-1]
	}
	return append(tokens, Token{ID: f.End}), cut
}

// nextReserved finds the first reserved token, and of two the longer. With none, it returns the text's end.
func (f Frame) nextReserved(text string, from int) (at int, token Reserved) {
	at = len(text)
	for _, r := range f.Reserved {
		if i := strings.Index(text[from:], r.Content); i >= 0 && (from+i < at || from+i == at && len(r.Content) > len(token.Content)) {
			at, token = from+i, r
		}
	}
	return at, token
}

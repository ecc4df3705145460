// Package wordpiece is BERT's tokenizer. It gives the ids that Hugging Face's
// tokenizers library does, and each piece's place in the original text.
package wordpiece

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Piece is one token.
type Piece struct {
	ID int32
	// Word counts the text's words and punctuation marks from 0; it is -1 for [CLS] and [SEP].
	Word int
	// Start and End are byte offsets in the original text; both are 0 for [CLS] and [SEP].
	Start, End int
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	spec                Spec
	first, later        map[string]int32 // pieces that start a word, and that continue one
	longestPiece        int              // in bytes
	startsReserved      [256]bool
	unknown, start, end int32
}

// New builds the tokenizer that spec describes.
func New(spec Spec) (*Tokenizer, error) {
	t := &Tokenizer{spec: spec, first: make(map[string]int32, len(spec.Vocabulary)), later: map[string]int32{}}
	for id, token := range spec.Vocabulary {
		t.first[token] = int32(id)
		if rest, ok := strings.CutPrefix(token, continuation); ok {
			t.later[rest] = int32(id)
		}
		t.longestPiece = max(t.longestPiece, len(token))
	}
	opening, closing := cmp.Or(spec.Opening, startToken), cmp.Or(spec.Closing, endToken)
	for _, token := range []string{unknownToken, opening, closing} {
		if _, ok := t.first[token]; !ok {
			return nil, fmt.Errorf("the vocabulary has no %s token, so it is not BERT's", token)
		}
	}
	t.unknown, t.start, t.end = t.first[unknownToken], t.first[opening], t.first[closing]
	for _, token := range spec.Reserved {
		if token != "" {
			t.startsReserved[token[0]] = true
		}
	}
	return t, nil
}

// Spec returns what New needs to build t again. The caller must not change its slices.
func (t *Tokenizer) Spec() Spec { return t.spec }

// Encode returns [CLS], the text's pieces and [SEP], at most limit (at least 2)
// of them in all, and reports whether any of the text had to be left out.
func (t *Tokenizer) Encode(text string, limit int) (pieces []Piece, cut bool) {
	s := splitter{Tokenizer: t, pieces: make([]Piece, 1, min(limit, len(text)/3+4))}
	s.pieces[0] = Piece{ID: t.start, Word: -1}
	for i := 0; i < len(text) && len(s.pieces) < limit; {
		if token := t.reservedAt(text[i:]); token != "" {
			s.endWord()
			s.pieces = append(s.pieces, Piece{t.first[token], s.words, i, i + len(token)})
			s.words++
			i += len(token)
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		s.read(r, i, i+size)
		i += size
	}
	s.endWord()
	if cut = len(s.pieces) >= limit; cut {
		s.pieces = s.pieces[:limit-1]
	}
	return append(s.pieces, Piece{ID: t.end, Word: -1}), cut
}

func (t *Tokenizer) reservedAt(text string) (longest string) {
	if !t.startsReserved[text[0]] {
		return ""
	}
	for _, token := range t.spec.Reserved {
		if _, known := t.first[token]; known && len(token) > len(longest) && strings.HasPrefix(text, token) {
			longest = token
		}
	}
	return longest
}

// A splitter normalises characters, gathers them into words, and splits those into pieces.
type splitter struct {
	*Tokenizer
	pieces []Piece
	words  int
	word   []byte
	chars  []char
}

// A char is a normalised character: where it ends in the word, and where it came from in the text.
type char struct{ upTo, start, end int }

func (s *splitter) read(r rune, start, end int) {
	switch {
	case isDropped(r):
	case unicode.IsSpace(r):
		s.endWord()
	case r < utf8.RuneSelf:
		s.add(r, start, end)
	case s.spec.SplitChinese && isChinese(r):
		s.endWord()
		s.addNormalized(r, start, end)
		s.endWord()
	default:
		s.addNormalized(r, start, end)
	}
}

func (s *splitter) addNormalized(r rune, start, end int) {
	if !s.spec.StripAccents || !unicode.Is(unicode9, r) {
		s.add(r, start, end)
		if r == 'İ' && s.spec.Lowercase { // the one letter whose small form is two characters
			s.add('\u0307', start, end)
		}
		return
	}
	for _, part := range norm.NFD.String(string(r)) {
		if !isAccent(part) {
			s.add(part, start, end)
		} else if len(s.chars) > 0 {
			s.chars[len(s.chars)-1].end = end
		}
	}
}

func (s *splitter) add(r rune, start, end int) {
	if s.spec.Lowercase {
		r = unicode.ToLower(r)
	}
	alone := isPunctuation(r)
	if alone {
		s.endWord()
	}
	if len(s.chars) > s.spec.LongestWord { // already unknown, so only its extent matters
		s.chars[len(s.chars)-1].end = end
		return
	}
	s.word = utf8.AppendRune(s.word, r)
	s.chars = append(s.chars, char{len(s.word), start, end})
	if alone {
		s.endWord()
	}
}

func (s *splitter) endWord() {
	if len(s.chars) == 0 {
		return
	}
	before := len(s.pieces)
	if len(s.chars) > s.spec.LongestWord || !s.split() {
		s.pieces = append(s.pieces[:before], Piece{s.unknown, s.words, s.chars[0].start, s.chars[len(s.chars)-1].end})
	}
	s.words++
	s.word, s.chars = s.word[:0], s.chars[:0]
}

// split takes the longest known piece again and again, and reports whether that used up the word.
func (s *splitter) split() bool {
	known, from := s.first, 0
	for rest := s.chars; len(rest) > 0; known = s.later {
		n := len(rest)
		for ; n > 0; n-- {
			piece := s.word[from:rest[n-1].upTo]
			if len(piece) > s.longestPiece {
				continue
			}
			if id, ok := known[string(piece)]; ok {
				s.pieces = append(s.pieces, Piece{id, s.words, rest[0].start, rest[n-1].end})
				break
			}
		}
		if n == 0 {
			return false
		}
		from, rest = rest[n-1].upTo, rest[n:]
	}
	return true
}

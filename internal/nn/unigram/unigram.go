// Package unigram is the tokenizer of XLM-R and of the multilingual models that borrow its vocabulary. It gives
// the ids that Hugging Face's tokenizers library does, and each piece's place in the original text.
package unigram

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// wordMark stands before each word.
const wordMark = '▁'

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// Identity is a hash of all that decides the ids. Stored models depend on it.
	Identity string

	ids          map[string]int32
	scores       []float64 // log probabilities, by id
	unknownScore float64
	longestPiece int // in bytes
	characters   charMap
	frame        transformer.Frame
	unknown      int32
}

// Size is the number of ids.
func (t *Tokenizer) Size() int { return len(t.scores) }

// Encode is [transformer.Frame.Encode].
func (t *Tokenizer) Encode(text string, limit int) (tokens []transformer.Token, cut bool) {
	return t.frame.Encode(text, limit, func(tokens []transformer.Token, plain string, at int) []transformer.Token {
		s := splitter{Tokenizer: t, tokens: tokens, limit: limit}
		s.read(plain, at)
		return s.tokens
	})
}

// A splitter normalises characters, gathers them into words, and splits those into pieces.
type splitter struct {
	*Tokenizer
	tokens []transformer.Token
	limit  int
	word   []byte
	chars  []char
}

// A char is a normalised character: where it ends in the word, and where it came from in the text.
type char struct{ upTo, start, end int }

// read follows the tokenizers library, which looks a short cluster up whole, and otherwise each of its characters.
func (s *splitter) read(text string, at int) {
	const shortCluster = 5 // bytes
	for state := -1; text != "" && len(s.tokens) < s.limit; {
		var cluster string
		cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if normal, found := s.characters.replace(cluster); found && len(cluster) <= shortCluster {
			s.add(normal, at, at+len(cluster))
			at += len(cluster)
			continue
		}
		for cluster != "" {
			r, size := utf8.DecodeRuneInString(cluster)
			normal, _ := s.characters.replace(string(r))
			s.add(normal, at, at+size)
			cluster, at = cluster[size:], at+size
		}
	}
	s.endWord()
}

func (s *splitter) add(normal string, start, end int) {
	for _, r := range normal {
		if unicode.IsSpace(r) || r == wordMark {
			s.endWord()
		}
		if unicode.IsSpace(r) {
			continue
		}
		if len(s.word) == 0 && r != wordMark {
			s.push(wordMark, start, end)
		}
		s.push(r, start, end)
	}
}

func (s *splitter) push(r rune, start, end int) {
	s.word = utf8.AppendRune(s.word, r)
	s.chars = append(s.chars, char{len(s.word), start, end})
}

// A split is the likeliest way to divide a word's first characters, given by its last piece.
type split struct {
	score float64
	from  int // the piece's first character
	id    int32
	found bool
}

// endWord takes the likeliest split, by Viterbi's algorithm. A run of unknown characters is one token.
func (s *splitter) endWord() {
	if len(s.chars) == 0 {
		return
	}
	best := make([]split, len(s.chars)+1) // by the number of characters
	offer := func(from, to int, id int32, score float64) {
		if score += best[from].score; !best[to].found || score > best[to].score {
			best[to] = split{score, from, id, true}
		}
	}
	offset := 0
	for from, first := range s.chars {
		for to := from + 1; to <= len(s.chars) && (to == from+1 || s.chars[to-1].upTo-offset <= s.longestPiece); to++ {
			if id, known := s.ids[string(s.word[offset:s.chars[to-1].upTo])]; known {
				offer(from, to, id, s.scores[id])
			} else if to == from+1 {
				offer(from, to, s.unknown, s.unknownScore)
			}
		}
		offset = first.upTo
	}
	before := len(s.tokens)
	for to := len(s.chars); to > 0; to = best[to].from {
		token := transformer.Token{ID: best[to].id, Start: s.chars[best[to].from].start, End: s.chars[to-1].end}
		if last := &s.tokens[len(s.tokens)-1]; len(s.tokens) > before && token.ID == s.unknown && last.ID == s.unknown {
			last.Start = token.Start
		} else {
			s.tokens = append(s.tokens, token)
		}
	}
	slices.Reverse(s.tokens[before:])
	s.word, s.chars = s.word[:0], s.chars[:0]
}

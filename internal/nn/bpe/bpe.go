// Package bpe is RoBERTa's tokenizer, which merges pairs of bytes. It gives the ids that Hugging Face's
// tokenizers library does, and each piece's place in the original text.
package bpe

import (
	"container/heap"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// Identity is a hash of all that decides the ids. Stored models depend on it.
	Identity string

	size      int
	bytes     [256]int32
	merges    map[[2]int32]merge
	addsSpace bool // before a text, so that its first word is spelled as the others are
	frame     transformer.Frame
}

// A merge makes one piece of two. That of the lowest rank comes first.
type merge struct{ rank, id int32 }

// Size is the number of ids.
func (t *Tokenizer) Size() int { return t.size }

// Encode is [transformer.Frame.Encode].
func (t *Tokenizer) Encode(text string, limit int) (tokens []transformer.Token, cut bool) {
	return t.frame.Encode(text, limit, func(tokens []transformer.Token, plain string, at int) []transformer.Token {
		first := at
		if t.addsSpace && plain != "" && plain[0] != ' ' {
			plain, at = " "+plain, at-1
		}
		for plain != "" && len(tokens) < limit {
			word := firstWord(plain)
			for _, piece := range t.split(word) {
				start, end := shown(word, piece.Start, piece.End)
				tokens = append(tokens, transformer.Token{ID: piece.ID, Start: max(first, at+start), End: at + end})
			}
			plain, at = plain[len(word):], at+len(word)
		}
		return tokens
	})
}

const space = `\t-\r\x{85}\pZ`

var words = regexp.MustCompile(`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^\pL\pN` + space + `]+|[` + space + `]+)`)

// firstWord is GPT-2's pattern. A run of white space leaves its last character to what follows.
func firstWord(text string) string {
	word := words.FindString(text)
	if last, size := utf8.DecodeLastRuneInString(word); unicode.IsSpace(last) && size < len(word) && len(word) < len(text) {
		return word[:len(word)-size]
	}
	return word
}

// shown widens some of a word's bytes to whole characters, and leaves out the space before them.
func shown(word string, start, end int) (int, int) {
	for least := max(0, start-utf8.UTFMax+1); start > least && !utf8.RuneStart(word[start]); {
		start--
	}
	for most := min(len(word), end+utf8.UTFMax-1); end < most && !utf8.RuneStart(word[end]); {
		end++
	}
	return end - len(strings.TrimLeft(word[start:end], " ")), end
}

// split starts from a word's bytes, and makes the best merge, the leftmost first, until none is left.
func (t *Tokenizer) split(word string) []transformer.Token {
	const gone = -1
	pieces, before := make([]transformer.Token, len(word)), make([]int, len(word)) // by their first bytes
	for i := range pieces {
		pieces[i], before[i] = transformer.Token{ID: t.bytes[word[i]], Start: i, End: i + 1}, i-1
	}
	mergeAt := func(left int) (m merge, found bool) {
		if left >= 0 && pieces[left].End < len(word) {
			m, found = t.merges[[2]int32{pieces[left].ID, pieces[pieces[left].End].ID}]
		}
		return m, found
	}
	var waiting offers
	consider := func(left int) {
		if m, found := mergeAt(left); found {
			heap.Push(&waiting, offer{m, left})
		}
	}
	for left := range pieces {
		consider(left)
	}
	for len(waiting) > 0 {
		o := heap.Pop(&waiting).(offer)
		if m, found := mergeAt(o.left); !found || m != o.merge {
			continue // one of the two has been merged since
		}
		left, right := &pieces[o.left], &pieces[pieces[o.left].End]
		if left.ID, left.End, right.ID = o.id, right.End, gone; left.End < len(word) {
			before[left.End] = o.left
		}
		consider(before[o.left])
		consider(o.left)
	}
	kept := pieces[:0]
	for at := 0; at < len(word); at = kept[len(kept)-1].End {
		kept = append(kept, pieces[at])
	}
	return kept
}

type offer struct {
	merge
	left int
}

// offers are a heap, so that a very long word takes no quadratic time.
type offers []offer

func (o offers) Len() int      { return len(o) }
func (o offers) Swap(i, j int) { o[i], o[j] = o[j], o[i] }
func (o offers) Less(i, j int) bool {
	return o[i].rank < o[j].rank || o[i].rank == o[j].rank && o[i].left < o[j].left
}
func (o *offers) Push(x any) { *o = append(*o, x.(offer)) }
func (o *offers) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}

package judge

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/words"
)

const (
	// The table is small enough that every bucket stands for very many possible words.
	wordingBits    = 15
	wordingBuckets = 1 << wordingBits
	// maxTokens is how many words and marks of a turn are read.
	maxTokens = 2000

	hashStart = 14695981039346656037 // FNV-1a
	hashPrime = 1099511628211
	hashEdge  = 1 // stands before the first token and after the last
	hashDigit = 2 // stands for every number
)

// surface is what the context needs to know of a turn's text.
type surface struct {
	words, connectives int
	question, because  bool
}

// saidWord is a word as later turns may repeat it.
type saidWord struct {
	hash             uint64
	weighty, capital bool // a weighty word is a number, or has four letters or more
}

// reader takes texts apart, reusing its buffers. It is for one goroutine.
type reader struct {
	// written is set for a written answer, in which it matters which number is given, and what is denied.
	written bool
	spans   []words.Span
	// inOrder alternates pairs and tokens: entry 2i+1 is the bucket of token i, and its
	// neighbours are the buckets of the two pairs that the token is in.
	inOrder []uint16
	// signed has, in a written answer, the bucket of each token's signed stem.
	signed []uint16
	// buckets holds each entry of inOrder and signed once.
	buckets []uint16
	seen    [wordingBuckets / 64]uint64
	said    []saidWord
	// The tokens, by number, that are connectives, and those of them that are "because".
	connectives, becauses []int
}

func (r *reader) read(text string) (s surface) {
	r.spans, _ = words.Append(r.spans[:0], text, maxTokens)
	r.inOrder, r.signed, r.buckets, r.said = r.inOrder[:0], r.signed[:0], r.buckets[:0], r.said[:0]
	if r.connectives, r.becauses = r.connectives[:0], r.becauses[:0]; len(r.spans) == 0 {
		return s
	}
	previous := uint64(hashEdge)
	for i, span := range r.spans {
		token := hashToken(text[span.Start:span.End])
		first, _ := utf8.DecodeRuneInString(text[span.Start:])
		isNumber := unicode.IsNumber(first)
		if isNumber || unicode.IsLetter(first) {
			s.words++
			r.said = append(r.said, saidWord{token, isNumber || span.End-span.Start >= 4, unicode.IsUpper(first)})
		}
		if isNumber && !r.written {
			token = hashDigit
		}
		if slices.Contains(connectiveWords, token) || previous == thats && token == why {
			if r.connectives = append(r.connectives, i); slices.Contains(becauseWords, token) {
				r.becauses = append(r.becauses, i)
			}
			s.connectives, s.because = len(r.connectives), len(r.becauses) > 0
		}
		s.question = s.question || first == '?' || first == '？' || first == '؟'
		r.inOrder = append(r.inOrder, pairBucket(previous, token), bucket(token))
		previous = token
	}
	r.inOrder = append(r.inOrder, pairBucket(previous, hashEdge))
	if r.written {
		for _, stem := range signedStems(text, r.spans) {
			r.signed = append(r.signed, bucket(stem))
		}
	}

	for _, list := range [...][]uint16{r.inOrder, r.signed} {
		for _, b := range list {
			if bit := uint64(1) << (b % 64); r.seen[b/64]&bit == 0 {
				r.seen[b/64] |= bit
				r.buckets = append(r.buckets, b)
			}
		}
	}
	for _, b := range r.buckets {
		r.seen[b/64] = 0
	}
	return s
}

// hashToken ignores case, and apostrophes, on which transcribers differ.
func hashToken(token string) uint64 {
	h := uint64(hashStart)
	for _, r := range token {
		if r != '\'' && r != '’' {
			h = (h ^ uint64(unicode.ToLower(r))) * hashPrime
		}
	}
	return h
}

func bucket(h uint64) uint16 { return uint16((h ^ h>>32) * 0x9e3779b97f4a7c15 >> (64 - wordingBits)) }

func pairBucket(first, second uint64) uint16 { return bucket((first*hashPrime ^ second) * hashPrime) }

// A weighing gives the value of each of a turn's n buckets.
type weighing string

const (
	// shared keeps long turns from outweighing short ones. It suits a code, which describes a turn as a whole.
	shared weighing = ""
	// flat suits evidence, which one clause gives however much else is said.
	flat weighing = "flat"
	// unworded marks a regression that has no weights for wording.
	unworded weighing = "none"
)

func (w weighing) value(n int) float64 {
	if w == flat {
		return 0.1
	}
	return 1 / math.Sqrt(float64(n+4))
}

// wording is the term for a turn with the given buckets, before it is centred.
func (w weighing) wording(weights []float32, buckets []uint16) (sum float64) {
	if weights == nil {
		return 0
	}
	for _, b := range buckets {
		sum += float64(weights[b])
	}
	return sum * w.value(len(buckets))
}

// shareOut divides the wording term of the text last read among its tokens. A pair's weight goes
// half to each of its tokens, and a repeated bucket's weight is split among its repeats.
func (r *reader) shareOut(weights []float32, w weighing) []Word {
	repeats := make(map[uint16]float64, len(r.buckets))
	for _, b := range slices.Concat(r.inOrder, r.signed) {
		repeats[b]++
	}
	shares := slices.Grow([]Word(nil), len(r.spans))
	for _, span := range r.spans {
		shares = append(shares, Word{Start: span.Start, End: span.End})
	}
	if weights == nil {
		return shares
	}
	for i, b := range r.inOrder {
		half := float64(weights[b]) * w.value(len(r.buckets)) / repeats[b] / 2
		shares[max(i-1, 0)/2].LogOdds += half
		shares[min(i/2, len(shares)-1)].LogOdds += half
	}
	for i, b := range r.signed {
		shares[i].LogOdds += float64(weights[b]) * w.value(len(r.buckets)) / repeats[b]
	}
	return shares
}

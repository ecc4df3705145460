// Package copies recognises a text again after small edits: a filler added, a row dropped, other pseudonyms.
package copies

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"unicode"
)

const (
	slots = 128
	// Edited copies of a lesson share over 0.7 of their phrases, and different lessons under 0.2.
	leastShared = 0.5
)

// A Signature is a MinHash of a text's three-word phrases (Li, Owen and Zhang's, of one permutation). A phrase can set
// only one slot, and only to one byte, which it has in common with countless others: no phrase can be read back.
// An empty slot is 0.
type Signature [slots]byte

var fillers = func() map[uint64]bool {
	set := map[uint64]bool{}
	eachWord("um umm uh uhh uhm er erm ah eh hm hmm mm mhm", func(word uint64) { set[word] = true })
	return set
}()

// eachWord hashes each run of letters and digits, in lower case. In scripts without spaces a character is a word.
func eachWord(text string, visit func(uint64)) {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	word := uint64(offset)
	end := func() {
		if word != offset {
			visit(word)
		}
		word = offset
	}
	for _, r := range text {
		switch {
		case r == '\'' || r == '’':
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if word = (word ^ uint64(unicode.ToLower(r))) * prime; r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				end()
			}
		default:
			end()
		}
	}
	end()
}

// mix is SplitMix64's finaliser.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Sign takes the texts as one run of words, without case, punctuation or fillers. Models store the result, so it never changes.
func Sign(texts ...string) (s Signature) {
	var least [slots]uint64
	var first, second uint64
	for _, text := range texts {
		eachWord(text, func(word uint64) {
			if fillers[word] {
				return
			}
			phrase := mix(mix(mix(first)+second) + word)
			if slot := phrase % slots; s[slot] == 0 || phrase < least[slot] {
				least[slot], s[slot] = phrase, byte(1+mix(phrase)%255)
			}
			first, second = second, word
		})
	}
	return s
}

// Phrases counts the slots in use, which is about the number of phrases in a short text.
func (s *Signature) Phrases() (n int) {
	for _, b := range s {
		n += int(min(b, 1))
	}
	return n
}

// Shared estimates the share of the two texts' phrases that both have.
func (s *Signature) Shared(other *Signature) float64 {
	var same, used int
	for i, b := range s {
		if b|other[i] != 0 {
			if used++; b == other[i] {
				same++
			}
		}
	}
	return float64(same) / float64(max(used, 1))
}

// IsNear reports whether the two texts are near copies.
func (s *Signature) IsNear(other *Signature) bool { return s.Shared(other) >= leastShared }

// MarshalText gives base64.
func (s Signature) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, s[:]), nil
}

// UnmarshalText reads what MarshalText gave.
func (s *Signature) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(data) != slots {
		return errors.New("a conversation's signature is damaged")
	}
	*s = Signature(data)
	return nil
}

const band = 4 // slots; only signatures that agree on a whole band are compared

// An Index finds near copies without comparing every pair. Its zero value is empty. A text with no words is a copy of nothing.
type Index struct {
	entries []entry
	latest  map[uint32]int32 // by a band's key: an entry's number, from 1
}

type entry struct {
	Signature
	id      int
	earlier [slots / band]int32
}

// key is 0 for an empty band.
func (s *Signature) key(b int) uint32 {
	value := binary.LittleEndian.Uint32(s[b*band:])
	if value == 0 {
		return 0
	}
	return uint32(mix(uint64(value)))/(slots/band)*(slots/band) + uint32(b)
}

// Add files a signature under an id.
func (x *Index) Add(s Signature, id int) {
	if x.latest == nil {
		x.latest = map[uint32]int32{}
	}
	e := entry{Signature: s, id: id}
	for b := range e.earlier {
		if key := s.key(b); key != 0 {
			e.earlier[b], x.latest[key] = x.latest[key], int32(len(x.entries)+1)
		}
	}
	x.entries = append(x.entries, e)
}

// Find returns the id of the nearest text of which this is a near copy.
func (x *Index) Find(s Signature) (id int, found bool) {
	best := 0.0
	for b := range slots / band {
		for n := x.latest[s.key(b)]; n != 0; n = x.entries[n-1].earlier[b] {
			if shared := s.Shared(&x.entries[n-1].Signature); shared >= leastShared && shared > best {
				id, found, best = x.entries[n-1].id, true, shared
			}
		}
	}
	return id, found
}

// Originals gives, for each text, the number of the earlier one of which it is a near copy, or else its own.
// Only originals are compared with, so texts that differ do not chain into one group.
func Originals(texts []string) []int {
	var index Index
	originals := make([]int, len(texts))
	for i, text := range texts {
		s, found := Sign(text), false
		if originals[i], found = index.Find(s); !found {
			originals[i] = i
			index.Add(s, i)
		}
	}
	return originals
}

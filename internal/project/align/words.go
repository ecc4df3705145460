// Package align finds which rows of two readings of a lesson hold the same words.
package align

import (
	"hash/fnv"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Word is one of a text's, in lower case, with its place there in bytes.
type Word struct {
	Key      string
	From, To int
}

// Words cuts a text at whatever is no letter or digit. In a script without spaces each character is a word.
func Words(text string) (words []Word) {
	start := -1
	end := func(at int) {
		if start >= 0 {
			words, start = append(words, Word{strings.ToLower(text[start:at]), start, at}), -1
		}
	}
	for i, r := range text {
		switch {
		case r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			end(i)
			start = i
			end(i + utf8.RuneLen(r))
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			end(i)
		case start < 0:
			start = i
		}
	}
	end(len(text))
	return words
}

func keysOf(words []Word) []string {
	keys := make([]string, len(words))
	for i, word := range words {
		keys[i] = word.Key
	}
	return keys
}

// Phrases are the sorted hashes of every three words in a row, however the words are divided among rows. Workspaces store them.
type Phrases []uint32

// PhrasesOf hashes a lesson's texts.
func PhrasesOf(texts []string) (p Phrases) {
	var last [3]string
	for _, text := range texts {
		for _, word := range Words(text) {
			last = [3]string{last[1], last[2], word.Key}
			hash := fnv.New32a()
			hash.Write([]byte(last[0] + " " + last[1] + " " + last[2]))
			p = append(p, hash.Sum32())
		}
	}
	slices.Sort(p)
	return slices.Compact(p)
}

// Sketch is a small sample of the phrases. It tells what share of them another lesson has, and too little to read.
func (p Phrases) Sketch() Phrases { return slices.Clone(p[:min(len(p), 48)]) }

// ShareIn is the share of the phrases that are among others.
func (p Phrases) ShareIn(others Phrases) float64 {
	found := 0
	for _, hash := range p {
		if _, ok := slices.BinarySearch(others, hash); ok {
			found++
		}
	}
	return float64(found) / float64(max(len(p), 1))
}

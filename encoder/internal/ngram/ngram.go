// Package ngram turns text into sparse vectors of hashed word and character n-grams.
//
// Stored models depend on every constant and hash here. A change needs a new
// Version, with the old behaviour kept for the old one.
package ngram

import (
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/encoder/internal/pca"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Version names this definition of the features.
const Version = "1"

// MaxWords is how much of a text is read.
const MaxWords = 2000

// Each kind of feature has its own range of columns, so that it can have its own weight.
const (
	wordColumns   = 2048
	pairColumns   = 2048
	charColumns   = 2032
	lengthColumns = 16

	firstPair   = wordColumns
	firstChar   = firstPair + pairColumns
	firstLength = firstChar + charColumns

	// Width is the number of columns.
	Width = firstLength + lengthColumns
)

// Weights relative to a word's. Accuracy changes little around these.
const (
	pairWeight   = 0.7
	charWeight   = 0.6
	lengthWeight = 0.4
)

const (
	shortestGram, longestGram = 3, 4
	longestWord               = 40 // characters that give n-grams

	hashStart = 14695981039346656037 // FNV-1a
	hashPrime = 1099511628211
	edge      = ' ' // before and after a word or a text
)

// A Counter counts n-grams, reusing its buffers. It is for one goroutine.
type Counter struct {
	counts  [firstLength]int32
	seen    [firstLength]bool
	touched []int32
	runes   []rune
}

// Counts holds a text's signed, damped n-gram counts and its length.
type Counts struct {
	pca.Row
	words int
}

// Count returns the counts of the given words of text.
func (c *Counter) Count(text string, spans []words.Span) Counts {
	previous, length := uint64(edge), 0
	for _, s := range spans {
		c.fold(text[s.Start:s.End])
		word := hash(c.runes)
		c.add(word, 0, wordColumns)
		c.add(previous*hashPrime+word, firstPair, pairColumns)
		previous = word
		switch first := c.runes[1]; {
		case unicode.IsNumber(first):
			c.add('0', 0, wordColumns) // numbers also count as one shared word
			length++
		case unicode.IsLetter(first):
			c.addCharacterGrams()
			length++
		}
	}
	c.add(previous*hashPrime+edge, firstPair, pairColumns)

	room := len(c.touched) + lengthColumns
	row := pca.Row{Index: make([]int32, 0, room), Value: make([]float32, 0, room)}
	for _, column := range c.touched {
		if n := c.counts[column]; n != 0 {
			row.Index = append(row.Index, column)
			row.Value = append(row.Value, damp(n))
		}
		c.counts[column], c.seen[column] = 0, false
	}
	c.touched = c.touched[:0]
	return Counts{row, length}
}

// fold leaves the word in c.runes, in one spelling and between two edges.
func (c *Counter) fold(word string) {
	c.runes = append(c.runes[:0], edge)
	for _, r := range strings.ToLower(norm.NFKC.String(word)) {
		if r != '\'' && r != '’' { // transcribers differ on "don't" and "dont"
			c.runes = append(c.runes, r)
		}
	}
	c.runes = append(c.runes, edge)
}

func (c *Counter) addCharacterGrams() {
	runes := c.runes[:min(len(c.runes), longestWord)]
	for n := shortestGram; n <= longestGram; n++ {
		for i := 0; i+n <= len(runes); i++ {
			c.add(hash(runes[i:i+n]), firstChar, charColumns)
		}
	}
}

// add counts a feature with a sign from its hash, so that collisions cancel on average.
func (c *Counter) add(h uint64, first, columns uint64) {
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h ^= h >> 29
	column := first + (h>>1)%columns
	if !c.seen[column] {
		c.seen[column] = true
		c.touched = append(c.touched, int32(column))
	}
	c.counts[column] += 1 - 2*int32(h&1)
}

func hash(runes []rune) uint64 {
	h := uint64(hashStart)
	for _, r := range runes {
		h = (h ^ uint64(r)) * hashPrime
	}
	return h
}

func damp(count int32) float32 {
	n := float64(count)
	return float32(math.Copysign(math.Sqrt(math.Abs(n)), n))
}

// Weights returns a weight for each column: its kind's, times the square root of its inverse
// document frequency. Text i occurred repeats[i] times.
func Weights(texts []Counts, repeats []float32) []float32 {
	var frequency [firstLength]float64
	var total float64
	for i, t := range texts {
		total += float64(repeats[i])
		for _, column := range t.Index {
			frequency[column] += float64(repeats[i])
		}
	}
	weights := make([]float32, Width)
	for column, f := range frequency {
		w := math.Sqrt(1 + math.Log((1+total)/(1+f)))
		if column >= firstChar {
			w *= charWeight
		} else if column >= firstPair {
			w *= pairWeight
		}
		weights[column] = float32(w)
	}
	for column := firstLength; column < Width; column++ {
		weights[column] = lengthWeight
	}
	return weights
}

// Vector weights the counts and scales them to unit length. That erases the text's length,
// so overlapping bumps on a scale of log words put it back. The counts are overwritten.
func (c Counts) Vector(weights []float32) pca.Row {
	row := c.Row
	for i, column := range row.Index {
		row.Value[i] *= weights[column]
	}
	pca.Normalize(row.Value)

	var bumps [lengthColumns]float32
	position := min(2*math.Log2(float64(max(c.words, 1))), lengthColumns-1)
	for i := range bumps {
		distance := (position - float64(i)) / 2
		bumps[i] = float32(math.Exp(-distance * distance / 2))
	}
	pca.Normalize(bumps[:])
	for i, b := range bumps {
		row.Index = append(row.Index, int32(firstLength+i))
		row.Value = append(row.Value, b*weights[firstLength+i])
	}
	return row
}

// IsLength reports whether a column tells of a text's length, and not of its words.
func IsLength(column int32) bool { return column >= firstLength }

package transformer

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Attention costs the square of a row's length, while each further length costs a compilation.
const shortestRow = 64

// rowLength returns the shortest row that holds a text of n tokens.
func rowLength(n int) int {
	length := shortestRow
	for length < n {
		length *= 2
	}
	return length
}

func textsInRow(length int) int { return min(length/4, 32) }

// A batch is rows of one length, each listing its texts. It is computed as a
// [height, length] array, whether or not it has that many rows.
type batch struct {
	rows           [][]int
	height, length int
}

// waiting holds the texts that have no place yet, by length.
type waiting [][]int

func newWaiting(lengths []int) waiting {
	w := make(waiting, slices.Max(lengths)+1)
	for text, n := range lengths {
		w[n] = append(w[n], text)
	}
	return w
}

// longest returns the length of the longest text that fits the room, or 0.
func (w waiting) longest(room int) int {
	for room = min(room, len(w)-1); room > 0 && len(w[room]) == 0; {
		room--
	}
	return room
}

// fill takes the longest text that fits the room, until none does or it has the most.
func (w waiting) fill(room, most int) (texts []int) {
	for fit := w.longest(room); fit > 0 && len(texts) < most; fit = w.longest(room) {
		texts, w[fit] = append(texts, w[fit][0]), w[fit][1:]
		room -= fit
	}
	return texts
}

// mix keeps a progress bar's pace even, since a batch of long texts finishes few of them.
func mix[T any](batches []T) []T {
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
	return batches
}

// Batches lays texts of the given lengths end to end, in batches of about so many tokens, or as many
// as a longer text needs. Each is filled up to a multiple of step.
func Batches(lengths []int, tokens, step int) (batches [][]int) {
	if len(lengths) == 0 {
		return nil
	}
	w := newWaiting(lengths)
	for n := w.longest(len(w)); n > 0; n = w.longest(n) {
		room := (max(n, tokens) + step - 1) / step * step
		batches = append(batches, w.fill(room, room))
	}
	return mix(batches)
}

// pack lays texts of the given lengths out in batches of rows, of about the given number of tokens.
func pack(lengths []int, tokens int) []batch {
	w := newWaiting(lengths)
	var batches []batch
	for n := w.longest(len(w)); n > 0; n = w.longest(n) {
		b := batch{length: rowLength(n)}
		b.height = cmp.Or(tokens/b.length, 1)
		for len(b.rows) < b.height && w.longest(n) > 0 {
			b.rows = append(b.rows, w.fill(b.length, textsInRow(b.length)))
		}
		batches = append(batches, b)
	}
	if len(batches) == 1 && len(batches[0].rows) == 1 { // one short request need not pay for a whole batch
		batches[0].height = 1
	}
	return mix(batches)
}

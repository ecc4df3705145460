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

// pack lays texts of the given lengths out in batches of about the given number of tokens.
// A row starts with the longest text that is left, and takes the longest that fits until none does.
func pack(lengths []int, tokens int) []batch {
	waiting := make([][]int, slices.Max(lengths)+1) // by length
	for text, n := range lengths {
		waiting[n] = append(waiting[n], text)
	}
	longest := func(room int) int {
		for room = min(room, len(waiting)-1); room > 0 && len(waiting[room]) == 0; {
			room--
		}
		return room
	}
	var batches []batch
	for n := longest(len(waiting)); n > 0; n = longest(n) {
		b := batch{length: rowLength(n)}
		b.height = cmp.Or(tokens/b.length, 1)
		for len(b.rows) < b.height && longest(n) > 0 {
			var row []int
			for room := b.length; len(row) < textsInRow(b.length); {
				fit := longest(room)
				if fit == 0 {
					break
				}
				row, waiting[fit] = append(row, waiting[fit][0]), waiting[fit][1:]
				room -= fit
			}
			b.rows = append(b.rows, row)
		}
		batches = append(batches, b)
	}
	if len(batches) == 1 && len(batches[0].rows) == 1 { // one short request need not pay for a whole batch
		batches[0].height = 1
	}
	// A batch of long texts finishes few of them. Mixing the batches keeps a progress bar's pace even.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
	return batches
}

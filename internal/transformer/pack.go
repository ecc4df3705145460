package transformer

import (
	"cmp"
	"slices"
)

var ShortestRow = 64

// rowLength returns the shortest row that holds a text of n tokens.
func rowLength(n int) int {
	length := ShortestRow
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
		if len(b.rows) == 1 { // so that one short request does not pay for a whole batch
			b.height = 1
		}
		batches = append(batches, b)
	}
	return batches
}

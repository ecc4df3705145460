package finetune

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// Attention costs the square of a row's length, and each length costs a compilation. Most pairs fit a short row.
const shortRow, longRow = 64, 128

// lookAhead is how many waiting pairs are tried for the end of a row.
const lookAhead = 64

// A batch lists the pairs of each row.
type batch struct {
	rows            [][]int
	height, columns int
}

func rowFor(p pair) int {
	if len(p.ids) <= shortRow {
		return shortRow
	}
	return longRow
}

// plan packs pairs into batches of a number of cells, keeping near to the given order. Unlike batches that are sorted
// by length, these have little padding and still hold a fair sample, in only two shapes.
func plan(pairs []pair, order []int, cells int) (batches []batch) {
	var short, long []int
	for _, i := range order {
		if rowFor(pairs[i]) == shortRow {
			short = append(short, i)
		} else {
			long = append(long, i)
		}
	}
	for len(short)+len(long) > 0 {
		b := batch{columns: shortRow}
		if len(long) > 0 {
			b.columns = longRow
		}
		for b.height = cells / b.columns; len(b.rows) < b.height && len(short)+len(long) > 0; {
			var row []int
			room := b.columns
			if len(long) > 0 {
				row, room, long = []int{long[0]}, room-len(pairs[long[0]].ids), long[1:]
			}
			for n := 0; n < min(len(short), lookAhead); {
				if i := short[n]; len(pairs[i].ids) <= room {
					row, room = append(row, i), room-len(pairs[i].ids)
					copy(short[1:], short[:n])
					short = short[1:]
				} else {
					n++
				}
			}
			b.rows = append(b.rows, row)
		}
		batches = append(batches, b)
	}
	return batches
}

// shapesOf returns an empty sheet of each shape.
func shapesOf(batches []batch) (sheets []trainable.Sheet) {
	for _, b := range batches {
		if !slices.ContainsFunc(sheets, func(s trainable.Sheet) bool { return s.Columns == b.columns }) {
			sheets = append(sheets, trainable.Sheet{Height: b.height, Columns: b.columns})
		}
	}
	return sheets
}

func (b *Base) sheet(pairs []pair, of batch) (trainable.Sheet, error) {
	s := trainable.Sheet{Rows: make([][]trainable.Text, len(of.rows)), Height: of.height, Columns: of.columns}
	for r, row := range of.rows {
		for _, i := range row {
			text, err := b.text(pairs[i])
			if err != nil {
				return s, err
			}
			s.Rows[r] = append(s.Rows[r], text)
		}
	}
	return s, nil
}

func (b *Base) text(p pair) (trainable.Text, error) {
	words, err := b.vectors(p.ids)
	return trainable.Text{Words: words, Marks: p.marks, PooledFrom: p.turn, Targets: p.targets}, err
}

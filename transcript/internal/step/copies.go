package step

import (
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// FoldCopies joins the copies of a row that a table holds for its several coders, whether they follow each other
// row by row or block by block. Rows that coders merely shared out among themselves stay apart.
func FoldCopies(d Draft) Draft {
	if !slices.ContainsFunc(d.Copies, func(c rows.Copy) bool { return c.Coder != d.Copies[0].Coder }) {
		return d
	}
	d.Rows = slices.Clone(d.Rows)
	f := folding{Draft: d, places: map[rowKey][]int{}}
	for first, end := 0, 0; first < len(d.Rows); first = end {
		for end < len(d.Rows) && d.Copies[end].Coder == d.Copies[first].Coder {
			end++
		}
		block := f.findBlock(first, end)
		for row := first; row < end; row++ {
			if block >= 0 {
				f.fold(row, block+row-first)
			} else {
				f.fold(row, f.findRow(row))
			}
		}
	}
	return d.only(f.kept)
}

type rowKey struct {
	speaker    int
	text, turn string
	start      float64
}

type folding struct {
	Draft
	kept   []int      // rows
	coders [][]string // of each kept row
	places map[rowKey][]int
}

// mostCandidates keeps a table of one row said over and over from taking quadratic time.
const mostCandidates = 32

func (f *folding) key(row int) rowKey {
	key := rowKey{f.Speaker[row], f.Rows[row].Text, f.Copies[row].Turn, -1}
	if start := f.Rows[row].Start.Value(); start >= 0 {
		key.start = start
	}
	return key
}

func (f *folding) isCopy(row, place int) bool {
	return place >= 0 && place < len(f.kept) && f.key(row) == f.key(f.kept[place]) && !slices.Contains(f.coders[place], f.Copies[row].Coder)
}

// findBlock returns the place from which a coder's run of rows repeats earlier ones, or -1. A "Yes." or two is no proof.
func (f *folding) findBlock(first, end int) int {
	for _, place := range f.places[f.key(first)] {
		same := 0
		for first+same < end && f.isCopy(first+same, place+same) {
			same++
		}
		reachesEnd := first+same == end || place+same == len(f.kept)
		if reachesEnd && (same >= 3 || same == len(f.kept)) {
			return place
		}
	}
	return -1
}

// findRow returns the place of the row that this one repeats: the last, or any that its number or time identifies.
func (f *folding) findRow(row int) int {
	if last := len(f.kept) - 1; f.isCopy(row, last) {
		return last
	}
	if key := f.key(row); key.turn != "" || key.start >= 0 {
		if i := slices.IndexFunc(f.places[key], func(place int) bool { return f.isCopy(row, place) }); i >= 0 {
			return f.places[key][i]
		}
	}
	return -1
}

// fold joins a row to the one at that place, or keeps it if it is no copy of that.
func (f *folding) fold(row, place int) {
	if f.isCopy(row, place) {
		original, again := &f.Rows[f.kept[place]], &f.Rows[row]
		original.Blank = (original.Blank | again.Blank) &^ (original.Filled() | again.Filled())
		original.Annotations = coding.JoinAnnotations(original.Annotations, again.Annotations)
		f.coders[place] = append(f.coders[place], f.Copies[row].Coder)
		return
	}
	if key := f.key(row); len(f.places[key]) < mostCandidates {
		f.places[key] = append(f.places[key], len(f.kept))
	}
	f.kept, f.coders = append(f.kept, row), append(f.coders, []string{f.Copies[row].Coder})
}

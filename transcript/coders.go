package transcript

import "slices"

// foldCopies joins the copies of a row that a table holds for its several coders, whether they follow each other
// row by row or block by block. Rows that coders merely shared out among themselves stay apart.
func (d *draft) foldCopies() {
	if !slices.ContainsFunc(d.coded, func(c coding) bool { return c.coder != d.coded[0].coder }) {
		return
	}
	f := folding{draft: d, places: map[rowKey][]int{}}
	for first, end := 0, 0; first < len(d.Turns); first = end {
		for end < len(d.Turns) && d.coded[end].coder == d.coded[first].coder {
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
	d.keepRows(f.kept)
}

// coding is what a table's coder and turn columns say of a row.
type coding struct{ coder, turn string }

type rowKey struct {
	speaker    int
	text, turn string
	start      float64
}

type folding struct {
	*draft
	kept   []int      // rows
	coders [][]string // of each kept row
	places map[rowKey][]int
}

// mostCandidates keeps a table of one row said over and over from taking quadratic time.
const mostCandidates = 32

func (f *folding) key(row int) rowKey {
	key := rowKey{f.Turns[row].Speaker, f.Turns[row].Text, f.coded[row].turn, -1}
	if start := f.Turns[row].Start; start >= 0 {
		key.start = start
	}
	return key
}

func (f *folding) isCopy(row, place int) bool {
	return place >= 0 && place < len(f.kept) && f.key(row) == f.key(f.kept[place]) && !slices.Contains(f.coders[place], f.coded[row].coder)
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
		original := f.kept[place]
		f.Turns[original].Annotations = joinAnnotations(f.Turns[original].Annotations, f.Turns[row].Annotations)
		f.filled[original] |= f.filled[row]
		f.coders[place] = append(f.coders[place], f.coded[row].coder)
		return
	}
	if key := f.key(row); len(f.places[key]) < mostCandidates {
		f.places[key] = append(f.places[key], len(f.kept))
	}
	f.kept, f.coders = append(f.kept, row), append(f.coders, []string{f.coded[row].coder})
}

// keepRows drops all rows but those given, which ascend.
func (d *draft) keepRows(rows []int) {
	for i, row := range rows {
		d.Turns[i], d.filled[i] = d.Turns[row], d.filled[row]
		copy(d.kinds[2*i:], d.kinds[2*row:2*row+2])
		for _, column := range d.Extra {
			column.Cells[i] = column.Cells[row]
		}
	}
	n := len(rows)
	d.Turns, d.filled, d.kinds, d.coded = d.Turns[:n], d.filled[:n], d.kinds[:2*n], nil
	for i := range d.Extra {
		d.Extra[i].Cells = d.Extra[i].Cells[:n]
	}
}

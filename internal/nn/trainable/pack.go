package trainable

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// grid says how a body wants a batch laid out.
type grid struct {
	shortestRow int
	timeMajor   bool // cell = column*rows + row, not row*columns + column
	passTokens  int  // tokens in one pass that does not train
}

// leastSlots makes the per-answer arrays of all usual batches one shape.
const leastSlots = 32

// layout places a batch's answers end to end in rows, so that little is padding, and rounds the
// sizes so that few shapes are compiled. It depends on the lengths alone.
//
// A step must see exactly the answers that were drawn for it, whereas the packer of package transformer
// is free to choose each batch's texts from a whole corpus.
type layout struct {
	rows, columns int
	slots         int
	fullestRow    int
	cells         [][]int // for each answer, the cell of each token
}

// pack lays out answers of the given positive lengths. With coarse, rows come in powers of two.
func pack(lengths []int, g grid, coarse bool) layout {
	order := longestFirst(lengths)
	total := 0
	for _, n := range lengths {
		total += n
	}
	l := layout{
		columns: powerOfTwo(max(lengths[order[0]], g.shortestRow)),
		slots:   powerOfTwo(max(len(lengths), leastSlots)),
		cells:   make([][]int, len(lengths)),
	}
	for l.rows = 1; l.rows*l.columns < total || !l.place(lengths, order, g); {
		if step := powerOfTwo(l.rows+1) / 2; coarse {
			l.rows += step
		} else {
			l.rows += max(1, step/2) // 1 2 3 4 6 8 12 16 24 ...
		}
	}
	return l
}

// place gives each answer to the emptiest row, and reports whether all fitted.
func (l *layout) place(lengths, order []int, g grid) bool {
	used := make([]int, l.rows)
	for _, answer := range order {
		row := slices.Index(used, slices.Min(used))
		if used[row]+lengths[answer] > l.columns {
			return false
		}
		l.cells[answer] = make([]int, lengths[answer])
		for i := range lengths[answer] {
			if g.timeMajor {
				l.cells[answer][i] = (used[row]+i)*l.rows + row
			} else {
				l.cells[answer][i] = row*l.columns + used[row] + i
			}
		}
		used[row] += lengths[answer]
	}
	l.fullestRow = slices.Max(used)
	return true
}

func longestFirst(lengths []int) []int {
	order := make([]int, len(lengths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	return order
}

func powerOfTwo(atLeast int) int {
	n := 1
	for n < atLeast {
		n *= 2
	}
	return n
}

// batch is a layout on the device.
type batch struct {
	layout
	owner    *graphs.Array // for each cell, its answer; -1 for padding
	position *graphs.Array // for each cell, its place in its answer; 0 for padding
	first    *graphs.Array // [slots, 1]: the cell of each answer's first token
	last     *graphs.Array // [slots, 1]
	steps    *graphs.Array // the fullest row's length

	// Only a Sheet has these.
	marks  *graphs.Array // [cells, marks]: 1 where the token has the mark
	shares *graphs.Array // [slots, cells]: each token's weight in its text's features
}

func newBatch(run *graphs.Runner, lengths []int, g grid, coarse bool) *batch {
	return pack(lengths, g, coarse).upload(run, g)
}

func (l layout) upload(run *graphs.Runner, g grid) *batch {
	owner := slices.Repeat([]int32{-1}, l.size())
	position := make([]int32, l.size())
	first, last := make([]int32, l.slots), make([]int32, l.slots)
	for answer, cells := range l.cells {
		for i, cell := range cells {
			owner[cell], position[cell] = int32(answer), int32(i)
		}
		first[answer], last[answer] = int32(cells[0]), int32(cells[len(cells)-1])
	}
	dims := []int{l.rows, l.columns}
	if g.timeMajor {
		slices.Reverse(dims)
	}
	return &batch{
		layout: l, owner: graphs.Put(run, owner, dims...), position: graphs.Put(run, position, dims...),
		first: graphs.Put(run, first, l.slots, 1), last: graphs.Put(run, last, l.slots, 1),
		steps: graphs.Put(run, []int32{int32(l.fullestRow)}),
	}
}

func (l *layout) size() int { return l.rows * l.columns }

func (b *batch) free(run *graphs.Runner) {
	run.Free(b.owner, b.position, b.first, b.last, b.steps, b.marks, b.shares)
}

package trainable

import (
	"math/rand/v2"
	"testing"
)

func TestPackGivesEveryTokenItsOwnCellInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 500 {
		lengths := make([]int, 1+random.IntN(40))
		for i := range lengths {
			lengths[i] = 1 + random.IntN(1+random.IntN(200))
		}
		g := grid{shortestRow: 16, timeMajor: trial%2 == 0}
		l := pack(lengths, g, trial%3 == 0)
		taken := map[int]bool{}
		for answer, cells := range l.cells {
			if len(cells) != lengths[answer] || answer >= l.slots {
				t.Fatalf("%v: answer %d has %d cells and there are %d slots", lengths, answer, len(cells), l.slots)
			}
			place := func(cell int) (row, column int) {
				if g.timeMajor {
					return cell % l.rows, cell / l.rows
				}
				return cell / l.columns, cell % l.columns
			}
			firstRow, firstColumn := place(cells[0])
			for i, cell := range cells {
				row, column := place(cell)
				if taken[cell] || cell >= l.size() || row != firstRow || column != firstColumn+i || column >= l.fullestRow {
					t.Fatalf("%v: token %d of answer %d is misplaced", lengths, i, answer)
				}
				taken[cell] = true
			}
		}
	}
}

func TestPackSharesRows(t *testing.T) {
	l := pack([]int{60, 10, 10, 10, 10, 10, 10}, grid{shortestRow: 16}, false)
	if l.rows != 2 || l.columns != 64 {
		t.Errorf("120 tokens take %d x %d cells, want 2 x 64", l.rows, l.columns)
	}
}

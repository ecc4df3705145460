package logistic

import "github.com/gomlx/gomlx/pkg/core/graph"

// A graph multiplies by a sparse matrix with gathers alone. Scattering is slow on a CPU, and on a GPU adds in another order each time.
//
// A level gives each of its sums the first few of its terms. A longer sum's other terms are added in pieces,
// which are the terms of the next level.
const firstTerms, pieceTerms = 4, 16

// A sparse matrix lists each sum's terms: rows of what it multiplies, each with a factor.
type sparse struct {
	ends    []int32
	rows    []int32
	factors []float32
}

// terms are [sum][term], padded with factors of 0.
type terms struct {
	rows    []int32
	factors []float32
}

func (t *terms) add(rows []int32, factors []float32, width int) {
	var noRows [pieceTerms]int32
	var noFactors [pieceTerms]float32
	t.rows, t.factors = append(append(t.rows, rows...), noRows[:width-len(rows)]...), append(append(t.factors, factors...), noFactors[:width-len(rows)]...)
}

type level struct {
	first, pieces terms
	// rest is each sum's place in the next level, whose sum 0 has no terms.
	rest []int32
}

func (s sparse) levels() []level {
	l, next := level{rest: make([]int32, len(s.ends))}, sparse{ends: []int32{0}}
	sums, start := len(s.ends), int32(0)
	l.first = terms{make([]int32, 0, firstTerms*sums), make([]float32, 0, firstTerms*sums)}
	l.pieces = terms{make([]int32, 0, len(s.rows)*9/8), make([]float32, 0, len(s.rows)*9/8)}
	for i, end := range s.ends {
		cut := min(start+firstTerms, end)
		l.first.add(s.rows[start:cut], s.factors[start:cut], firstTerms)
		for from := cut; from < end; from += pieceTerms {
			next.rows, next.factors = append(next.rows, int32(len(next.rows))), append(next.factors, 1)
			l.pieces.add(s.rows[from:min(from+pieceTerms, end)], s.factors[from:min(from+pieceTerms, end)], pieceTerms)
		}
		if start = end; cut < end {
			l.rest[i], next.ends = int32(len(next.ends)), append(next.ends, int32(len(next.rows)))
		}
	}
	if next.rows == nil {
		return []level{l}
	}
	return append([]level{l}, next.levels()...)
}

// transposed has a sum for each of so many rows.
func (s sparse) transposed(rows int) sparse {
	t := sparse{make([]int32, rows), make([]int32, len(s.rows)), make([]float32, len(s.rows))}
	for _, row := range s.rows {
		t.ends[row]++
	}
	var start int32
	for row, count := range t.ends {
		t.ends[row], start = start, start+count
	}
	start = 0
	for sum, end := range s.ends {
		for ; start < end; start++ {
			at := &t.ends[s.rows[start]]
			t.rows[*at], t.factors[*at] = int32(sum), s.factors[start]
			*at++
		}
	}
	return t
}

// levelArrays is how many arrays a level has on the device: the first terms' rows and factors, the pieces', and the rest.
const levelArrays = 5

// sumGraph adds its steps to apart. Unless a program returns those, XLA works each out again wherever it is gathered from, and takes five times as long.
func sumGraph(x *graph.Node, levels []*graph.Node, apart *[]*graph.Node) *graph.Node {
	weighted := func(rows, factors *graph.Node) *graph.Node {
		return graph.ReduceSum(graph.Mul(graph.Gather(x, rows), factors), 1)
	}
	sums := weighted(levels[0], levels[1])
	if len(levels) > levelArrays {
		pieces := weighted(levels[2], levels[3])
		rest := sumGraph(pieces, levels[levelArrays:], apart)
		sums, *apart = graph.Add(sums, graph.Gather(rest, levels[4])), append(*apart, pieces, rest)
	}
	return sums
}

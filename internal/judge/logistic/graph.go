package logistic

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// graphPass keeps the rows on the device. A pass sends the weights and fetches the gradients, however many rows there are.
type graphPass struct {
	*Design
	run   *graphs.Runner
	lanes int
	// resident is the dense features, the offsets and the targets, and then the levels of the sums by row and by column.
	resident  []*graphs.Array
	rowLevels int
}

func newGraphPass(on *device.Device, d *Design, problems []Problem) (*graphPass, error) {
	p := &graphPass{Design: d, run: graphs.NewRunner(on), lanes: (len(problems) + 7) &^ 7}
	err := graphs.Guard(func() {
		offsets, targets := acrossLanes(problems, d.rows(), p.lanes)
		p.resident = append(p.resident, graphs.Put(p.run, d.Dense, d.rows(), d.Width))
		p.resident = append(p.resident, graphs.Put(p.run, offsets, d.rows(), p.lanes), graphs.Put(p.run, targets, d.rows(), p.lanes))
		if d.SparseWidth > 0 {
			byRow, byColumn := d.sparseSums()
			p.rowLevels = p.putLevels(byRow)
			p.putLevels(byColumn)
		}
	})
	if err != nil {
		p.close()
	}
	return p, err
}

// A sum lists rows of a matrix, each with a factor.
type sum struct {
	rows    []int32
	factors []float32
}

func (s *sum) add(row int, factor float32) {
	s.rows, s.factors = append(s.rows, int32(row)), append(s.factors, factor)
}

// sparseSums returns each row's sum over the sparse weights, and each sparse column's over the rows' residuals.
func (d *Design) sparseSums() (byRow, byColumn []sum) {
	byRow, byColumn = make([]sum, d.rows()), make([]sum, d.SparseWidth)
	for i, s := range d.Sparse {
		byRow[i] = sum{make([]int32, len(s.Columns)), s.Values}
		for k, column := range s.Columns {
			byRow[i].rows[k] = int32(d.Width + int(column))
			byColumn[column].add(i, s.Values[k])
		}
	}
	return byRow, byColumn
}

// fanIn is how many terms are added at one level. A longer sum is made of the level before's, so that nothing
// is scattered: that is slow on a CPU, and on a GPU adds in another order each time.
const fanIn = 8

// putLevels sends each level's rows and factors, as [term][sum], and returns how many levels there are.
func (p *graphPass) putLevels(sums []sum) (levels int) {
	for last := false; !last; levels++ {
		pieces, longest := 0, 1
		for _, s := range sums {
			pieces, longest = pieces+max(1, (len(s.rows)+fanIn-1)/fanIn), max(longest, len(s.rows))
		}
		terms := min(longest, fanIn)
		rows, factors, next := make([]int32, terms*pieces), make([]float32, terms*pieces), make([]sum, len(sums))
		piece := -1
		for i, s := range sums {
			for k := range max(1, len(s.rows)) {
				if k%fanIn == 0 {
					piece++
					next[i].add(piece, 1)
				}
				if k < len(s.rows) {
					rows[k%fanIn*pieces+piece], factors[k%fanIn*pieces+piece] = s.rows[k], s.factors[k]
				}
			}
		}
		p.resident = append(p.resident, graphs.Put(p.run, rows, terms, pieces, 1), graphs.Put(p.run, factors, terms, pieces, 1))
		sums, last = next, pieces == len(sums)
	}
	return levels
}

func sumGraph(x *graph.Node, levels []*graph.Node) *graph.Node {
	for ; len(levels) > 0; levels = levels[2:] {
		var total *graph.Node
		for k := range levels[0].Shape().Dimensions[0] {
			term := func(of *graph.Node) *graph.Node { return graph.Squeeze(graph.Slice(of, graph.AxisElem(k)), 0) }
			product := graph.Mul(graph.Gather(x, term(levels[0])), term(levels[1]))
			if total != nil {
				product = graph.Add(total, product)
			}
			total = product
		}
		x = total
	}
	return x
}

func (p *graphPass) gradientGraph(in []*graph.Node) []*graph.Node {
	weights, dense, offsets, targets, byRow, byColumn := in[0], in[1], in[2], in[3], in[4:][:2*p.rowLevels], in[4+2*p.rowLevels:]
	logOdds := graph.Add(offsets, graph.Einsum("rf,fl->rl", dense, graph.Slice(weights, graph.AxisRange(0, p.Width))))
	if len(byRow) > 0 {
		logOdds = graph.Add(logOdds, sumGraph(weights, byRow))
	}
	residuals := graph.Sub(graph.Sigmoid(logOdds), targets)
	gradients := graph.Einsum("rf,rl->fl", dense, residuals)
	if len(byColumn) > 0 {
		gradients = graph.Concatenate([]*graph.Node{gradients, sumGraph(residuals, byColumn)}, 0)
	}
	return []*graph.Node{gradients}
}

func (p *graphPass) gradients(gradients, weights [][]float32) error {
	return p.run.Within(0, func(run *graphs.Runner) {
		sent := graphs.Compose(run, []int{p.features(), p.lanes}, func(flat []float32) {
			for k, w := range weights {
				for j, v := range w {
					flat[j*p.lanes+k] = v
				}
			}
		})
		program := graphs.Program{Name: "regression_gradient", Variant: fmt.Sprint(p.rowLevels), Build: p.gradientGraph}
		flat := graphs.View[float32](run, run.Run(program, append([]*graphs.Array{sent}, p.resident...)...)[0])
		for k, w := range weights {
			for j := range w {
				gradients[k][j] = flat[j*p.lanes+k]
			}
		}
	})
}

func (p *graphPass) close() {
	p.run.Free(p.resident...)
	p.run.Close()
}

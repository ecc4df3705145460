package logistic

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// plainPass is the reference, and serves processors that have no kernels.
type plainPass struct {
	*Design
	problems []Problem
}

func (p plainPass) gradients(gradients, weights [][]float32) error {
	parallel.Each(len(p.problems), func(k int) {
		sums := make([]float64, p.features())
		for i := 0; weights[k] != nil && i < p.rows(); i++ {
			offset, target := p.problems[k].row(i)
			residual, s := sigmoid(offset+p.Dot(weights[k], i))-target, p.sparse(i)
			for j, v := range p.Row(i) {
				sums[j] += residual * float64(v)
			}
			for n, column := range s.Columns {
				sums[p.Width+int(column)] += residual * float64(s.Values[n])
			}
		}
		for j, sum := range sums {
			gradients[k][j] = float32(sum)
		}
	})
	return nil
}

func (plainPass) close() {}

// The rows are summed in parts. How many depends on the rows alone, so that any number of cores gives the same bits.
const partRows, mostParts = 16384, 16

// kernelPass puts the problems across the lanes of vectors, a panel of them at a time.
type kernelPass struct {
	*Design
	packed       *kernels.Rows
	lanes, parts int
	panels       []panel
}

type panel struct {
	offsets, targets []float32   // [row][lane]
	weights          []float32   // [feature][lane]
	sums             [][]float32 // the same, for each part
}

func newKernelPass(set *kernels.Set, d *Design, problems []Problem) *kernelPass {
	entries := 0
	for _, s := range d.Sparse {
		entries += len(s.Columns)
	}
	p := &kernelPass{Design: d, packed: set.NewRows(d.rows(), d.Width, entries), lanes: set.Width(), parts: min(1+d.rows()/partRows, mostParts)}
	for i := range d.rows() {
		s := d.sparse(i)
		p.packed.Add(d.Row(i), s.Columns, s.Values)
	}
	size := (p.packed.Dense() + d.SparseWidth) * p.lanes
	for some := range slices.Chunk(problems, p.lanes) {
		offsets, targets := acrossLanes(some, p.partStart(p.parts), p.lanes)
		p.panels = append(p.panels, panel{offsets, targets, make([]float32, size), zeros(p.parts, size)})
	}
	return p
}

// acrossLanes lays the problems out as [row][lane], padded with rows and lanes that are never read.
func acrossLanes(problems []Problem, rows, lanes int) (offsets, targets []float32) {
	offsets, targets = make([]float32, rows*lanes), make([]float32, rows*lanes)
	for i := range problems[0].Target {
		for lane, problem := range problems {
			offset, target := problem.row(i)
			offsets[i*lanes+lane], targets[i*lanes+lane] = float32(offset), float32(target)
		}
	}
	return offsets, targets
}

func (p *kernelPass) partStart(part int) int {
	return (p.rows() + p.lanes - 1) / p.lanes * part / p.parts * p.lanes
}

// place is where a feature's lanes begin.
func (p *kernelPass) place(feature int) int {
	if feature >= p.Width {
		feature += p.packed.Dense() - p.Width
	}
	return feature * p.lanes
}

func (p *kernelPass) gradients(gradients, weights [][]float32) error {
	var open []int
	for n, some := range slices.Collect(slices.Chunk(weights, p.lanes)) {
		if slices.ContainsFunc(some, func(w []float32) bool { return w != nil }) {
			open = append(open, n)
		}
	}
	eachLane := func(do func(panel *panel, feature, at, problem int)) {
		parallel.Each(len(open), func(i int) {
			first := open[i] * p.lanes
			for feature := range p.features() {
				at := p.place(feature)
				for k := first; k < min(first+p.lanes, len(weights)); k++ {
					if weights[k] != nil {
						do(&p.panels[open[i]], feature, at+k-first, k)
					}
				}
			}
		})
	}
	eachLane(func(panel *panel, feature, at, k int) { panel.weights[at] = weights[k][feature] })
	parallel.Each(len(open)*p.parts, func(task int) {
		panel, part := &p.panels[open[task/p.parts]], task%p.parts
		clear(panel.sums[part])
		p.packed.AddGradient(panel.sums[part], panel.weights, panel.offsets, panel.targets, p.partStart(part), min(p.partStart(part+1), p.rows()))
	})
	parallel.Each(len(open), func(i int) {
		sums := p.panels[open[i]].sums
		for _, part := range sums[1:] {
			axpy(1, part, sums[0])
		}
	})
	eachLane(func(panel *panel, feature, at, k int) { gradients[k][feature] = panel.sums[0][at] })
	return nil
}

func (*kernelPass) close() {}

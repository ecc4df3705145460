package logistic

import (
	"sync"

	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// onHost is what the methods without a device share.
type onHost struct{}

func (onHost) ready(blocks []kept, _ int) ([]kept, error) { return blocks, nil }
func (onHost) send(int, []float32) error                  { return nil }
func (onHost) close()                                     {}

// plainMethod is the reference, and serves processors that have no kernels.
type plainMethod struct {
	*Task
	onHost
}

func (plainMethod) lanes() int             { return 1 }
func (m plainMethod) pack(b *Block) packed { return plainBlock{b, m.Width} }

type plainBlock struct {
	*Block
	width int
}

func (b plainBlock) arrays() []spill.Array {
	all := []spill.Array{spill.Of(&b.Dense), spill.Of(&b.Ends), spill.Of(&b.Columns), spill.Of(&b.Values)}
	for k := range b.Targets {
		all = append(all, spill.Of(&b.Offsets[k]), spill.Of(&b.Targets[k]))
	}
	return all
}

func (b plainBlock) gradient(problem int, weights []float32, sum *parallel.Sum) error {
	sums, offsets := make([]float64, len(weights)), b.Offsets[problem]
	for i, target := range b.Targets[problem] {
		if target < 0 {
			continue
		}
		dense, logOdds := b.Dense[i*b.width:][:b.width], float64(offsets[i])
		columns, values := b.sparse(i)
		for j, v := range dense {
			logOdds += float64(v) * float64(weights[j])
		}
		for n, column := range columns {
			logOdds += float64(values[n]) * float64(weights[b.width+int(column)])
		}
		residual := Sigmoid(logOdds) - float64(target)
		for j, v := range dense {
			sums[j] += residual * float64(v)
		}
		for n, column := range columns {
			sums[b.width+int(column)] += residual * float64(values[n])
		}
	}
	parallel.Add(sum, sums)
	return nil
}

// kernelMethod puts the problems across the lanes of vectors.
type kernelMethod struct {
	*Task
	onHost
	set     *kernels.Set
	scratch sync.Pool
}

func (m *kernelMethod) lanes() int { return m.set.Width() }

type kernelBlock struct {
	*kernels.Rows
	scratch          *sync.Pool
	offsets, targets [][]float32 // for each panel
}

func (m *kernelMethod) pack(b *Block) packed {
	packed, lanes := &kernelBlock{Rows: m.set.NewRows(b.rows(), m.Width, len(b.Columns)), scratch: &m.scratch}, m.lanes()
	for i := range b.rows() {
		columns, values := b.sparse(i)
		packed.Add(b.Dense[i*m.Width:][:m.Width], columns, values)
	}
	for first := 0; first < m.Problems; first += lanes {
		offsets, targets := b.acrossLanes(first, lanes, roundUp(b.rows(), lanes))
		packed.offsets, packed.targets = append(packed.offsets, offsets), append(packed.targets, targets)
	}
	return packed
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func (b *kernelBlock) arrays() []spill.Array {
	all := []spill.Array{spill.Of(&b.Dense), spill.Of(&b.Entries), spill.Of(&b.Ends)}
	for panel := range b.targets {
		all = append(all, spill.Of(&b.offsets[panel]), spill.Of(&b.targets[panel]))
	}
	return all
}

func (b *kernelBlock) gradient(panel int, weights []float32, sum *parallel.Sum) error {
	gradient, _ := b.scratch.Get().(*[]float32)
	if gradient == nil {
		gradient = new(make([]float32, len(weights), cap(weights)))
	}
	defer b.scratch.Put(gradient)
	clear(*gradient)
	b.AddGradient(*gradient, weights, b.offsets[panel], b.targets[panel])
	parallel.Add(sum, *gradient)
	return nil
}

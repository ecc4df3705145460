package logistic

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// A method finds gradients of the log loss for a panel of problems at a time, which lie across its lanes.
type method interface {
	lanes() int
	// pack lays a block out. It is called for several at a time.
	pack(*Block) packed
	// ready is given all this rank's blocks, and returns those to use. No rank's block has more than so many rows.
	ready(blocks []kept, rows int) ([]kept, error)
	// send is given a panel's weights before each pass.
	send(panel int, weights []float32) error
	close()
}

// A packed block is a method's own form of one.
type packed interface {
	arrays() []spill.Array
	// gradient adds a panel's to sum. It and the weights are [feature][lane].
	gradient(panel int, weights []float32, sum *parallel.Sum) error
}

type kept struct {
	packed
	*spill.Kept
}

func fastestMethod(t *Task) method {
	switch set := kernels.Best(); {
	case t.Device != nil && t.Device.Name() != device.CPU && (set == nil || !graphs.Of(t.Device).Optional):
		return newGraphMethod(t)
	case set == nil:
		return plainMethod{Task: t}
	case t.Problems == 1 && t.SparseWidth == 0:
		return narrowMethod{Task: t, set: set}
	default:
		return &kernelMethod{Task: t, set: set}
	}
}

// A pass goes over all the rows.
type pass struct {
	*Task
	method
	file   *spill.File
	blocks []kept
	panels []panel
}

type panel struct {
	weights []float32
	sum     *parallel.Sum
}

// newPass makes the blocks, and takes their moments on the way.
func newPass(t *Task, m method) (p *pass, known *moments, err error) {
	p, known = &pass{Task: t, method: m, blocks: make([]kept, t.Blocks)}, newMoments(t)
	if p.file, err = t.NewFile(); err != nil {
		return nil, nil, err
	}
	for size := t.features() * m.lanes(); len(p.panels)*m.lanes() < t.Problems; {
		p.panels = append(p.panels, panel{make([]float32, size, size+kernels.Overrun*m.lanes()), parallel.NewSum(size)})
	}
	rows := make([]int, t.Blocks+1)
	err = known.take(func(i int, b *Block) (err error) {
		rows[i], p.blocks[i].packed = b.rows(), m.pack(b)
		p.blocks[i].Kept, err = p.file.Keep(p.blocks[i].arrays()...)
		return err
	})
	if err == nil {
		rows, _, err = parallel.Gather(t.Site, []int{slices.Max(rows)})
	}
	if err == nil {
		p.blocks, err = m.ready(slices.DeleteFunc(p.blocks, func(b kept) bool { return b.packed == nil }), slices.Max(rows))
	}
	if err != nil {
		p.close()
	}
	return p, known, err
}

// gradients sets each problem's at its weights. It passes over those whose weights are nil.
func (p *pass) gradients(gradients, weights [][]float32) error {
	lanes := p.lanes()
	var open []int
	for k, w := range weights {
		if w != nil && !slices.Contains(open, k/lanes) {
			open = append(open, k/lanes)
		}
	}
	p.eachRun(open, weights, func(panel panel, k, first, end int) {
		for j, w := range weights[k][first:end] {
			panel.weights[(first+j)*lanes+k%lanes] = w
		}
	})
	for _, n := range open {
		clear(p.panels[n].sum.Values)
		if err := p.send(n, p.panels[n].weights); err != nil {
			return err
		}
	}
	err := p.EachPart(len(p.blocks), func(i int) error {
		return p.blocks[i].With(func() error {
			return p.EachPart(len(open), func(n int) error {
				return p.blocks[i].gradient(open[n], p.panels[open[n]].weights, p.panels[open[n]].sum)
			})
		})
	})
	for k := 0; err == nil && p.Ranks().Size() > 1 && k < len(weights); k++ {
		if weights[k] != nil {
			err = p.sumOverRanks(p.panels[k/lanes].sum.Values[k%lanes:])
		}
	}
	p.eachRun(open, weights, func(panel panel, k, first, end int) {
		gradient := gradients[k][first:end]
		for j := range gradient {
			gradient[j] = float32(panel.sum.Values[(first+j)*lanes+k%lanes])
		}
	})
	return err
}

// sumOverRanks takes one lane, since other ranks may have other processors, and so other panels.
func (p *pass) sumOverRanks(lane []float64) error {
	inPanel, alone := blas64.Vector{N: p.features(), Inc: p.lanes(), Data: lane}, blas64.Vector{N: p.features(), Inc: 1, Data: make([]float64, p.features())}
	blas64.Copy(inPanel, alone)
	defer blas64.Copy(alone, inPanel)
	return cluster.Sum(p.Ranks(), alone.Data)
}

// eachRun visits the open problems' features in runs, so that a panel's share of them stays in the first cache.
func (p *pass) eachRun(open []int, weights [][]float32, visit func(panel panel, problem, first, end int)) {
	const run, task = 64, 4096
	tasks := (p.features() + task - 1) / task
	parallel.Each(len(open)*tasks, func(i int) {
		n, start := open[i/tasks], i%tasks*task
		for first := start; first < min(start+task, p.features()); first += run {
			for k := n * p.lanes(); k < min((n+1)*p.lanes(), p.Problems); k++ {
				if weights[k] != nil {
					visit(p.panels[n], k, first, min(first+run, p.features()))
				}
			}
		}
	})
}

func (p *pass) close() {
	p.method.close()
	p.file.Close()
}

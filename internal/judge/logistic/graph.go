package logistic

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// cpuLanes keeps a block's arrays in a CPU's caches.
const cpuLanes = 32

// graphMethod keeps the rows on the device, unless they are to wait on disk. A block then costs one call, the weights and the gradients.
// A CPU takes a block for each core, and a GPU all of them as one.
type graphMethod struct {
	*Task
	run     *graphs.Runner
	width   int
	joined  bool
	weights map[int]*graphs.Array // by panel

	mu       sync.Mutex
	size     graphSize // the largest, to which all are padded so that one program serves
	resident []*graphs.Array
}

// graphSize counts the rows, and each level's sums and pieces.
type graphSize struct {
	rows            int
	byRow, byColumn [][2]int
}

func newGraphMethod(t *Task) *graphMethod {
	m := &graphMethod{Task: t, run: graphs.NewRunner(t.Device), width: roundUp(t.Problems, 8), weights: map[int]*graphs.Array{}}
	if m.joined = m.run.GPUGeometry && t.Folder == ""; !m.run.GPUGeometry {
		m.width = min(m.width, cpuLanes)
	}
	return m
}

func (m *graphMethod) lanes() int { return m.width }

type graphBlock struct {
	method           *graphMethod
	dense            []float32
	offsets, targets [][]float32 // for each panel
	byRow, byColumn  []level

	shared []*graphs.Array // by the panels, if it is resident
	own    [][]*graphs.Array
}

func (m *graphMethod) pack(b *Block) packed {
	if m.joined {
		return plainBlock{Block: b}
	}
	return m.layOut(b)
}

func (m *graphMethod) layOut(b *Block) *graphBlock {
	g := &graphBlock{method: m, dense: b.Dense}
	for first := 0; first < m.Problems; first += m.width {
		offsets, targets := b.acrossLanes(first, m.width, b.rows())
		g.offsets, g.targets = append(g.offsets, offsets), append(g.targets, targets)
	}
	if m.SparseWidth > 0 {
		byRow := sparse{b.Ends, make([]int32, len(b.Columns)), b.Values}
		for i, column := range b.Columns {
			byRow.rows[i] = int32(m.Width) + int32(column)
		}
		var laying sync.WaitGroup
		laying.Go(func() { g.byRow = byRow.levels() })
		g.byColumn = byRow.transposed(m.features()).levels()
		laying.Wait()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.size = graphSize{max(m.size.rows, b.rows()), widened(m.size.byRow, g.byRow), widened(m.size.byColumn, g.byColumn)}
	return g
}

func widened(sizes [][2]int, levels []level) [][2]int {
	for i, l := range levels {
		if i == len(sizes) {
			sizes = append(sizes, [2]int{})
		}
		sizes[i] = [2]int{max(sizes[i][0], len(l.rest)), max(sizes[i][1], len(l.pieces.rows)/pieceTerms, 1)}
	}
	return sizes
}

func (m *graphMethod) ready(blocks []kept, rows int) ([]kept, error) {
	if m.joined && len(blocks) > 0 {
		whole := join(blocks)
		if len(whole.Columns) > math.MaxInt32/2 {
			return nil, setting.Errorf("%w: one rank has too many labelled turns to hold at once; give %v", graphs.ErrOutOfMemory, setting.Memory)
		}
		blocks = []kept{{packed: m.layOut(whole)}}
	}
	m.size.rows = max(m.size.rows, rows) // since how a product is summed depends on its shape
	if m.Folder != "" {
		return blocks, nil
	}
	return blocks, parallel.Try(len(blocks), func(i int) error { return graphs.Guard(blocks[i].packed.(*graphBlock).settle) })
}

func join(blocks []kept) *Block {
	var all []*Block
	for _, b := range blocks {
		all = append(all, b.packed.(plainBlock).Block)
	}
	whole := &Block{
		Dense:   concat(all, func(b *Block) []float32 { return b.Dense }),
		Columns: concat(all, func(b *Block) []uint16 { return b.Columns }),
		Values:  concat(all, func(b *Block) []float32 { return b.Values }),
	}
	for k := range all[0].Targets {
		whole.Offsets = append(whole.Offsets, concat(all, func(b *Block) []float32 { return b.Offsets[k] }))
		whole.Targets = append(whole.Targets, concat(all, func(b *Block) []float32 { return b.Targets[k] }))
	}
	before := 0
	for _, b := range all {
		for _, end := range b.Ends {
			whole.Ends = append(whole.Ends, int32(before)+end)
		}
		before += len(b.Columns)
	}
	return whole
}

func concat[T any](blocks []*Block, field func(*Block) []T) []T {
	fields := make([][]T, len(blocks))
	for i, b := range blocks {
		fields[i] = field(b)
	}
	return slices.Concat(fields...)
}

// settle moves the block to the device.
func (b *graphBlock) settle() {
	m := b.method
	settled := graphBlock{method: m, shared: b.putShared(m.run)}
	for panel := range b.targets {
		settled.own = append(settled.own, b.putOwn(m.run, panel))
	}
	*b = settled
	m.mu.Lock()
	defer m.mu.Unlock()
	m.resident = slices.Concat(m.resident, b.shared, slices.Concat(b.own...))
}

func padded[T graphs.Element](run *graphs.Runner, values []T, dims ...int) *graphs.Array {
	return graphs.Compose(run, dims, func(flat []T) { copy(flat, values) })
}

func (b *graphBlock) putShared(run *graphs.Runner) []*graphs.Array {
	size := b.method.size
	arrays := []*graphs.Array{padded(run, b.dense, size.rows, b.method.Width)}
	if !run.GPUGeometry { // where a product with a transposed matrix takes twice as long
		arrays = append(arrays, graphs.Compose(run, []int{b.method.Width, size.rows}, func(flat []float32) {
			for i, width := 0, b.method.Width; i*width < len(b.dense); i++ {
				for j, v := range b.dense[i*width:][:width] {
					flat[j*size.rows+i] = v
				}
			}
		}))
	}
	put := func(levels []level, sizes [][2]int) {
		for i, n := range sizes {
			var l level
			if i < len(levels) {
				l = levels[i]
			}
			arrays = append(arrays, padded(run, l.first.rows, n[0], firstTerms, 1), padded(run, l.first.factors, n[0], firstTerms, 1),
				padded(run, l.pieces.rows, n[1], pieceTerms, 1), padded(run, l.pieces.factors, n[1], pieceTerms, 1), padded(run, l.rest, n[0], 1))
		}
	}
	if len(size.byRow) > 0 {
		put(b.byRow, append([][2]int{{size.rows, size.byRow[0][1]}}, size.byRow[1:]...))
		put(b.byColumn, size.byColumn)
	}
	return arrays
}

// putOwn pads with rows that have no features, and so add nothing to a gradient.
func (b *graphBlock) putOwn(run *graphs.Runner, panel int) []*graphs.Array {
	rows, lanes := b.method.size.rows, b.method.width
	return []*graphs.Array{padded(run, b.offsets[panel], rows, lanes), padded(run, b.targets[panel], rows, lanes)}
}

func (b *graphBlock) arrays() []spill.Array {
	all := []spill.Array{spill.Of(&b.dense)}
	for panel := range b.targets {
		all = append(all, spill.Of(&b.offsets[panel]), spill.Of(&b.targets[panel]))
	}
	for _, levels := range [][]level{b.byRow, b.byColumn} {
		for i := range levels {
			l := &levels[i]
			all = append(all, spill.Of(&l.first.rows), spill.Of(&l.first.factors), spill.Of(&l.pieces.rows), spill.Of(&l.pieces.factors), spill.Of(&l.rest))
		}
	}
	return all
}

func (m *graphMethod) send(panel int, weights []float32) error {
	return graphs.Guard(func() {
		m.run.Free(m.weights[panel])
		m.weights[panel] = graphs.Put(m.run, weights, m.features(), m.width)
	})
}

func (b *graphBlock) gradient(panel int, _ []float32, sum *parallel.Sum) error {
	m := b.method
	return m.run.Within(0, func(run *graphs.Runner) {
		inputs := []*graphs.Array{m.weights[panel]}
		if b.shared != nil {
			inputs = slices.Concat(inputs, b.own[panel], b.shared)
		} else {
			inputs = slices.Concat(inputs, b.putOwn(run, panel), b.putShared(run))
		}
		program := graphs.Program{Name: "regression_gradient", Variant: fmt.Sprint(len(m.size.byRow)), Build: m.gradientGraph}
		parallel.Add(sum, graphs.View[float32](run, run.Run(program, inputs...)[0]))
	})
}

func (m *graphMethod) gradientGraph(in []*graph.Node) []*graph.Node {
	weights, offsets, targets, dense, levels := in[0], in[1], in[2], in[3], in[4:]
	transposed := graph.Transpose(dense, 0, 1)
	if !m.run.GPUGeometry {
		transposed, levels = levels[0], levels[1:]
	}
	byRow, byColumn := levels[:levelArrays*len(m.size.byRow)], levels[levelArrays*len(m.size.byRow):]
	var apart []*graph.Node
	logOdds := graph.Add(offsets, graph.MatMul(dense, graph.Slice(weights, graph.AxisRange(0, m.Width))))
	if len(byRow) > 0 {
		logOdds = graph.Add(logOdds, sumGraph(weights, byRow, &apart))
	}
	residuals := graph.Sub(graph.Sigmoid(logOdds), targets)
	gradients := graph.MatMul(transposed, residuals)
	if len(byColumn) > 0 {
		start := graph.Const(weights.Graph(), int32(0))
		gradients = graph.DynamicUpdateSlice(sumGraph(residuals, byColumn, &apart), gradients, []*graph.Node{start, start})
	}
	return append([]*graph.Node{gradients}, apart...)
}

func (m *graphMethod) close() {
	m.run.Free(slices.AppendSeq(m.resident, maps.Values(m.weights))...)
	m.run.Close()
}

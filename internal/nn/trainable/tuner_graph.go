package trainable

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// graphTuner keeps the table of words on the device, and each Kind as one array, since a call costs the host time for
// every array that it passes. A step sends one array of whole numbers and the schedule, and reads the loss.
type graphTuner struct {
	Tuning
	run    *graphs.Runner
	halved bool
	words  *tensor
	state  [Gradient + 1]*tensor // the Gradient is nil after an update
}

func newGraphTuner(run *graphs.Runner, t Tuning, halved bool) *graphTuner {
	g := &graphTuner{Tuning: t, run: run, halved: halved, words: graphs.Put(run, t.Words.Data, t.Words.Dims...)}
	zeros := make([]float32, t.Size())
	for kind := range Gradient {
		g.Write(kind, zeros)
	}
	return g
}

func (t *graphTuner) Read(kind Kind) []float32 { return graphs.Get[float32](t.run, t.state[kind]) }

func (t *graphTuner) Write(kind Kind, flat []float32) {
	t.run.Free(t.state[kind])
	t.state[kind] = graphs.Put(t.run, flat, len(flat))
}

func (t *graphTuner) Close() { t.run.Free(append(t.state[:], t.words)...) }

const (
	cpuPieceCells = 1024
	// A GPU's piece keeps at most so many bytes for the way back, which leaves room on a card of 8 GB.
	gpuPieceBytes = 5e9
	// bytesKept is for each token, layer and feature.
	bytesKept = 112
)

func (t *graphTuner) pieceCells() int {
	if !t.run.GPUGeometry {
		return cpuPieceCells
	}
	return max(cpuPieceCells, powerOfTwo(gpuPieceBytes/(bytesKept*t.Body.(Marked).Config.Layers*t.Width()))/2)
}

func (t *graphTuner) compile(sheets []Sheet) error {
	return t.run.Rehearse(func(run *graphs.Runner) {
		standIn := *t
		standIn.run = run
		for _, s := range sheets {
			standIn.learn(s, nil)
			standIn.learn(s, Adam.schedule(0, 1))
		}
	})
}

var addGradients = graphs.Program{Name: "tune_add", InPlace: 1, Build: func(in []*node) []*node { return []*node{graph.Add(in[0], in[1])} }}

func (t *graphTuner) learn(piece Sheet, schedule []float32) float64 {
	run, sheet := t.run, t.upload(piece)
	results := run.Run(graphs.Program{Name: "tune_gradient", Build: func(in []*node) []*node {
		return t.gradient(in[0], in[1], in[2], piece.Columns)
	}}, t.state[Current], t.words, sheet)
	gradient, loss := results[0], results[1]
	defer run.Free(sheet, loss)
	if sum := t.state[Gradient]; sum == nil {
		t.state[Gradient] = gradient
	} else {
		t.state[Gradient] = run.Run(addGradients, sum, gradient)[0]
		run.Free(gradient)
	}
	if schedule != nil {
		scheduled := graphs.Put(run, schedule, len(schedule))
		updated := run.Run(Adam.pacedUpdate(1, t.pace), append(t.state[:], scheduled)...)
		run.Free(t.state[Gradient], scheduled)
		copy(t.state[:], append(updated, nil))
	}
	return float64(graphs.Get[float32](run, loss)[0])
}

// pace gives each weight its rate. The marks lie just before the head.
func (t *graphTuner) pace(rate *node) *node {
	end := t.Size() - (t.Width()+1)*t.Head.Outputs()
	g, start := rate.Graph(), end-t.Body.(Marked).Marks*t.Width()
	at := graph.Iota(g, shapes.Make(dtypes.Int32, t.Size()), 0)
	isMark := graph.LogicalAnd(graph.GreaterOrEqual(at, graph.Const(g, int32(start))), graph.LessThan(at, graph.Const(g, int32(end))))
	return graph.Where(isMark, graph.MulScalar(rate, t.MarkPace), rate)
}

// A row of a sheet on the device has these numbers for its cells, one field after another, and then its texts' targets.
// A text is numbered within its row.
const (
	wordField = iota
	marksField
	positionField
	textField   // -1 for padding
	pooledField // the text in whose features it is, or -1
	fields
)

// textsIn is the most that a row holds, since each has at least three tokens.
func textsIn(columns int) int { return columns / 3 }

func (t *graphTuner) upload(s Sheet) *tensor {
	outputs := t.Head.Outputs()
	length := fields*s.Columns + textsIn(s.Columns)*outputs
	return graphs.Stage(t.run, []int{s.Height, length}, func(values []int32) {
		for row := range slices.Chunk(values, length) {
			for i := textField * s.Columns; i < length; i++ {
				row[i] = -1
			}
		}
		for r, texts := range s.Rows {
			row, cell := values[r*length:(r+1)*length:(r+1)*length], 0
			for slot, text := range texts {
				for position, id := range text.IDs {
					cellOf := [fields]int32{id, int32(text.Marks[position]), int32(position), int32(slot), -1}
					if position >= text.PooledFrom {
						cellOf[pooledField] = int32(slot)
					}
					for field, value := range cellOf {
						row[field*s.Columns+cell] = value
					}
					cell++
				}
				for k, target := range text.Targets {
					row[fields*s.Columns+slot*outputs+k] = int32(target)
				}
			}
		}
	})
}

// gradient joins the stages that predict into one graph, and returns the gradient of all the weights and the loss.
func (t *graphTuner) gradient(flat, words, sheet *node, columns int) []*node {
	g, body, rows := flat.Graph(), t.Body.(Marked), sheet.Shape().Dim(0)
	var weights [][]*node
	at := 0
	for _, group := range t.Shapes() {
		var arrays []*node
		for _, dims := range group {
			arrays = append(arrays, graph.Reshape(graph.Slice(flat, graph.AxisRange(at, at+sizeOf(dims))), dims...))
			at += sizeOf(dims)
		}
		weights = append(weights, arrays)
	}
	field := func(i int) *node {
		return graph.Slice(sheet, graph.AxisRange(), graph.AxisRange(i*columns, (i+1)*columns))
	}
	asFloat := func(x *node) *node { return graph.StopGradient(graph.ConvertDType(x, dtypes.Float32)) }
	inline := stage.Inline{OnGPU: t.run.GPUGeometry, Halved: t.halved}

	var bits []int32
	for mark := range body.Marks {
		bits = append(bits, 1<<mark)
	}
	hasMark := graph.BitwiseAnd(graph.Reshape(field(marksField), -1, 1), graph.Const(g, [][]int32{bits}))
	x := graph.Gather(words, graph.Reshape(field(wordField), -1, 1))
	x = inline.Apply(addMarks, weights[len(weights)-2], x, asFloat(graph.MinScalar(hasMark, 1)))
	for group, s := range body.Config.Stages() {
		x = inline.Apply(s, weights[group], x, field(textField), field(positionField))
	}
	slot := graph.Iota(g, shapes.Make(dtypes.Int32, rows, textsIn(columns), columns), 1)
	members := asFloat(graph.Equal(slot, graph.InsertAxes(field(pooledField), 1)))
	shares := graph.Div(members, graph.MaxScalar(graph.ReduceAndKeep(members, graph.ReduceSum, 2), 1))
	features := inline.Apply(meanPool, nil, graph.Reshape(x, rows, columns, -1), shares)
	outputs := inline.Apply(linearHead, weights[len(weights)-1], matrix(features))

	targets := graph.Slice(sheet, graph.AxisRange(), graph.AxisRangeToEnd(fields*columns))
	loss := graph.MulScalar(crossEntropy(outputs, asFloat(graph.Reshape(targets, outputs.Shape().Dimensions...))), t.Weight)
	gradients := graph.Gradient(loss, slices.Concat(weights...)...)
	for i, gradient := range gradients {
		gradients[i] = graph.Reshape(gradient, -1)
	}
	return []*node{graph.Concatenate(gradients, 0), loss}
}

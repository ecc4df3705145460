package trainable

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// Marked is BERT over word vectors that stay as they are. A token also gets a learned vector for each of its marks,
// and a text's features are a mean of its last layer. Its groups of weights are Transformer's, then the marks' vectors.
// It reads only Sheets.
type Marked struct {
	Transformer
	Marks int
}

func (m Marked) shapes() [][][]int {
	return append(m.Transformer.shapes(), [][]int{{m.Marks, m.Width()}})
}

// MarkGain multiplies the marks' vectors. They start from nothing, and so must learn faster than pretrained weights.
const MarkGain = 4

var (
	addMarks = stage.Stage{Name: "marks", Graph: func(in *stage.Operands) *node {
		return graph.Add(in.X, graph.MulScalar(stage.Product(in.Given[0], in.Weights[0]), MarkGain))
	}}
	meanPool = stage.Stage{Name: "mean", Graph: func(in *stage.Operands) *node { return stage.Product(in.Given[0], in.X) }}
)

func (m Marked) forward(p *pass, weights [][]*tensor, x *tensor) (*tensor, stage.Backward) {
	group := 1 + m.Config.Layers
	marked, back := p.Through(x, stage.Step{Stage: addMarks, Weights: weights[group], Group: group, Given: []*tensor{p.marks}})
	return p.Then(marked, back, append(m.steps(p.batch, weights), stage.Step{Stage: meanPool, Given: []*tensor{p.shares}})...)
}

// A Text is one input of a Marked network.
type Text struct {
	Words      [][]float32 // for a Predictor
	IDs        []int32     // for a Tuner: rows of its table
	Marks      []uint32    // for each token, a bit for each of its marks
	PooledFrom int         // the features are the mean over this token and all later ones
	Targets    []float32
}

// A Sheet is a batch that the caller has laid out, and so can keep to a few shapes. Each row's texts lie end to end.
// It is computed as [Height, Columns], whether or not it has that many rows.
type Sheet struct {
	Rows            [][]Text
	Height, Columns int
}

// shortestText makes the per-text arrays of all sheets of one size one shape.
const shortestText = 4

// start uploads a sheet, and returns its texts in the order of their slots.
func (s Sheet) start(run *graphs.Runner, body Marked) (b *batch, x *tensor, texts []Text) {
	l, texts := layout{rows: s.Height, columns: s.Columns}, slices.Concat(s.Rows...)
	l.slots = powerOfTwo(max(len(texts), l.size()/shortestText))
	for i, row := range s.Rows {
		cell := i * s.Columns
		for _, text := range row {
			cells := make([]int, len(text.Words))
			for j := range cells {
				cells[j], cell = cell, cell+1
			}
			l.cells = append(l.cells, cells)
		}
	}
	b = l.upload(run, body.grid())
	compose := func(dims []int, write func(values []float32, slot, token, cell int)) *tensor {
		return graphs.Compose(run, dims, func(values []float32) {
			for slot, cells := range l.cells {
				for token, cell := range cells {
					write(values, slot, token, cell)
				}
			}
		})
	}
	b.marks = compose([]int{l.size(), body.Marks}, func(marks []float32, slot, token, cell int) {
		for mark := range body.Marks {
			marks[cell*body.Marks+mark] = float32(texts[slot].Marks[token] >> mark & 1)
		}
	})
	b.shares = compose([]int{l.slots, l.size()}, func(shares []float32, slot, token, cell int) {
		if text := texts[slot]; token >= text.PooledFrom {
			shares[slot*l.size()+cell] = 1 / float32(len(text.Words)-text.PooledFrom)
		}
	})
	return b, compose([]int{l.size(), body.Width()}, func(x []float32, slot, token, cell int) {
		copy(x[cell*body.Width():], texts[slot].Words[token])
	}), texts
}

// PredictSheet returns all the outputs for each of a sheet's texts, row by row. It runs on run, which must be p's
// runner or one that it has lent.
func (p *Predictor) PredictSheet(run *graphs.Runner, s Sheet) [][]float64 {
	b, x, texts := s.start(run, p.network.Body.(Marked))
	defer b.free(run)
	outputs, _ := p.network.apply(newPass(b, stage.Pass{Run: run}), p.weights, x)
	defer run.Free(x, outputs)
	return readOutputs(run, outputs)[:len(texts)]
}

// ExplainText gives each token the prediction's gradient times its word vector. The row has the given length.
func (p *Predictor) ExplainText(run *graphs.Runner, text Text, columns int) []float64 {
	b, x, _ := Sheet{[][]Text{{text}}, 1, columns}.start(run, p.network.Body.(Marked))
	defer b.free(run)
	outputs, back := p.network.apply(newPass(b, stage.Pass{Run: run, Record: true}), p.weights, x)
	chosen := NewArray(outputs.Dims()...)
	chosen.Data[p.output] = 1
	dx := back(graphs.Put(run, chosen.Data, chosen.Dims...))
	defer run.Free(x, outputs, dx)
	gradients, shares := Array{dx.Dims(), graphs.Get[float32](run, dx)}, make([]float64, len(text.Words))
	for i, word := range text.Words {
		shares[i] = stage.Share(gradients.Row(i), word)
	}
	return shares
}

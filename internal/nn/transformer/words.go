package transformer

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
)

// padding is the text and the id of a token that belongs to no text.
const padding = -1

// lookUpWords gives padding the first word's vector, which no text sees.
var lookUpWords = graphs.Program{Name: "encoder_words", Build: func(in []*graph.Node) []*graph.Node {
	table, ids := in[0], in[1]
	return []*graph.Node{graph.Gather(table, graph.MaxScalar(ids, 0))}
}}

// start lays a batch out, gives the layout to each step, and looks the words up.
func (r *Runner) start(run *graphs.Runner, b batch, texts [][]int32) (steps []stage.Step, x *graphs.Array, err error) {
	size := b.height * b.length
	text, ids, position := slices.Repeat([]int32{padding}, size), slices.Repeat([]int32{padding}, size), make([]int32, size)
	for i, row := range b.rows {
		at := i * b.length
		for slot, t := range row {
			for n, id := range texts[t] {
				text[at], position[at], ids[at] = int32(slot), int32(n), id
				at++
			}
		}
	}
	layout := []*graphs.Array{graphs.Put(run, text, b.height, b.length), graphs.Put(run, position, b.height, b.length)}
	steps = slices.Clone(r.steps)
	for i := range steps {
		steps[i].Given = layout
	}
	if r.words != nil {
		return steps, run.Run(lookUpWords, r.words, graphs.Put(run, ids, b.height, b.length, 1))[0], nil
	}
	x = graphs.Compose(run, []int{b.height, b.length, r.network.Hidden}, func(x []float32) { err = r.readWords(x, ids) })
	return steps, x, err
}

// readWords fills x from the table on disk.
func (r *Runner) readWords(x []float32, ids []int32) error {
	hidden, read := r.network.Hidden, map[int32][]float32{}
	for at, id := range ids {
		if word := x[at*hidden:][:hidden]; id != padding && copy(word, read[id]) == 0 {
			if err := r.network.Words.ReadAt(word, int(id)*hidden); err != nil {
				return err
			}
			read[id] = word
		}
	}
	return nil
}

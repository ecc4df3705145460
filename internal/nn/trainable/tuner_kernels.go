package trainable

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// kernelTuner puts the marks before a bert.Learner, and the pooling and the head after it.
type kernelTuner struct {
	Tuning
	layers            *bert.Learner
	marks, head, bias *kernels.Vector
	arrays            []kernels.Learned
}

func newKernelTuner(set *kernels.Set, t Tuning, short bool) *kernelTuner {
	body := t.Body.(Marked)
	k := &kernelTuner{
		Tuning: t, layers: bert.NewLearner(body.Config, set, cpuPieceCells, short),
		marks: set.NewVector(body.Marks * t.Width()), head: set.NewVector(t.Width() * t.Head.Outputs()), bias: set.NewVector(t.Head.Outputs()),
	}
	k.arrays = append(slices.Concat(k.layers.Arrays...), k.marks, k.head, k.bias)
	return k
}

func (k *kernelTuner) Read(kind Kind) []float32 {
	flat := make([]float32, k.Size())
	for i, array := range slices.Concat(k.Split(flat)...) {
		k.arrays[i].Read(int(kind), array.Data)
	}
	return flat
}

func (k *kernelTuner) Write(kind Kind, flat []float32) {
	for i, array := range slices.Concat(k.Split(flat)...) {
		k.arrays[i].Write(int(kind), array.Data)
	}
}

func (*kernelTuner) Close()                {}
func (*kernelTuner) pieceCells() int       { return cpuPieceCells }
func (*kernelTuner) compile([]Sheet) error { return nil }

func (k *kernelTuner) learn(piece Sheet, schedule []float32) (loss float64) {
	var u *kernels.Update
	if schedule != nil {
		u = &kernels.Update{Rate: schedule[0], Correction: schedule[1], Share: schedule[2], FirstShare: 1 - beta1, SecondShare: 1 - beta2, Epsilon: epsilon}
	}
	texts, width := slices.Concat(piece.Rows...), k.Width()
	var lengths, pooled []int
	var marks []uint32
	for _, text := range texts {
		for token := text.PooledFrom; token < len(text.IDs); token++ {
			pooled = append(pooled, len(marks)+token)
		}
		lengths, marks = append(lengths, len(text.IDs)), append(marks, text.Marks...)
	}
	eachMark := func(tokens []float32, kind int, do func(token, mark []float32)) {
		for token, bits := range marks {
			for mark := 0; bits>>mark > 0; mark++ {
				if bits>>mark&1 == 1 {
					do(tokens[token*width:][:width], k.marks.Values(kind)[mark*width:][:width])
				}
			}
		}
	}
	words := make([]float32, 0, len(marks)*width)
	for _, text := range texts {
		for _, id := range text.IDs {
			words = append(words, k.Words.Row(int(id))...)
		}
	}
	eachMark(words, kernels.Weights, func(token, mark []float32) { AddScaled(token, MarkGain, mark) })

	vectors := k.layers.Forward(words, lengths, pooled)
	rest := vectors
	for _, text := range texts {
		size := (len(text.IDs) - text.PooledFrom) * width
		loss, rest = loss+k.throughHead(rest[:size], text.Targets), rest[size:]
	}
	eachMark(k.layers.Back(vectors, u), kernels.Gradient, func(token, mark []float32) { AddScaled(mark, MarkGain, token) })
	k.head.Learn(nil, u)
	k.bias.Learn(nil, u)
	if u != nil {
		u.Rate *= k.MarkPace
	}
	k.marks.Learn(nil, u)
	return loss
}

// throughHead returns a text's loss, and replaces its pooled tokens' vectors with their gradients.
func (k *kernelTuner) throughHead(vectors, targets []float32) float64 {
	width, n := k.Width(), k.Head.Outputs()
	share, features := float32(width)/float32(len(vectors)), make([]float32, width)
	for vector := range slices.Chunk(vectors, width) {
		AddScaled(features, share, vector)
	}
	head, outputs := k.head.Values(kernels.Weights), make([]float64, n)
	for j, bias := range k.bias.Values(kernels.Weights) {
		outputs[j] = float64(bias)
		for i, feature := range features {
			outputs[j] += float64(feature * head[i*n+j])
		}
	}
	loss, slopes := k.Head.loss(outputs, targets)
	dHead, dToken := k.head.Values(kernels.Gradient), make([]float32, width)
	for j := range slopes {
		slope := float32(slopes[j] * k.Weight)
		k.bias.Values(kernels.Gradient)[j] += slope
		for i, feature := range features {
			dHead[i*n+j] += slope * feature
			dToken[i] += share * slope * head[i*n+j]
		}
	}
	for vector := range slices.Chunk(vectors, width) {
		copy(vector, dToken)
	}
	return loss * k.Weight
}

// AddScaled adds scale times x to a vector.
func AddScaled(to []float32, scale float32, x []float32) {
	blas32.Implementation().Saxpy(len(x), scale, x, 1, to, 1)
}

package sentence

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// A plainHead does in plain Go what the network's last blocks do. It runs once for each text, so needs no kernels.
type plainHead struct {
	pooling string
	steps   []plainStep
}

// A plainStep is a dense layer or, if it has no weights, the scaling to unit length.
type plainStep struct {
	stored []weights.Stored // a matrix, and perhaps a bias
	tanh   bool
	read   [][]float32
}

func (h plainHead) load() (plainHead, error) {
	h.steps = slices.Clone(h.steps)
	for i, step := range h.steps {
		for _, stored := range step.stored {
			w, err := stored.ReadFinite()
			if err != nil {
				return h, err
			}
			h.steps[i].read = append(h.steps[i].read, w)
		}
	}
	return h, nil
}

// pool takes a text's next token into what is pooled so far, which at first is nil.
func (h plainHead) pool(pooled, token []float32) []float32 {
	switch {
	case pooled == nil:
		return slices.Clone(token)
	case h.pooling == "max":
		for i, v := range token {
			pooled[i] = max(pooled[i], v)
		}
	case h.pooling != "cls":
		for i, v := range token {
			pooled[i] += v
		}
	}
	return pooled
}

func (h plainHead) finish(v []float32, tokens int) []float32 {
	switch h.pooling {
	case "mean":
		divide(v, float64(tokens))
	case "mean_sqrt_len":
		divide(v, math.Sqrt(float64(tokens)))
	}
	for _, step := range h.steps {
		if step.read == nil {
			divide(v, math.Sqrt(dot(v, v)+1e-24))
		} else {
			v = step.dense(v)
		}
	}
	return v
}

func (s plainStep) dense(x []float32) (y []float32) {
	for row := range slices.Chunk(s.read[0], len(x)) {
		sum := dot(row, x)
		if len(s.read) > 1 {
			sum += float64(s.read[1][len(y)])
		}
		if s.tanh {
			sum = math.Tanh(sum)
		}
		y = append(y, float32(sum))
	}
	return y
}

func dot(a, b []float32) float64 {
	return blas32.DDot(blas32.Vector{N: len(a), Data: a, Inc: 1}, blas32.Vector{N: len(b), Data: b, Inc: 1})
}

func divide(v []float32, by float64) {
	for i := range v {
		v[i] /= float32(by)
	}
}

package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// flushRows is how many rows are summed in float32 before they join the float64 gradient.
const flushRows = 256

// objective is a design's negative log posterior, as a function of x = w / scale. The scale
// evens out the curvature, which differs by thousands between a rare word and turn length.
type objective struct {
	*design
	heldOut span
	scale   []float64
	partial []float32

	// The last evaluation, since the optimiser asks for the loss and the gradient separately.
	at       []float64
	weights  weights
	loss     float64
	gradient []float64
}

func newObjective(d *design, heldOut span) *objective {
	n := d.width + d.sparseWidth
	o := &objective{
		design: d, heldOut: heldOut, scale: make([]float64, n), partial: make([]float32, d.width),
		weights: weights{make([]float32, d.width), make([]float64, d.sparseWidth)}, gradient: make([]float64, n),
	}
	for i, offset := range d.offset {
		if heldOut.has(i) {
			continue
		}
		// A fitted model is surer than its start, which leaves about a third of the curvature.
		curvature := sigmoid(offset) * sigmoid(-offset) / 3
		for j, v := range d.row(i) {
			o.scale[j] += curvature * float64(v) * float64(v)
		}
		if d.sparse != nil {
			for _, e := range d.sparse[i] {
				o.scale[d.width+int(e.column)] += curvature * float64(e.value*e.value)
			}
		}
	}
	for j, curvature := range o.scale {
		o.scale[j] = 1 / math.Sqrt(1+curvature)
	}
	return o
}

func (o *objective) evaluate(x []float64) {
	if slices.Equal(x, o.at) {
		return
	}
	o.at, o.loss = append(o.at[:0], x...), 0
	for j, v := range x {
		w := v * o.scale[j]
		o.loss += w * w / 2
		o.gradient[j] = w
		if j < o.width {
			o.weights.dense[j] = float32(w)
		} else {
			o.weights.sparse[j-o.width] = w
		}
	}
	for from := 0; from < len(o.target); from += flushRows {
		o.addRows(from, min(from+flushRows, len(o.target)))
	}
	for j, s := range o.scale {
		o.gradient[j] *= s
	}
}

func (o *objective) addRows(from, to int) {
	clear(o.partial)
	bySparse := o.gradient[o.width:]
	for i := from; i < to; i++ {
		if o.heldOut.has(i) {
			continue
		}
		z := o.logOdds(o.weights, i)
		tail := math.Exp(-math.Abs(z))
		o.loss += max(z, 0) + math.Log1p(tail) - o.target[i]*z
		p := 1 / (1 + tail)
		if z < 0 {
			p *= tail
		}
		residual := p - o.target[i]
		blas32.Implementation().Saxpy(o.width, float32(residual), o.row(i), 1, o.partial, 1)
		if o.sparse != nil {
			for _, e := range o.sparse[i] {
				bySparse[e.column] += residual * float64(e.value)
			}
		}
	}
	for j, v := range o.partial {
		o.gradient[j] += float64(v)
	}
}

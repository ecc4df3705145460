package encoder

import (
	"fmt"
	"math"

	"github.com/mechtrace/mechtrace/encoder/internal/pca"
)

// The values of Reduction.Kind.
const (
	kindNGrams   = "ngrams-1"
	kindPCA      = "pca"
	kindTruncate = "truncate"
)

const maxWidth = 1 << 16

// A Reduction takes an encoder's Width numbers down to the Dim that a model uses.
// It is plain data for a model file, and holds no text. JSON leaves out the
// arrays, which are better stored as binary; any of them may be empty.
type Reduction struct {
	Kind  string `json:"kind"` // "ngrams-1" (builtin), "pca" or "truncate"
	Width int    `json:"width"`
	Dim   int    `json:"dim"`
	// Prefix is put before every text, for an encoder that was trained with one, as E5 was.
	Prefix string `json:"prefix,omitempty"`

	Weights    []float32 `json:"-"` // Width: builtin's weight for each column
	Mean       []float32 `json:"-"` // Width
	Components []float32 `json:"-"` // Width x Dim, row-major
}

// Validate reports whether r, perhaps read from a damaged file, is whole.
func (r *Reduction) Validate() error {
	if r == nil {
		return fmt.Errorf("the encoder's reduction is missing")
	}
	if r.Width < 1 || r.Width > maxWidth || r.Dim < 1 || r.Dim > r.Width {
		return fmt.Errorf("the encoder's reduction goes from %d dimensions to %d, which is impossible", r.Width, r.Dim)
	}
	var weights, mean int
	switch r.Kind {
	case kindNGrams:
		weights, mean = r.Width, r.Width
	case kindPCA:
		mean = r.Width
	case kindTruncate:
	default:
		return fmt.Errorf("the encoder's reduction is of the unknown kind %q; a newer mechtrace may read it", r.Kind)
	}
	for _, array := range []struct {
		name   string
		values []float32
		want   int
	}{{"weights", r.Weights, weights}, {"mean", r.Mean, mean}, {"components", r.Components, mean * r.Dim}} {
		if len(array.values) != array.want {
			return fmt.Errorf("the encoder's reduction has %d numbers for its %s, not %d", len(array.values), array.name, array.want)
		}
		for _, v := range array.values {
			if !(-1e6 < v && v < 1e6) {
				return fmt.Errorf("the encoder's reduction has the impossible value %g in its %s", v, array.name)
			}
		}
	}
	return nil
}

// A projector applies a Reduction one row at a time, so no row can affect another.
type projector struct {
	*Reduction
	origin []float32 // the image of the zero vector
}

func (r *Reduction) projector() projector {
	p := projector{r, make([]float32, r.Dim)}
	for j, m := range r.Mean {
		pca.AddScaled(p.origin, -m, r.Components[j*r.Dim:])
	}
	return p
}

// dense writes x's unit-length image to dst, and returns the length before scaling.
func (p projector) dense(dst, x []float32) float64 {
	if p.Kind == kindTruncate {
		copy(dst, x)
		return unit(dst)
	}
	copy(dst, p.origin)
	for j, v := range x {
		pca.AddScaled(dst, v, p.Components[j*p.Dim:])
	}
	return unit(dst)
}

func (p projector) sparse(dst []float32, x pca.Row) {
	copy(dst, p.origin)
	for n, j := range x.Index {
		pca.AddScaled(dst, x.Value[n], p.Components[int(j)*p.Dim:])
	}
	unit(dst)
}

// gradient returns the derivative of direction . dense(x) with respect to x.
func (p projector) gradient(x []float32, direction []float64) []float32 {
	y := make([]float32, p.Dim)
	gradient := make([]float32, p.Width)
	length := p.dense(y, x)
	if length == 0 {
		return gradient
	}
	along := dot(direction, y)
	inner := make([]float64, p.Dim)
	for k := range inner {
		inner[k] = (direction[k] - along*float64(y[k])) / length
	}
	for j := range gradient {
		if p.Kind != kindTruncate {
			gradient[j] = float32(dot(inner, p.Components[j*p.Dim:]))
		} else if j < p.Dim {
			gradient[j] = float32(inner[j])
		}
	}
	return gradient
}

// unit scales v to unit length and returns the length it had. A vector that is only
// rounding error has no direction: it becomes the first axis, and its length counts as 0.
func unit(v []float32) float64 {
	length := pca.Normalize(v)
	if length > 1e-5 && !math.IsInf(length, 0) {
		return length
	}
	clear(v)
	v[0] = 1
	return 0
}

func dot(a []float64, b []float32) (sum float64) {
	for i, v := range a {
		sum += v * float64(b[i])
	}
	return sum
}

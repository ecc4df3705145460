// Package pca finds the principal components of dense or sparse rows, deterministically.
package pca

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"
)

// A Basis maps a row x to (x - Mean) Components.
type Basis struct {
	Mean []float32
	// Components is width x dim, row-major, by falling variance. Columns beyond the
	// data's rank are zero: new rows must not vary where the fitted ones never did.
	Components []float32
}

// Rows are of about unit length and held in float32, so smaller variances are rounding error.
const (
	leastVariance = 1e-9
	leastShare    = 1e-6 // of the largest variance
)

// Dense fits dim components to rows of the given width. Row i counts repeats[i] times.
func Dense(ctx context.Context, rows, repeats []float32, width, dim int) (Basis, error) {
	shares := sharesOf(repeats)
	sum := make([]float64, width)
	for i, share := range shares {
		for j, v := range rows[i*width : (i+1)*width] {
			sum[j] += share * float64(v)
		}
	}

	// Products are float32 for speed; blocks are added in float64 so that error does not grow.
	const block = 1024
	centred := make([]float32, block*width)
	product := general(width, width, make([]float32, width*width))
	covariance := make([]float64, width*width)
	for first := 0; first < len(shares); first += block {
		if err := ctx.Err(); err != nil {
			return Basis{}, err
		}
		n := min(block, len(shares)-first)
		for i := range n {
			scale := math.Sqrt(shares[first+i])
			for j, v := range rows[(first+i)*width : (first+i+1)*width] {
				centred[i*width+j] = float32(scale * (float64(v) - sum[j]))
			}
		}
		x := general(n, width, centred)
		blas32.Gemm(blas.Trans, blas.NoTrans, 1, x, x, 0, product)
		for j, v := range product.Data {
			covariance[j] += float64(v)
		}
	}
	components, err := leadingVectors(mat.NewSymDense(width, covariance), dim)
	if err != nil {
		return Basis{}, err
	}
	return newBasis(sum, components), nil
}

// leadingVectors returns the first dim eigenvectors as columns, and zeros for those without variance.
func leadingVectors(covariance *mat.SymDense, dim int) (*mat.Dense, error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil, errors.New("the principal components did not converge")
	}
	var all mat.Dense
	eigen.VectorsTo(&all)
	values := eigen.Values(nil) // ascending
	n := len(values)
	leading := mat.NewDense(n, dim, nil)
	for k := range min(dim, n) {
		if values[n-1-k] <= max(leastVariance, leastShare*values[n-1]) {
			break
		}
		leading.SetCol(k, mat.Col(nil, n-1-k, &all))
	}
	return leading, nil
}

// newBasis makes each component's largest entry positive, since its sign is otherwise arbitrary.
func newBasis(mean []float64, components *mat.Dense) Basis {
	width, dim := components.Dims()
	b := Basis{make([]float32, width), make([]float32, width*dim)}
	largest := make([]float64, dim)
	for j := range width {
		b.Mean[j] = float32(mean[j])
		for k, v := range components.RawRowView(j) {
			if math.Abs(v) > math.Abs(largest[k]) {
				largest[k] = v
			}
		}
	}
	for j := range width {
		for k, v := range components.RawRowView(j) {
			b.Components[j*dim+k] = float32(v * math.Copysign(1, largest[k]))
		}
	}
	return b
}

func sharesOf(repeats []float32) []float64 {
	var total float64
	for _, r := range repeats {
		total += float64(r)
	}
	shares := make([]float64, len(repeats))
	for i, r := range repeats {
		shares[i] = float64(r) / total
	}
	return shares
}

func general(rows, columns int, data []float32) blas32.General {
	return blas32.General{Rows: rows, Cols: columns, Stride: columns, Data: data}
}

// AddScaled adds a times x to y.
func AddScaled(y []float32, a float32, x []float32) {
	blas32.Implementation().Saxpy(len(y), a, x, 1, y, 1)
}

// Normalize scales v to unit length, unless it is zero, and returns the length it had.
func Normalize(v []float32) float64 {
	var sum float64
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	length := math.Sqrt(sum)
	if length > 0 {
		for i, x := range v {
			v[i] = float32(float64(x) / length)
		}
	}
	return length
}

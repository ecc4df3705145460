package pca

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Row lists the entries of a sparse row that are not zero.
type Row struct {
	Index []int32
	Value []float32
}

// Sparse fits dim components to sparse rows by subspace iteration from a fixed random
// start, never forming the covariance. The last components are approximate, but span
// nearly as much variance as the exact ones. Row i counts repeats[i] times.
func Sparse(ctx context.Context, rows []Row, repeats []float32, width, dim int) (Basis, error) {
	const spare, passes = 16, 4
	c := covariance{rows: rows, shares: sharesOf(repeats), mean: make([]float64, width)}
	for i, row := range rows {
		for n, j := range row.Index {
			c.mean[j] += c.shares[i] * float64(row.Value[n])
		}
	}

	k := min(dim+spare, width)
	random := rand.New(rand.NewPCG(1, 2))
	q := mat.NewDense(width, k, nil)
	q.Apply(func(_, _ int, _ float64) float64 { return random.Float64() - 0.5 }, q)
	for range passes {
		if err := ctx.Err(); err != nil {
			return Basis{}, err
		}
		q = c.times(q)
		orthonormalize(q)
	}

	var small, components mat.Dense
	small.Mul(q.T(), c.times(q))
	rotation, err := leadingVectors(mat.NewSymDense(k, small.RawMatrix().Data), dim)
	if err != nil {
		return Basis{}, err
	}
	components.Mul(q, rotation)
	return newBasis(c.mean, &components), nil
}

type covariance struct {
	rows   []Row
	shares []float64
	mean   []float64
}

// times multiplies by q. Workers share out q's columns, so their number cannot change the result.
func (c covariance) times(q *mat.Dense) *mat.Dense {
	width, k := q.Dims()
	product := mat.NewDense(width, k, nil)
	step := max(48, (k+runtime.GOMAXPROCS(0)-1)/runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for first := 0; first < k; first += step {
		last := min(first+step, k)
		workers.Go(func() {
			c.multiply(product.Slice(0, width, first, last).(*mat.Dense), q.Slice(0, width, first, last).(*mat.Dense))
		})
	}
	workers.Wait()
	return product
}

func (c covariance) multiply(product, q *mat.Dense) {
	width, k := q.Dims()
	in, out := make([]float32, width*k), make([]float32, width*k)
	shift := make([]float64, k)
	for j := range width {
		for n, v := range q.RawRowView(j) {
			in[j*k+n] = float32(v)
			shift[n] += c.mean[j] * float64(in[j*k+n])
		}
	}
	// The centred scores have mean zero, so the rows need no centring on the way back.
	score := make([]float32, k)
	for i, row := range c.rows {
		for n, s := range shift {
			score[n] = float32(-s)
		}
		for n, j := range row.Index {
			AddScaled(score, row.Value[n], in[int(j)*k:])
		}
		for n, j := range row.Index {
			AddScaled(out[int(j)*k:int(j+1)*k], row.Value[n]*float32(c.shares[i]), score)
		}
	}
	for j := range width {
		row := product.RawRowView(j)
		for n := range row {
			row[n] = float64(out[j*k+n])
		}
	}
}

// orthonormalize runs modified Gram-Schmidt on q's columns, zeroing those that add nothing.
func orthonormalize(q *mat.Dense) {
	columns := mat.DenseCopyOf(q.T())
	k, _ := columns.Dims()
	for a := range k {
		v := columns.RawRowView(a)
		before := floats.Norm(v, 2)
		for b := range a {
			u := columns.RawRowView(b)
			floats.AddScaled(v, -floats.Dot(u, v), u)
		}
		scale := 0.0
		if after := floats.Norm(v, 2); after > 1e-5*before {
			scale = 1 / after
		}
		floats.Scale(scale, v)
	}
	q.Copy(columns.T())
}

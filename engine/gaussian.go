package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mechtrace/mechtrace/engine/internal/rows"
)

const (
	ridge     = 1e-4 // on the diagonal of every covariance
	minWeight = 2    // the turns that a state needs to be fitted
)

// fitGaussian returns the weighted least-squares fit to the moments. It fails
// only when rounding has left them indefinite.
func fitGaussian(m *Moments, frame Frame) (g Gaussian, ok bool) {
	d, width := len(frame.Centre), frame.Width()
	mean := mat.NewVecDense(width, floats.ScaleTo(make([]float64, width), 1/m.Weight, m.Sum))
	scatter := mat.NewSymDense(width, slices.Clone(m.Square))
	scatter.SymRankOne(scatter, -m.Weight, mean)

	var residual mat.Matrix = scatter
	if width > d {
		a, ok := regress(scatter, d)
		if !ok {
			return g, false
		}
		g.A = a.RawMatrix().Data
		b := residualMap(g.A, d)
		var product mat.Dense
		product.Product(b, mat.DenseCopyOf(scatter), b.T())
		residual = &product
		var shifted mat.VecDense
		shifted.MulVec(b, mean)
		mean = &shifted
	}

	g.Mu, g.Q = make([]float64, d), make([]float64, d*d)
	for i := range d {
		g.Mu[i] = mean.AtVec(i) + float64(frame.Centre[i])
		for j := i; j < d; j++ {
			q := residual.At(i, j) / m.Weight
			g.Q[i*d+j], g.Q[j*d+i] = q, q
		}
		g.Q[i*d+i] += ridge
	}
	return g, true
}

// regress returns A = S_xu (S_uu + I)^-1 from the scatter of (x, u).
func regress(scatter *mat.SymDense, d int) (*mat.Dense, bool) {
	uu := mat.NewSymDense(d, nil)
	uu.CopySym(scatter.SliceSym(d, 2*d).(*mat.SymDense))
	for i := range d {
		uu.SetSym(i, i, uu.At(i, i)+1)
	}
	var factor mat.Cholesky
	var transposed mat.Dense
	if !factor.Factorize(uu) || factor.SolveTo(&transposed, mat.DenseCopyOf(scatter).Slice(d, 2*d, 0, d)) != nil {
		return nil, false
	}
	return mat.DenseCopyOf(transposed.T()), true
}

// residualMap returns [I, -A], which takes (x, u) to x - A u.
func residualMap(a []float64, d int) *mat.Dense {
	b := mat.NewDense(d, 2*d, nil)
	for i := range d {
		b.Set(i, i, 1)
		floats.ScaleTo(b.RawRowView(i)[d:], -1, a[i*d:(i+1)*d])
	}
	return b
}

// logDensity writes log N(x; Mu + A u, Q) as a form in the frame's features.
// It fails when Q is not positive definite.
func (g *Gaussian) logDensity(frame Frame) (f Form, ok bool) {
	d := len(g.Mu)
	var factor mat.Cholesky
	var precision mat.SymDense
	if !factor.Factorize(mat.NewSymDense(d, g.Q)) || factor.InverseTo(&precision) != nil {
		return f, false
	}
	offset := mat.NewVecDense(d, nil)
	for i, mu := range g.Mu {
		offset.SetVec(i, mu-float64(frame.Centre[i]))
	}
	square, linear := mat.DenseCopyOf(&precision), mat.NewVecDense(d, nil)
	linear.MulVec(square, offset)
	f.Constant = -(mat.Dot(offset, linear) + factor.LogDet() + float64(d)*math.Log(2*math.Pi)) / 2
	if len(g.A) > 0 {
		b := residualMap(g.A, d)
		var wideSquare mat.Dense
		var wideLinear mat.VecDense
		wideSquare.Product(b.T(), square, b)
		wideLinear.MulVec(b.T(), linear)
		square, linear = &wideSquare, &wideLinear
	}
	square.Scale(-0.5, square)
	f.Square, f.Linear = square.RawMatrix().Data, linear.RawVector().Data
	return f, true
}

func (f Form) minus(other Form) Form {
	return Form{
		Square:   floats.SubTo(make([]float64, len(f.Square)), f.Square, other.Square),
		Linear:   floats.SubTo(make([]float64, len(f.Linear)), f.Linear, other.Linear),
		Constant: f.Constant - other.Constant,
	}
}

// total returns the weighted sum of the form over the turns behind m.
func (f Form) total(m *Moments) float64 {
	return floats.Dot(f.Square, m.Square) + floats.Dot(f.Linear, m.Sum) + f.Constant*m.Weight
}

// shrink moves the covariances the given share of the way to their pool. The pool
// takes in D turns' worth of a sphere of its own size, which steadies a small corpus.
func shrink(gaussians [2]*Gaussian, moments [2]*Moments, share float64) {
	d, n := len(gaussians[0].Mu), moments[0].Weight+moments[1].Weight
	pool := make([]float64, d*d)
	for k, g := range gaussians {
		floats.AddScaled(pool, moments[k].Weight/n, g.Q)
	}
	trace, total := mat.Trace(mat.NewDense(d, d, pool)), n+float64(d)
	floats.Scale(n/total, pool)
	for i := range d {
		pool[i*d+i] += trace / total
	}
	for _, g := range gaussians {
		floats.Scale(1-share, g.Q)
		floats.AddScaled(g.Q, share, pool)
	}
}

// at is the form's value at one turn's features.
func (f Form) at(frame Frame, c *Conversation, turn int) float64 {
	width := frame.Width()
	z := mat.NewVecDense(width, nil)
	rows.Fill(z.RawVector().Data, frame.Centre, frame.Silence, c.Vectors, c.Speakers, turn)
	return mat.Inner(z, mat.NewDense(width, width, f.Square), z) + mat.Dot(z, mat.NewVecDense(width, f.Linear)) + f.Constant
}

package pca

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestAgreesWithGonum(t *testing.T) {
	const n, width, dim = 1500, 40, 5 // more rows than a block, and more columns than the subspace
	random := rand.New(rand.NewPCG(1, 1))
	data, weights := mat.NewDense(n, width, nil), make([]float64, n)
	dense, sparse, repeats := make([]float32, n*width), make([]Row, n), make([]float32, n)
	for i := range n {
		repeats[i] = float32(1 + random.IntN(4))
		weights[i] = float64(repeats[i])
		for j := range width {
			if random.IntN(3) == 0 {
				v := float32((1 + random.NormFloat64()) * math.Pow(0.85, float64(j)))
				dense[i*width+j] = v
				data.Set(i, j, float64(v))
				sparse[i] = Row{append(sparse[i].Index, int32(j)), append(sparse[i].Value, v)}
			}
		}
	}
	var exact stat.PC
	var want mat.Dense
	exact.PrincipalComponents(data, weights)
	exact.VectorsTo(&want)

	for name, fit := range map[string]func() (Basis, error){
		"dense":  func() (Basis, error) { return Dense(t.Context(), dense, repeats, width, dim) },
		"sparse": func() (Basis, error) { return Sparse(t.Context(), sparse, repeats, width, dim) },
	} {
		basis, err := fit()
		if err != nil {
			t.Fatal(err)
		}
		for j, got := range basis.Mean {
			if want := stat.Mean(mat.Col(nil, j, data), weights); math.Abs(float64(got)-want) > 1e-6 {
				t.Errorf("%s: mean %d is %g, want %g", name, j, got, want)
			}
		}
		for k := range dim {
			var cosine float64
			for j := range width {
				cosine += float64(basis.Components[j*dim+k]) * want.At(j, k)
			}
			if !(math.Abs(math.Abs(cosine)-1) < 1e-5) {
				t.Errorf("%s: component %d has cosine %g with the exact one", name, k, cosine)
			}
		}
	}
}

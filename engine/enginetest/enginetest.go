// Package enginetest is the conformance suite that every engine passes. Its data
// is embedded, so a compiled test binary runs anywhere.
package enginetest

import (
	"math"
	"testing"

	"github.com/mechtrace/mechtrace/engine"
)

// Tolerance bounds an engine's error.
type Tolerance struct {
	Absolute float64 // of posteriors and parameters
	Relative float64 // of the ELBO
}

// The tolerances for an engine whose matrix products are in each precision.
var (
	Float64 = Tolerance{Absolute: 1e-6, Relative: 1e-6}
	Float32 = Tolerance{Absolute: 2e-3, Relative: 1e-5}
)

// Run checks e against reference values, against sums over every path, and for
// the properties that the model's mathematics promises.
func Run(t *testing.T, e engine.Engine, tolerance Tolerance) {
	s := suite{e, tolerance}
	t.Run("Golden", s.golden)
	t.Run("EveryPath", s.everyPath)
	t.Run("Products", s.products)
	t.Run("BoundRises", s.boundRises)
	t.Run("Batching", s.batching)
	t.Run("Shards", s.shards)
	t.Run("Ranks", s.ranks)
	t.Run("Resume", s.resume)
	t.Run("Recovery", s.recovery)
	t.Run("Hold", s.hold)
	t.Run("SoftEveryPath", s.softEveryPath)
	t.Run("SoftRecovery", s.softRecovery)
	t.Run("Degenerate", s.degenerate)
	t.Run("Concurrent", s.concurrent)
	t.Run("Cancel", s.cancel)
}

type suite struct {
	engine engine.Engine
	Tolerance
}

// rounding is the tolerance between two runs that differ only in the order of their sums.
func (s suite) rounding() Tolerance {
	if s.Tolerance == Float64 {
		return Tolerance{Absolute: 1e-7, Relative: 1e-9}
	}
	return s.Tolerance
}

func (s suite) fit(t *testing.T, data []engine.Conversation, structure engine.Structure, o engine.Options) *engine.Fitted {
	t.Helper()
	fitted, err := engine.Fit(t.Context(), s.engine, engine.InMemory(data), structure, o)
	must(t, err)
	return fitted
}

func (s suite) apply(t *testing.T, p *engine.Params, data []engine.Conversation) []engine.Posterior {
	t.Helper()
	posteriors, err := engine.Apply(t.Context(), s.engine, p, data)
	must(t, err)
	return posteriors
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near fails at the first value, NaN included, that is off by more than absolute + relative |want|.
func near(t *testing.T, what string, got, want []float64, absolute, relative float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: %d values, want %d", what, len(got), len(want))
		return
	}
	for i := range got {
		if gap := math.Abs(got[i] - want[i]); !(gap <= absolute+relative*math.Abs(want[i])) {
			t.Errorf("%s[%d] = %.12g, want %.12g (off by %.2g)", what, i, got[i], want[i], gap)
			return
		}
	}
}

// flatP lists the first n group states' halves of a table indexed like P.
func flatP(p [2][4][4]float64, n int) (flat []float64) {
	for _, rows := range p[:n] {
		for _, row := range rows {
			flat = append(flat, row[:]...)
		}
	}
	return flat
}

func flatPi(pi [2][2]float64) []float64 { return append(pi[0][:], pi[1][:]...) }

func (tol Tolerance) sameFit(t *testing.T, got, want *engine.Fitted) {
	t.Helper()
	near(t, "ELBO", got.ELBO, want.ELBO, 0, tol.Relative)
	near(t, "score", got.Score, want.Score, tol.Absolute, 0)
	near(t, "soft", flatSoft(got.Params.Soft), flatSoft(want.Params.Soft), tol.Absolute, 0)
	near(t, "Pi", flatPi(got.Params.Pi), flatPi(want.Params.Pi), tol.Absolute, 0)
	near(t, "P", flatP(got.Params.P, 2), flatP(want.Params.P, 2), tol.Absolute, 0)
	tol.sameGaussian(t, "T0", got.Params.T0, want.Params.T0)
	tol.sameGaussian(t, "T1", got.Params.T1, want.Params.T1)
}

func (tol Tolerance) sameGaussian(t *testing.T, state string, got, want engine.Gaussian) {
	t.Helper()
	near(t, state+" mean", got.Mu, want.Mu, tol.Absolute, 0)
	near(t, state+" regression", got.A, want.A, tol.Absolute, 0)
	near(t, state+" covariance", got.Q, want.Q, tol.Absolute, 0)
}

func (tol Tolerance) samePosterior(t *testing.T, got, want engine.Posterior) {
	t.Helper()
	near(t, "group", got.Group, want.Group, tol.Absolute, 0)
	near(t, "reasoning", got.Reasoning, want.Reasoning, tol.Absolute, 0)
}

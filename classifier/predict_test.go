package classifier

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func randomClassifier(dim int, counts ...int) *Classifier {
	random := rand.New(rand.NewPCG(11, 12))
	c := &Classifier{Dim: dim, Counts: counts}
	for range c.shape().size() {
		c.Weights = append(c.Weights, float32(random.NormFloat64()))
	}
	return c
}

func TestPredictOnAStoredNetwork(t *testing.T) {
	// Hidden units relu(x0 + 2 x1) and relu(1 - x1); logits h0, h1 + 2 and 100.
	const stored = `{"dim": 2, "class_counts": [90, 10, 0], "weights": [1, 2, 0, -1,  0, 1,  1, 0, 0, 1, 0, 0,  0, 2, 100]}`
	var c Classifier
	if err := json.Unmarshal([]byte(stored), &c); err != nil || c.Validate() != nil {
		t.Fatal(err, c.Validate())
	}
	p := must(c.Predict([]float32{1, 0, 0, 2}))
	// Logits are (1, 3) and (4, 2). Calibration makes class 0 the likelier in both rows.
	first, second := 1/(1+9*math.Exp(-2)), 1/(1+9*math.Exp(2))
	if !slices.Equal(p.Class, []int{1, 0}) || !floats.EqualApprox(p.Evidence, []float64{first, second}, 1e-12) ||
		!floats.EqualApprox(p.Probability, []float64{1 - first, first, 0, 1 - second, second, 0}, 1e-12) {
		t.Errorf("got %+v", p)
	}
}

func TestPredictDoesNotDependOnBatching(t *testing.T) {
	for _, dim := range []int{7, 130, 259} {
		c := randomClassifier(dim, 5, 3, 2)
		x, _ := clusters(13, dim, 0, 3*tileRows+5)
		all := must(c.Predict(x))
		for row := range all.Class {
			alone := must(c.Predict(x[row*dim:][:dim]))
			if alone.Class[0] != all.Class[row] || !slices.Equal(alone.Probability, all.Probability[row*3:][:3]) {
				t.Fatalf("%d dimensions, row %d: %v alone, %v among others", dim, row, alone.Probability, all.Probability[row*3:][:3])
			}
		}
	}
}

func TestPredictRefusesBadVectors(t *testing.T) {
	c := randomClassifier(2, 1, 1)
	if p, err := c.Predict(nil); err != nil || len(p.Class) != 0 {
		t.Errorf("no rows: %v, %v", p, err)
	}
	if _, err := c.Predict(make([]float32, 3)); err == nil {
		t.Error("a row and a half was accepted")
	}
	x := make([]float32, 2*200)
	x[2*70], x[2*199] = float32(math.NaN()), float32(math.NaN())
	if _, err := c.Predict(x); err == nil || !strings.Contains(err.Error(), "vector 71 ") {
		t.Errorf("got %v", err)
	}
	for _, bad := range [][]float32{{1}, x[2*70:][:2]} {
		if _, _, err := c.EvidenceGradient(bad); err == nil {
			t.Errorf("EvidenceGradient accepted %v", bad)
		}
	}
}

func TestEvidenceGradientMatchesFiniteDifferences(t *testing.T) {
	c := randomClassifier(6, 50, 7, 0, 20)
	x, _ := clusters(14, 6, 0, 1)
	logOddsAt := func(i int, shift float32) float64 {
		moved := slices.Clone(x)
		moved[i] += shift
		p := must(c.Predict(moved))
		return math.Log(p.Evidence[0] / p.Probability[0])
	}
	logOdds, gradient, err := c.EvidenceGradient(x)
	if err != nil || math.Abs(logOdds-logOddsAt(0, 0)) > 1e-9 || floats.Norm(gradient, 2) < 0.1 {
		t.Fatalf("log-odds %v, want %v; gradient %v; %v", logOdds, logOddsAt(0, 0), gradient, err)
	}
	for i, got := range gradient {
		if want := (logOddsAt(i, 1e-3) - logOddsAt(i, -1e-3)) / 2e-3; math.Abs(got-want) > 2e-3 {
			t.Errorf("dimension %d: gradient %g, finite difference %g", i, got, want)
		}
	}

	c.Counts[0] = 0
	if logOdds, gradient, _ = c.EvidenceGradient(x); !math.IsInf(logOdds, 1) || floats.Norm(gradient, 2) != 0 {
		t.Errorf("with no example of class 0: %v, %v", logOdds, gradient)
	}
}

func TestValidateFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(*Classifier){
		"0 dimensions":           func(c *Classifier) { c.Dim = 0 },
		"negative count":         func(c *Classifier) { c.Counts[1] = -1 },
		"fewer than two classes": func(c *Classifier) { c.Counts[1] = 0 },
		"has 19 weights":         func(c *Classifier) { c.Weights = c.Weights[1:] },
		"weight 4":               func(c *Classifier) { c.Weights[4] = float32(math.Inf(1)) },
	} {
		c := randomClassifier(3, 4, 5)
		damage(c)
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	c := randomClassifier(128, 8, 7, 6, 5, 4, 3, 2, 1)
	x, _ := clusters(15, 128, 0, 20000)
	for b.Loop() {
		must(c.Predict(x))
	}
	b.ReportMetric(20000*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

package logistic

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// madeUp has words whose frequencies fall as in speech, and five problems for each question: all rows, and four folds.
func madeUp(rows, width, words, perRow, questions int) (*Design, []Problem) {
	r := rand.New(rand.NewPCG(1, 2))
	d, zipf := NewDesign(rows, width), rand.NewZipf(r, 1.1, 2, uint64(words-1))
	d.Sparse, d.SparseWidth = make([]Sparse, rows), words
	for i := range rows {
		for j := range width {
			d.Row(i)[j] = float32(r.NormFloat64() / math.Sqrt(float64(width)))
		}
		d.Row(i)[0] = 5
		for range int(r.ExpFloat64() * float64(perRow)) {
			d.Sparse[i] = Sparse{append(d.Sparse[i].Columns, uint16(zipf.Uint64())), append(d.Sparse[i].Values, 0.3)}
		}
	}
	var problems []Problem
	for range questions {
		truth, p := vector(d.features()), Problem{Target: make([]float64, rows), Offset: make([]float64, rows)}
		for j := range truth[1:] {
			truth[j+1] = float32(r.NormFloat64())
		}
		for i := range rows {
			if p.Offset[i] = r.NormFloat64() - 2; r.Float64() < sigmoid(p.Offset[i]+d.Dot(truth, i)) {
				p.Target[i] = 1
			}
		}
		for fold := range 5 {
			p.HeldOut = Span{fold * rows / 4, (fold + 1) * rows / 4}
			problems = append(problems, p)
		}
	}
	return d, problems
}

// At the optimum each weight is minus its gradient, which the plain pass gives in float64.
func wantOptimum(t *testing.T, d *Design, problems []Problem, weights [][]float32, err error) {
	t.Helper()
	gradients := zeros(len(problems), d.features())
	if err = errors.Join(err, plainPass{d, problems}.gradients(gradients, weights)); err != nil {
		t.Fatal(err)
	}
	for k := range problems {
		for j, g := range gradients[k] {
			if tolerance := map[bool]float64{true: 0.05, false: 0.01}[j < d.Width]; !(math.Abs(float64(weights[k][j]+g)) < tolerance) {
				t.Fatalf("problem %d: weight %d is %v, and its gradient %v", k, j, weights[k][j], g)
			}
		}
	}
}

func TestEveryBackendReachesTheOptimum(t *testing.T) {
	d, problems := madeUp(300, 9, 50, 6, 7)
	t.Run("plain", func(t *testing.T) {
		weights, err := solve(t.Context(), plainPass{d, problems}, d, problems)
		wantOptimum(t, d, problems, weights, err)
	})
	dense := &Design{Dense: d.Dense, Width: d.Width}
	devicetest.Each(t, func(t *testing.T, on *device.Device) {
		for _, d := range []*Design{d, dense} {
			weights, err := Solve(t.Context(), on, d, problems)
			wantOptimum(t, d, problems, weights, err)
		}
	})
}

func TestAProblemsWeightsDependOnNeitherTheCoresNorTheOthers(t *testing.T) {
	d, problems := madeUp(2*partRows, 3, 20, 2, 1)
	all, err := Solve(t.Context(), nil, d, problems)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if alone, _ := Solve(t.Context(), nil, d, problems[3:4]); err != nil || !reflect.DeepEqual(alone[0], all[3]) {
		t.Errorf("got %v, and among others %v, %v", alone, all[3], err)
	}
}

func TestAStepsTrafficDoesNotGrowWithTheRows(t *testing.T) {
	on := devicetest.GPUGeometry(t, device.F32)
	traffic := func(rows int) [3]int64 {
		d, problems := madeUp(rows, 4, 20, 3, 1)
		p, err := newGraphPass(on, d, problems)
		if err != nil {
			t.Fatal(err)
		}
		defer p.close()
		before := p.run.Usage()
		if err := p.gradients(zeros(5, d.features()), zeros(5, d.features())); err != nil {
			t.Fatal(err)
		}
		after := p.run.Usage()
		return [3]int64{after.Calls - before.Calls, after.BytesTo - before.BytesTo, after.BytesFrom - before.BytesFrom}
	}
	if few, many := traffic(20), traffic(2000); few != many || few[0] != 3 {
		t.Errorf("calls and bytes are %v for few rows, and %v for many", few, many)
	}
}

func TestSolveStopsWhenCancelledAndRefusesNaN(t *testing.T) {
	d, problems := madeUp(50, 3, 5, 2, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, nil, d, problems); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	d.Dense[4] = float32(math.NaN())
	if _, err := Solve(t.Context(), nil, d, problems); err == nil {
		t.Error("fitted NaN")
	}
}

func BenchmarkPass(b *testing.B) {
	d, problems := madeUp(100_000, 156, 30_000, 40, 6)
	for _, on := range []*device.Device{devicetest.CPU(b), devicetest.XLA(b, device.F32)} {
		p, err := newPass(on, d, problems)
		if err != nil {
			b.Fatal(err)
		}
		gradients, weights := zeros(len(problems), d.features()), zeros(len(problems), d.features())
		p.gradients(gradients, weights)
		b.Run(on.Name(), func(b *testing.B) {
			for b.Loop() {
				p.gradients(gradients, weights)
			}
		})
		p.close()
	}
}

package classifier

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// clusters draws counts[k] unit vectors of each class k, pulled towards axis k.
func clusters(seed uint64, dim int, pull float64, counts ...int) (x []float32, labels []int) {
	random := rand.New(rand.NewPCG(seed, 7))
	for class, count := range counts {
		for range count {
			row := make([]float64, dim)
			for i := range row {
				row[i] = random.NormFloat64()
			}
			row[class%dim] += pull
			floats.Scale(1/floats.Norm(row, 2), row)
			x, labels = append(x, convert[float32](row)...), append(labels, class)
		}
	}
	return x, labels
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustTrain(t *testing.T, d *device.Device, x []float32, labels []int, classes int, o Options) (*Classifier, *Report) {
	t.Helper()
	c, report, err := Train(t.Context(), d, x, len(x)/len(labels), labels, classes, o)
	if err != nil {
		t.Fatal(err)
	}
	return c, report
}

func TestPublishedLossTable(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains six runs to the end")
	}
	counts := []int{1452, 5, 151, 53, 19, 29, 10, 2}
	options := Options{Recipe: Published, Rates: []float64{1e-6, 1e-5, 1e-4, 1e-3, 0.5, 2.9}, Seeds: 1}
	want := []float64{6.2401, 6.1479, 5.2370, 0.0886, 0.00967, 0.009665}
	tolerance := []float64{0.02, 0.02, 0.02, 0.002, 1e-4, 1e-5}

	// The 1,721 turns repeat two vectors, and a vector that carries the weight of its copies gives
	// the same loss at a hundredth of the cost. With the same two in every class, the luck of the
	// last weight sample cancels, so one seed is enough. The benchmark checks 1,721 distinct vectors.
	x, labels := clusters(1, 128, 0, 2, 2, 2, 2, 2, 2, 2, 2)
	x = slices.Repeat(x[:2*128], 8)
	var allX []float32
	var allLabels, distinct []int
	for class, count := range counts {
		for i := range count {
			row := 2*class + i%2
			allX, allLabels, distinct = append(allX, x[row*128:][:128]...), append(allLabels, class), append(distinct, row)
		}
	}
	p := must(newProblem(allX, allLabels, shape{128, 8}, must(newGrid(options))))
	merged := &batch{x, labels, make([]float64, len(labels))}
	for i, row := range distinct {
		merged.weight[row] += p.all.weight[i]
	}
	p.all = merged

	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		_, report, err := p.train(t.Context(), d, options)
		if err != nil {
			t.Fatal(err)
		}
		for i, run := range report.Runs {
			t.Logf("rate %g: %.7f", run.Rate, run.FinalLoss)
			if math.Abs(run.FinalLoss-want[i]) > tolerance[i] {
				t.Errorf("rate %g: final loss %.7f, want %g ± %g", run.Rate, run.FinalLoss, want[i], tolerance[i])
			}
		}
	})
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	x, labels := clusters(2, 5, 1, tileRows, 0, 17, 8) // more than one tile, and a class with no example
	for _, recipe := range []string{Balanced, Published} {
		p := must(newProblem(x, labels, shape{5, 4}, must(newGrid(Options{Recipe: recipe, Seeds: 1}))))
		random := newRandomness(p, 3)
		params, noise := p.startParams(random.start(), 0), random.noise()
		params[p.size()] = -1.5 // a rho large enough for the data to pull on it
		o := newObjective(p.shape, p.klWeight)
		o.evaluate(params, noise, p.all, true)
		for i, got := range slices.Clone(o.gradient) {
			at := func(shift float64) float64 {
				moved := slices.Clone(params)
				moved[i] += shift
				return o.evaluate(moved, noise, p.all, false)
			}
			if want := (at(1e-6) - at(-1e-6)) / 2e-6; math.Abs(got-want) > 1e-8 {
				t.Errorf("%s, parameter %d: gradient %g, finite difference %g", recipe, i, got, want)
			}
		}
	}
}

func TestBackendsAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
	// More rows than lossRows, and enough of them that a CPU takes the published runs in groups.
	x, labels := clusters(4, 22, 2, 1900, 300, 0, 41)
	scaledBy := func(by float32) []float32 {
		scaled := slices.Clone(x)
		for i := range scaled {
			scaled[i] *= by
		}
		return scaled
	}
	cases := map[string]struct {
		x       []float32
		classes int
		Options
	}{
		"balanced":              {x, 4, Options{Seed: 5, Steps: 40}},
		"clipped, many classes": {scaledBy(20), 17, Options{Seed: 5, Steps: 10, Seeds: 2}},
		"published":             {x, 4, Options{Recipe: Published, Seed: 5, Steps: 25, Seeds: 2, Rates: []float64{0.01, 0.1, 0.3}}},
	}
	for name, c := range cases {
		want, wantReport := mustTrain(t, devicetest.CPU(t), c.x, labels, c.classes, c.Options)
		for precision, tolerance := range map[string]float64{"f64": 1e-9, "f32": 1e-4} {
			t.Run(name+"/"+precision, func(t *testing.T) {
				devicetest.EachXLA(t, precision, func(t *testing.T, d *device.Device) {
					got, report := mustTrain(t, d, c.x, labels, c.classes, c.Options)
					for i, run := range report.Runs {
						wantRun := wantReport.Runs[i]
						if !floats.EqualApprox(append(run.Curve, run.FinalLoss), append(wantRun.Curve, wantRun.FinalLoss), tolerance) {
							t.Errorf("run %d:\n got %v\nwant %v", i, run, wantRun)
						}
					}
					// Weights are stored as float32 whatever the precision.
					if gap := floats.Distance(convert[float64](got.Weights), convert[float64](want.Weights), math.Inf(1)); !(gap <= max(tolerance, 2e-7)) {
						t.Errorf("weights differ by %g", gap)
					}
				})
			})
		}
	}
}

func TestLearnsHeldOutClasses(t *testing.T) {
	x, labels := clusters(6, 16, 4, 1500, 60, 0, 240)
	heldOut, truth := clusters(7, 16, 4, 1500, 60, 0, 240)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		steps := 0
		c, report := mustTrain(t, d, x, labels, 4, Options{Progress: func(done, total int) { steps = done }})
		if steps != 1000 || len(report.Runs) != 2 || report.Runs[report.Winner].FinalLoss > report.Runs[1-report.Winner].FinalLoss {
			t.Errorf("%d steps, %d runs, winner %d", steps, len(report.Runs), report.Winner)
		}
		p := must(c.Predict(heldOut))
		found := make([]int, 4)
		for i, class := range p.Class {
			if class == truth[i] {
				found[class]++
			}
			if class == 2 || p.Probability[i*4+2] != 0 {
				t.Fatalf("row %d is given the class that had no example", i)
			}
		}
		for class, count := range c.Counts {
			if float64(found[class]) < 0.9*float64(count) {
				t.Errorf("class %d: recalled %d of %d", class, found[class], count)
			}
		}
		if mean := floats.Sum(p.Evidence) / 1800; math.Abs(mean-300.0/1800) > 0.03 {
			t.Errorf("mean probability of evidence %.3f is not near the true share 0.167", mean)
		}
	})
}

func TestSeedFixesTheResult(t *testing.T) {
	x, labels := clusters(8, 9, 2, 40, 30)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		first, _ := mustTrain(t, d, x, labels, 2, Options{Seed: 1, Steps: 20})
		again, _ := mustTrain(t, d, x, labels, 2, Options{Seed: 1, Steps: 20})
		other, _ := mustTrain(t, d, x, labels, 2, Options{Seed: 2, Steps: 20})
		if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
			t.Error("the weights must follow from the seed")
		}
	})
}

func TestDivergedRunsAreDropped(t *testing.T) {
	x, labels := clusters(9, 6, 2, 20, 20)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		c, report := mustTrain(t, d, x, labels, 2, Options{Recipe: Published, Rates: []float64{1e30, 0.01}, Seeds: 1, Steps: 30})
		if !report.Runs[0].Diverged || report.Runs[1].Diverged || report.Winner != 1 || c.Validate() != nil {
			t.Errorf("report %+v", report)
		}
		if _, err := json.Marshal(report); err != nil {
			t.Error(err)
		}
		_, _, err := Train(t.Context(), d, x, 6, labels, 2, Options{Recipe: Published, Rates: []float64{1e30, 1e31}, Seeds: 1, Steps: 30})
		if err == nil || !strings.Contains(err.Error(), "diverged") {
			t.Errorf("got %v", err)
		}
	})
}

func TestDegenerateDataGivesProbabilities(t *testing.T) {
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		for name, x := range map[string][]float32{"one dimension": {1, -1}, "zeros": make([]float32, 6), "identical rows": {0, 1, 0, 0, 1, 0}} {
			c, _ := mustTrain(t, d, x, []int{0, 1}, 2, Options{Steps: 100})
			for _, p := range must(c.Predict(x)).Evidence {
				if !(p > 0 && p < 1) {
					t.Errorf("%s: probability %v", name, p)
				}
			}
		}
	})
}

func TestTrainStopsWhenCancelled(t *testing.T) {
	x, labels := clusters(10, 4, 2, 5, 5)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		steps := 0
		_, _, err := Train(ctx, d, x, 4, labels, 2, Options{Progress: func(done, _ int) { steps = done; cancel() }})
		if !errors.Is(err, context.Canceled) || steps != 1 {
			t.Errorf("got %v after %d steps", err, steps)
		}
	})
}

func TestTrainRefusesBadInput(t *testing.T) {
	x := []float32{1, 0, 0, 1}
	for want, c := range map[string]struct {
		x            []float32
		labels       []int
		dim, classes int
		Options
	}{
		"unknown classifier recipe": {x, []int{0, 1}, 2, 2, Options{Recipe: "best"}},
		"not a positive number":     {x, []int{0, 1}, 2, 2, Options{Rates: []float64{0}}},
		"cannot be negative":        {x, []int{0, 1}, 2, 2, Options{Steps: -1}},
		"dimensions, not 0":         {nil, []int{0, 1}, 0, 2, Options{}},
		"two classes, not 1":        {x, []int{0, 0}, 2, 1, Options{}},
		"need 6 numbers":            {x, []int{0, 1, 1}, 2, 2, Options{}},
		"vector 2 holds NaN":        {[]float32{1, 0, float32(math.NaN()), 1}, []int{0, 1}, 2, 2, Options{}},
		"label 2 is -1":             {x, []int{0, -1}, 2, 2, Options{}},
		"label some turns":          {x, []int{1, 1}, 2, 2, Options{}},
	} {
		_, _, err := Train(t.Context(), devicetest.CPU(t), c.x, c.dim, c.labels, c.classes, c.Options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkBalancedRecipe(b *testing.B) {
	x, labels := clusters(16, 128, 2, 1452, 5, 151, 53, 19, 29, 10, 2)
	for _, d := range []*device.Device{devicetest.CPU(b), devicetest.XLA(b, device.F32)} {
		b.Run(d.Name(), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := Train(b.Context(), d, x, 128, labels, 8, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAutoCompilesOnlyWhereThatPays(t *testing.T) {
	devicetest.XLA(t, device.F32)
	auto := must(device.Open(device.Options{}))
	if !graphs.Of(auto).Optional || kernels.Best() == nil {
		return // there is no choice to make
	}
	for _, c := range []struct {
		recipe string
		dim    int
		onCPU  bool
	}{{Balanced, 128, true}, {Balanced, xlaPaysFrom, false}, {Published, 8, false}} {
		x, labels := clusters(17, c.dim, 2, 2, 2)
		p := must(newProblem(x, labels, shape{c.dim, 2}, must(newGrid(Options{Recipe: c.recipe}))))
		chosen := must(newTrainer(auto, p, newRandomness(p, 0).start()))
		if _, onCPU := chosen.(*cpuTrainer); onCPU != c.onCPU {
			t.Errorf("%+v: got a %T", c, chosen)
		}
		chosen.close()
	}
}

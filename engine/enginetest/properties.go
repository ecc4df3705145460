package enginetest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/engine"
)

// load returns a batch of the data, centred on zero, and its number of turns.
func load(t testing.TB, e engine.Engine, dim int, data []engine.Conversation) (batch engine.Batch, turns int) {
	batch, err := e.Load(t.Context(), engine.Frame{Centre: make([]float32, dim)}, data)
	must(t, err)
	t.Cleanup(func() { must(t, batch.Close()) })
	for _, c := range data {
		turns += len(c.Speakers)
	}
	return batch, turns
}

// products holds both products to 1e-5 of their size, which TF32's 10 bits would miss.
func (s suite) products(t *testing.T) {
	const dim, turns = 37, 4201
	w := newWorld(2, 1, 8, false, 0)
	data, z := []engine.Conversation{w.plain(4100, 3, dim), w.plain(101, 2, dim)}, mat.NewDense(turns, dim, nil)
	for i, v := range slices.Concat(data[0].Vectors, data[1].Vectors) {
		z.RawMatrix().Data[i] = float64(v)
	}
	batch, _ := load(t, s.engine, dim, data)
	same := func(what string, got, want []float64) {
		near(t, what, got, want, s.rounding().Relative*floats.Norm(want, math.Inf(1)), 0)
	}

	square := mat.NewDense(dim, dim, w.noise(dim*dim, 1))
	square.Add(square, mat.DenseCopyOf(square.T()))
	form := engine.Form{Square: square.RawMatrix().Data, Linear: w.noise(dim, 1), Constant: 0.25}
	got, want := make([]float64, turns), make([]float64, turns)
	must(t, batch.Observe(t.Context(), form))
	must(t, batch.Fetch(t.Context(), engine.PerTurn{Evidence: got}))
	weights, sum, outer := make([]float64, turns), make([]float64, dim), mat.NewDense(dim, dim, nil)
	for i := range turns {
		want[i] = mat.Inner(z.RowView(i), square, z.RowView(i)) + floats.Dot(form.Linear, z.RawRowView(i)) + form.Constant
		weights[i] = max(0, w.NormFloat64())
		floats.AddScaled(sum, weights[i], z.RawRowView(i))
		outer.RankOne(outer, weights[i], z.RowView(i), z.RowView(i))
	}
	same("form", got, want)

	m, err := batch.Moments(t.Context(), weights)
	must(t, err)
	same("weight", []float64{m.Weight}, []float64{floats.Sum(weights)})
	same("sum", m.Sum, sum)
	same("square", m.Square, outer.RawMatrix().Data)
}

func (s suite) boundRises(t *testing.T) {
	for seed := range uint64(5) {
		w, data := awkward(seed)
		batch, turns := load(t, s.engine, w.Dim, data)
		must(t, batch.Store(t.Context(), engine.PerTurn{Evidence: w.noise(turns, 3)}))
		var bounds []float64
		for sweep := range 10 {
			counts, err := batch.Update(t.Context(), transitions(w.Params))
			must(t, err)
			if bounds = append(bounds, counts.Bound); sweep > 0 && !(counts.Bound >= bounds[sweep-1]-1e-9) {
				t.Fatalf("seed %d: the bound fell: %v", seed, bounds)
			}
		}
		if bounds[9] < bounds[0]+0.1 {
			t.Errorf("seed %d: sweeps did not raise the bound: %v", seed, bounds)
		}
	}
}

func (s suite) batching(t *testing.T) {
	w, data := awkward(3)
	reversed := slices.Clone(data)
	slices.Reverse(reversed)
	crowded := slices.Concat([]engine.Conversation{w.plain(5001, 11, w.Dim)}, reversed, []engine.Conversation{w.plain(13000, 2, w.Dim)})
	together, among := s.apply(t, w.Params, data), s.apply(t, w.Params, crowded)
	for i := range data {
		alone := s.apply(t, w.Params, data[i:i+1])[0]
		s.rounding().samePosterior(t, together[i], alone)
		s.rounding().samePosterior(t, among[len(data)-i], alone)
	}

	options := engine.Options{Rounds: 4, KeepLast: true}
	fitted := s.fit(t, data, w.Structure, options)
	s.rounding().sameFit(t, s.fit(t, reversed, w.Structure, options), fitted)
	if again := s.fit(t, data, w.Structure, options); !reflect.DeepEqual(again, fitted) {
		t.Error("the same fit gave other numbers the second time")
	}
}

// recovery fits data drawn from the model, with few labels or none, and finds the states of new data.
func (s suite) recovery(t *testing.T) {
	w := newWorld(4, 8, 8, false, 5)
	data := w.corpus([2]int{100, 3}, [2]int{500, 4}, [2]int{400, 2})
	data[1].Labels, data[2].Labels = nil, nil
	fresh, truth := w.draw(800, 3)
	// Silent members' states are partly chance, so the true parameters set the standard.
	agreement := func(q engine.Posterior) []float64 {
		return []float64{stat.Correlation(q.Group, truth.Group, nil), stat.Correlation(q.Reasoning, truth.Reasoning, nil)}
	}
	standard := agreement(s.apply(t, w.Params, []engine.Conversation{fresh})[0])
	if !(floats.Min(standard) > 0.7) {
		t.Errorf("under the true parameters, r with the group's and the members' states is only %.2f", standard)
	}
	for name, o := range map[string]engine.Options{"informed": {Rounds: 5, KeepLast: true}, "k-means": {Rounds: 2, KeepLast: true, KMeans: true}} {
		p := s.fit(t, data, w.Structure, o).Params
		near(t, name+" T0 mean", p.T0.Mu, w.T0.Mu, 0.06, 0)
		near(t, name+" T1 mean", p.T1.Mu, w.T1.Mu, 0.06, 0)
		near(t, name+" T1 covariance", p.T1.Q, w.T1.Q, 0.025, 0)

		got, right := s.apply(t, p, []engine.Conversation{fresh})[0], 0
		for turn, j := range fresh.Speakers {
			if i := turn*fresh.Members + int(j); math.Round(got.Reasoning[i]) == truth.Reasoning[i] {
				right++
			}
		}
		if right < 780 {
			t.Errorf("%s: only %d of 800 speakers' states are right", name, right)
		}
		near(t, name+" r with the true states", agreement(got), standard, 0.06, 0)
	}
}

func (s suite) hold(t *testing.T) {
	w, data := awkward(5)
	var sum [2][]float64
	var n [2]float64
	for k := range sum {
		sum[k] = make([]float64, w.Dim)
	}
	for _, c := range data {
		for turn, y := range c.Labels {
			if turn > 0 && y >= 0 {
				floats.Add(sum[min(y, 1)], vector(&c, turn, w.Dim))
				n[min(y, 1)]++
			}
		}
	}
	held := s.fit(t, data, w.Structure, engine.Options{Rounds: 3, KeepLast: true, Hold: true})
	near(t, "T0 mean", held.Params.T0.Mu, floats.ScaleTo(sum[0], 1/n[0], sum[0]), s.Absolute, 0)
	near(t, "T1 mean", held.Params.T1.Mu, floats.ScaleTo(sum[1], 1/n[1], sum[1]), s.Absolute, 0)
	if !slices.IsSorted(held.ELBO) || held.ELBO[3] < held.ELBO[0]+1 {
		t.Errorf("the transitions were not learned: ELBO %v", held.ELBO)
	}
	free := s.fit(t, data, w.Structure, engine.Options{})
	near(t, "first ELBO", held.ELBO[:1], free.ELBO, 0, s.Relative)
}

func (s suite) concurrent(t *testing.T) {
	w, data := awkward(6)
	want := s.apply(t, w.Params, data)
	var group sync.WaitGroup
	for i := range data {
		group.Go(func() {
			got, err := engine.Apply(t.Context(), s.engine, w.Params, data[i:i+1])
			if err != nil {
				t.Error(err)
				return
			}
			s.rounding().samePosterior(t, got[0], want[i])
		})
	}
	group.Wait()
}

func (s suite) cancel(t *testing.T) {
	w, data := awkward(7)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rounds := 0
	_, fitErr := engine.Fit(ctx, s.engine, engine.InMemory(data), w.Structure, engine.Options{Rounds: 9, Progress: func(int, int) {
		rounds++
		cancel()
	}})
	_, applyErr := engine.Apply(ctx, s.engine, w.Params, data)
	if !errors.Is(fitErr, context.Canceled) || !errors.Is(applyErr, context.Canceled) || rounds != 1 {
		t.Errorf("after %d rounds, Fit gave %v and Apply gave %v", rounds, fitErr, applyErr)
	}
}

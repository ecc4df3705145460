package enginetest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/engine"
)

func (s suite) degenerate(t *testing.T) {
	const dim = 8
	w := newWorld(11, dim, 8, false, 2)
	one := func(c engine.Conversation) []engine.Conversation { return []engine.Conversation{c} }
	changed := func(turns int, change func(i int, v float32) float32) []engine.Conversation {
		c := w.plain(turns, 3, dim)
		for i, v := range c.Vectors {
			c.Vectors[i] = change(i, v)
		}
		return one(c)
	}
	identical := changed(60, func(int, float32) float32 { return 0.3 })
	spoiled := w.plain(9, 2, dim)
	spoiled.Vectors[2*dim+1] = float32(math.NaN())
	few := w.plain(5, 2, dim)
	few.Labels = []int8{0, 0, 3, 0, 7}
	// Two of its turns are labelled as evidence, but nothing sets them apart, so they cannot hold T1.
	starved := w.plain(5, 2, dim)
	starved.Labels, starved.Feedback = few.Labels, make([]int8, 5)
	clear(starved.Vectors)

	for _, c := range []struct {
		name           string
		data           []engine.Conversation
		structure      engine.Structure
		kmeans         bool
		warning, cause string
	}{
		{name: "one-turn conversations", data: w.corpus([2]int{1, 1}, [2]int{1, 3}, [2]int{90, 2}, [2]int{1, 2})},
		{name: "only one-turn conversations", data: w.corpus([2]int{1, 1}, [2]int{1, 3}), cause: "labelled turns without evidence"},
		{name: "a state with no weight", data: one(starved), warning: "holds fewer than 2 turns"},
		{name: "fewer turns than dimensions", data: one(few), warning: "overfits"},
		{name: "fewer turns than dimensions, rows kept", data: one(few), structure: engine.Structure{KeepRows: true}},
		{name: "identical rows", data: identical},
		{name: "identical rows, k-means", data: identical, kmeans: true, cause: "no two clusters"},
		{name: "one speaker", data: one(w.plain(80, 1, dim))},
		{name: "50 speakers", data: one(w.plain(300, 50, dim))},
		{name: "500 speakers", data: one(w.plain(40, 500, dim)), structure: engine.Structure{NoSystem: true}},
		{name: "20,000 turns", data: one(w.plain(20000, 3, dim))},
		{name: "128 classes", data: one(newWorld(12, dim, 128, false, 2).plain(400, 3, dim)), structure: engine.Structure{Classes: 128}},
		{name: "long vectors", data: changed(400, func(_ int, v float32) float32 { return 1e6 * v })},
		{name: "a NaN", data: one(spoiled), cause: "turn 3: its vector is NaN"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var warnings []string
			c.structure.Dim, c.structure.Classes = dim, max(8, c.structure.Classes)
			options := engine.Options{Rounds: 3, KeepLast: true, KMeans: c.kmeans, Warn: func(w string) { warnings = append(warnings, w) }}
			fitted, err := engine.Fit(t.Context(), s.engine, engine.InMemory(c.data), c.structure, options)
			if c.cause != "" {
				if err == nil || !strings.Contains(err.Error(), c.cause) {
					t.Fatalf("got error %v, want one with %q", err, c.cause)
				}
				return
			}
			must(t, err)
			if !strings.Contains(strings.Join(warnings, "\n"), c.warning) {
				t.Errorf("got warnings %q, want one with %q", warnings, c.warning)
			}
			figures := slices.Concat(fitted.ELBO, fitted.Score)
			near(t, "finite figures", figures, figures, 0, 0)
			s.probabilities(t, fitted.Params, c.data)
		})
	}
	t.Run("vectors far from the model", func(t *testing.T) {
		s.probabilities(t, w.Params, changed(200, func(i int, v float32) float32 { return v * float32(1+i/dim%2*100000) }))
	})
}

func (s suite) probabilities(t *testing.T, p *engine.Params, data []engine.Conversation) {
	t.Helper()
	for i, q := range s.apply(t, p, data) {
		near(t, "group", q.Group, slices.Repeat([]float64{0.5}, len(q.Group)), 0.5, 0)
		near(t, "reasoning", q.Reasoning, slices.Repeat([]float64{0.5}, len(data[i].Speakers)*data[i].Members), 0.5, 0)
	}
}

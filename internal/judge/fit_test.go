package judge

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestLearnsEachKindOfCue(t *testing.T) {
	cues := map[string]cue{"wording": byWord, "speaker's role": byRole, "non-linear vector": byQuadrant, "linear vector": byAxis}
	for name, cue := range cues {
		t.Run(name, func(t *testing.T) {
			if testing.Short() {
				t.Skip("slow")
			}
			m := fit(t, sample(1, 20, 100, cue), 4, Options{}).Model
			test := sample(2, 1, 600, cue)[0]
			p := predict(t, m, test)
			if r := correlation(p.Evidence, test.Labels); !(r > 0.92) {
				t.Errorf("held-out correlation with the labels is %.3f", r)
			}
			if got, want := stat.Mean(p.Evidence, nil), stat.Mean(truth(test.Labels), nil); !near(got, want, 0.03) {
				t.Errorf("mean probability %.3f, but %.3f of the turns show evidence", got, want)
			}
		})
	}
}

func TestFindsTheClassOnEveryBackend(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		f, err := Fit(t.Context(), d, sample(1, 6, 80, byAxis), 4, quick)
		if err != nil {
			t.Fatal(err)
		}
		test, right := sample(2, 1, 400, byAxis)[0], 0
		for turn, class := range predict(t, f.Model, test).Class {
			if class == 2 {
				t.Fatal("predicted a class that had no example")
			}
			right += int(indicator(class == test.Labels[turn]))
		}
		if right < 380 {
			t.Errorf("%d of 400 classes are right", right)
		}
	})
}

func TestTrainingFeedbackIsOutOfFold(t *testing.T) {
	train := sample(3, 1, 600, byChance)
	f := fit(t, train, 2, quick)
	byHeart := correlation(predict(t, f.Model, train[0]).Evidence, train[0].Labels)
	outOfFold := correlation(f.Predictions[0].Evidence, train[0].Labels)
	if !(byHeart >= 0.5 && math.Abs(outOfFold) <= 0.15) {
		t.Errorf("random labels correlate %.2f in sample and %.2f out of fold", byHeart, outOfFold)
	}
}

func TestUnlabelledTurnsGetTheModelsOwnPrediction(t *testing.T) {
	train := sample(4, 4, 90, byWord)
	train[1].Labels = nil
	for turn := 0; turn < 90; turn += 3 {
		train[2].Labels[turn] = -1
	}
	f := fit(t, train, 2, quick)
	if !reflect.DeepEqual(f.Predictions[1], predict(t, f.Model, train[1])) {
		t.Error("the unlabelled conversation differs from Predict")
	}
	for turn, want := range predict(t, f.Model, train[2]).Feedback.Evidence {
		if same := f.Predictions[2].Feedback.Evidence[turn] == want; same != (turn%3 == 0) {
			t.Errorf("turn %d: equal to Predict is %v", turn, same)
		}
	}
	if r := correlation(f.Predictions[3].Evidence, train[3].Labels); !(r >= 0.9) {
		t.Errorf("labels and texts are out of step: r = %.2f", r)
	}
}

func TestAloneIsTheNetwork(t *testing.T) {
	train, o := sample(5, 4, 50, byAxis), quick
	o.Alone = true
	f := fit(t, train, 4, o)
	want, err := f.Model.Network.Predict(train[0].Vectors)
	if err != nil {
		t.Fatal(err)
	}
	if p := f.Predictions[0]; f.Model.Regression != nil || !slices.Equal(p.Class, want.Class) || !slices.Equal(p.Evidence, want.Evidence) {
		t.Error("the prediction is not the network's")
	}
	if !reflect.DeepEqual(f.Model.Network, fit(t, train, 4, quick).Model.Network) {
		t.Error("the default trains another network")
	}
}

func TestSameModelWhateverTheCoresAndSpeakersNumbers(t *testing.T) {
	train := sample(6, 5, 70, byRole)
	want := fit(t, train, 2, quick)
	for _, c := range train {
		for turn, speaker := range c.Speakers {
			c.Speakers[turn] = 1000 - 7*speaker
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := fit(t, train, 2, quick); !reflect.DeepEqual(got, want) {
		t.Error("the fits differ")
	}
}

func TestNetworksShareHoldsEveryClass(t *testing.T) {
	train := sample(7, 9, 20, byWord)
	train[4].Labels[0], train[7].Labels[0], train[8].Labels = 2, 3, nil
	c, err := newCorpus(train, 5, quick)
	if err != nil {
		t.Fatal(err)
	}
	choices := map[[9]bool]bool{}
	for seed := range uint64(10) {
		for share, want := range map[float64]int{0.01: 2, 0.4: 4, 0.5: 4, 1: 8} {
			picked := c.pickForNetwork(share, seed)
			choices[[9]bool(picked)] = true
			got := len(slices.DeleteFunc(slices.Clone(picked), func(b bool) bool { return !b }))
			if got != want || !picked[4] || !picked[7] || picked[8] {
				t.Errorf("share %v, seed %d: picked %v", share, seed, picked)
			}
		}
	}
	if len(choices) < 5 {
		t.Errorf("ten seeds gave only %d choices", len(choices))
	}
}

func TestDegenerateCorporaGiveProbabilities(t *testing.T) {
	identical := func(r *rand.Rand, _ int, vector []float32) (string, int) {
		copy(vector, []float32{1, 0, 0, 0, 0, 0})
		return "same", oneIn(r, 4)
	}
	two, noTexts := sample(8, 1, 2, byWord), sample(8, 3, 20, byAxis)
	two[0].Labels = []int{0, 1}
	for i := range noTexts {
		noTexts[i].Texts = nil
	}
	for name, train := range map[string][]Conversation{
		"two turns": two, "no texts": noTexts,
		"one-turn conversations": sample(8, 40, 1, byWord),
		"identical rows":         sample(8, 3, 30, identical),
		"an empty conversation":  append([]Conversation{{}}, sample(8, 2, 30, byWord)...),
	} {
		t.Run(name, func(t *testing.T) {
			f := fit(t, train, 4, quick)
			for i, c := range append(train, sample(9, 1, 30, byRole)...) {
				predict(t, f.Model, c)
				if i < len(train) && slices.ContainsFunc(f.Predictions[i].Evidence, math.IsNaN) {
					t.Error("the training feedback holds NaN")
				}
			}
		})
	}
}

func TestFitRefuses(t *testing.T) {
	for want, spoil := range map[string]func(c *Conversation, o *Options){
		"no turn is labelled as showing": func(c *Conversation, _ *Options) { clear(c.Labels) },
		"every labelled turn shows":      func(c *Conversation, _ *Options) { c.Labels = slices.Repeat([]int{1}, 30) },
		"turn 3 has label 2":             func(c *Conversation, _ *Options) { c.Labels[2] = 2 },
		"30 turns have 29 labels":        func(c *Conversation, _ *Options) { c.Labels = c.Labels[1:] },
		"30 turns have 29 texts":         func(c *Conversation, _ *Options) { c.Texts = c.Texts[1:] },
		"numbers, not 179":               func(c *Conversation, _ *Options) { c.Vectors = c.Vectors[1:] },
		"NaN":                            func(c *Conversation, _ *Options) { c.Vectors[9] = float32(math.NaN()) },
		"at most 1":                      func(_ *Conversation, o *Options) { o.Share = 1.5 },
	} {
		train, o := sample(10, 1, 30, byWord), quick
		spoil(&train[0], &o)
		if _, err := Fit(t.Context(), devicetest.CPU(t), train, 2, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func askEvidence(t *testing.T, train []Conversation) *question {
	t.Helper()
	c, err := newCorpus(train, 2, quick)
	if err != nil {
		t.Fatal(err)
	}
	q, err := c.newTable(c.labelled, flat).ask(t.Context(), c.answers, c.beliefs(nil, Examples{}, true))
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestRegressionStopsWhenCancelled(t *testing.T) {
	q := askEvidence(t, sample(11, 2, 50, byWord))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := q.solve(ctx, folds, q); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStoredWeightsGiveTheFittedLogOdds(t *testing.T) {
	train := sample(13, 3, 60, byRole)
	table := askEvidence(t, train)
	solutions, err := table.solve(t.Context(), 0, table)
	if err != nil {
		t.Fatal(err)
	}
	w := solutions[0].weights
	m, b := fit(t, train, 2, quick).Model, blend{centre: -1, shift: 0.3, regression: 0.7, network: 0.4}
	m.Regression = table.assemble(w, b, -0.5)
	for i, at := range table.places {
		p := predict(t, m, train[at.conversation])
		want := b.logOdds(table.logOdds(w, i), networkLogOdds(p.Network.Evidence)[at.turn])
		if got := logit(p.Evidence[at.turn]); !near(got, want, 1e-4) {
			t.Fatalf("labelled turn %d has log-odds %v, want %v", i, got, want)
		}
	}
}

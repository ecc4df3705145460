package judge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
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
	outOfFold := correlation(trainingPredictions(t, f)[0].Evidence, train[0].Labels)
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
	if !reflect.DeepEqual(trainingPredictions(t, f)[1], predict(t, f.Model, train[1])) {
		t.Error("the unlabelled conversation differs from Predict")
	}
	got := trainingPredictions(t, f)[2].Feedback.Evidence
	for turn, want := range predict(t, f.Model, train[2]).Feedback.Evidence {
		if same := got[turn] == want; same != (turn%3 == 0) {
			t.Errorf("turn %d: equal to Predict is %v", turn, same)
		}
	}
	if r := correlation(trainingPredictions(t, f)[3].Evidence, train[3].Labels); !(r >= 0.9) {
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
	if p := trainingPredictions(t, f)[0]; f.Model.Regression != nil || !slices.Equal(p.Class, want.Class) || !slices.Equal(p.Evidence, want.Evidence) {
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
	if got := fit(t, train, 2, quick); !reflect.DeepEqual(got.Model, want.Model) || !reflect.DeepEqual(trainingPredictions(t, got), trainingPredictions(t, want)) {
		t.Error("the fits differ")
	}
}

func TestNetworksShareHoldsEveryClass(t *testing.T) {
	train := sample(7, 9, 20, byWord)
	train[4].Labels[0], train[7].Labels[0], train[8].Labels = 2, 3, nil
	c, counts := corpusOf(t, train, 5)
	choices := map[[9]bool]bool{}
	for seed := range uint64(10) {
		for share, want := range map[float64]int{0.01: 2, 0.4: 4, 0.5: 4, 1: 8} {
			picked := c.pickForNetwork(counts, share, seed)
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
				if i < len(train) && slices.ContainsFunc(trainingPredictions(t, f)[i].Evidence, math.IsNaN) {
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

func TestTheNetworksShareIsBoundedUnlessItJudgesAlone(t *testing.T) {
	c := &Corpus{classes: 2, tallies: slices.Repeat([]labelTally{{Classes: []int{900, 100}}}, 1000)}
	for alone, want := range map[bool]int{false: MostNetworkTurns / 1000, true: 500} {
		c.options.Alone = alone
		if got := len(slices.DeleteFunc(c.pickForNetwork([]int{900_000, 100_000}, 0.5, 0), func(picked bool) bool { return !picked })); got != want {
			t.Errorf("alone is %v, and it has %d conversations", alone, got)
		}
	}
}

// corpusOf has a part for each conversation.
func corpusOf(t *testing.T, train []Conversation, classes int) (c *Corpus, counts []int) {
	t.Helper()
	c, err := NewCorpus(parallel.Site{}, classes, quick)
	for i := 0; err == nil && i < len(train); i++ {
		err = c.Add(i, train[i:i+1])
	}
	if err == nil {
		counts, err = c.shareTallies()
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, counts
}

func askEvidence(t *testing.T, train []Conversation) *question {
	t.Helper()
	c, _ := corpusOf(t, train, 2)
	q := &question{beliefs: c.beliefs(nil, Examples{}, true), answer: func(s *sheet, turn int) float32 { return float32(c.label(s.Conversation, turn)) }}
	if _, err := c.ask(t.Context(), nil, flat, folds, q); err != nil {
		t.Fatal(err)
	}
	return q
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o := quick
	o.Network.Progress = func(done, total int) {
		if done == total {
			cancel()
		}
	}
	if _, err := Fit(ctx, devicetest.CPU(t), sample(11, 2, 50, byWord), 2, o); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStoredWeightsGiveTheFittedLogOdds(t *testing.T) {
	train := sample(13, 3, 60, byRole)
	q := askEvidence(t, train)
	m, b := fit(t, train, 2, quick).Model, blend{centre: -1, shift: 0.3, regression: 0.7, network: 0.4}
	m.Regression = q.assemble(q.fits[0], b, -0.5)
	for i, part := range q.table.parts {
		p, width := predict(t, m, train[i]), q.table.width()
		turns, block := q.table.features(part.sheets)
		for row, entry := 0, 0; row < len(turns); row++ {
			fitted := q.believed(q.strips[i], turns[row])
			for j, x := range block.Dense[row*width:][:width] {
				fitted += float64(x * q.fits[0][j])
			}
			for ; entry < int(block.Ends[row]); entry++ {
				fitted += float64(block.Values[entry] * q.fits[0][width+int(block.Columns[entry])])
			}
			want := b.logOdds(fitted, networkLogOdds(p.Network.Evidence)[turns[row]])
			if got := logit(p.Evidence[turns[row]]); !near(got, want, 1e-4) {
				t.Fatalf("conversation %d, turn %d has log-odds %v, want %v", i, turns[row], got, want)
			}
		}
	}
}

func TestFoldsAreRunsOfEqualLength(t *testing.T) {
	for rows := 1; rows < 30; rows++ {
		q := &question{trace: trace{rows: rows}}
		for fold := range folds {
			for row := fold * rows / folds; row < (fold+1)*rows/folds; row++ {
				if got := q.fold(row, folds); got != fold {
					t.Fatalf("row %d of %d is in fold %d, want %d", row, rows, got, fold)
				}
			}
		}
	}
}

func TestPartsAreOfAboutEqualSize(t *testing.T) {
	for want, turns := range map[string][]int{
		"[0 3]": {5, 0, 7}, "[0 1]": {3 * PartTurns}, "[0 2 4]": slices.Repeat([]int{PartTurns / 3}, 4), "[0 1 2 3]": {9, 3 * PartTurns, 9},
	} {
		if got := fmt.Sprint(Parts(turns)); got != want {
			t.Errorf("%v are cut at %v, want %v", turns, got, want)
		}
	}
}

// withCode adds a code that some turns have no label for.
func withCode(train []Conversation, o Options) Options {
	for i, c := range train {
		code := make([]int8, len(c.Labels))
		for turn := range code {
			if code[turn] = int8(indicator(c.vector(turn)[2] > 0)); turn%7 == 0 {
				code[turn] = -1
			}
		}
		train[i].Codes = [][]int8{code}
	}
	o.Codes = []Code{{Dimension: 1, Class: 1, Students: true}}
	return o
}

func TestTheModelDependsOnNeitherRanksNorTheDisk(t *testing.T) {
	train := sample(14, 6, 60, byAxis)
	o := withCode(train, quick)
	fitParts := func(site parallel.Site, first, end int) (m *Model, predictions []Prediction, err error) {
		c, err := NewCorpus(site, 4, o)
		for i := first; err == nil && i < end; i += 2 {
			err = c.Add(i, train[i:i+2])
		}
		if err != nil {
			return nil, nil, err
		}
		defer c.Close()
		f, err := c.Fit(t.Context(), devicetest.CPU(t))
		if err != nil {
			return nil, nil, err
		}
		predictions, err = f.Predictions()
		return f.Model, predictions[first:end], err
	}
	want, predictions, err := fitParts(parallel.Site{}, 0, 6)
	if err != nil {
		t.Fatal(err)
	}
	err = clustertest.Run(3, func(peers cluster.Peers) error {
		first, end := []int{0, 4, 4}[peers.Rank()], []int{4, 4, 6}[peers.Rank()]
		got, own, err := fitParts(parallel.Site{Peers: peers, Folder: t.TempDir()}, first, end)
		if err == nil && !(reflect.DeepEqual(got, want) && reflect.DeepEqual(own, predictions[first:end])) {
			t.Errorf("rank %d has another model, or other predictions", peers.Rank())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	ofOnePart := fit(t, train, 4, o).Model
	for i, c := range train {
		whole, cut := predict(t, ofOnePart, c), predict(t, want, c)
		if !floats.EqualApprox(whole.Evidence, cut.Evidence, 2e-3) || !floats.EqualApprox(whole.Codes[0].Probability, cut.Codes[0].Probability, 2e-3) {
			t.Fatalf("conversation %d is judged otherwise by a model of one part", i)
		}
	}
}

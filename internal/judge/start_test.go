package judge

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestAFewLabelsKeepWhatTheStartKnows(t *testing.T) {
	start, few, test := fit(t, sample(1, 10, 100, byAxis), 4, quick).Model, sample(2, 1, 8, byAxis), sample(3, 1, 500, byAxis)[0]
	for turn, label := range few[0].Labels {
		if label == 3 {
			few[0].Labels[turn] = -1
		}
	}
	o := quick
	o.Start = start
	known, revised, alone := predict(t, start, test), predict(t, fit(t, few, 4, o).Model, test), predict(t, fit(t, few, 4, quick).Model, test)
	if a, b, c := correlation(known.Evidence, test.Labels), correlation(revised.Evidence, test.Labels), correlation(alone.Evidence, test.Labels); !(b > a-0.03 && b > c+0.1) {
		t.Errorf("r is %.2f for the start, %.2f once revised, and %.2f without it", a, b, c)
	}
	found, all := 0.0, 0.0
	for turn, label := range test.Labels {
		found, all = found+indicator(label == 3 && revised.Class[turn] == 3), all+indicator(label == 3)
	}
	if !(found > 0.8*all) {
		t.Errorf("%v of %v turns are found of the class that the few labels lack", found, all)
	}
}

func TestExamplesRankTurnsBeforeAnyLabel(t *testing.T) {
	axis := func(i int) [][]float32 {
		v := make([]float32, sampleDim)
		v[i] = 1
		return [][]float32{v}
	}
	o, train, test := quick, sample(1, 1, 20, byAxis), sample(2, 1, 500, byAxis)[0]
	train[0].Labels = nil
	o.Codes = []Code{{Class: 1, Level: 1, Students: true}, {Class: 2, Level: 2, Students: true}, {Class: 3, Level: 3, Students: true}, {Dimension: 1, Class: 1, Students: true}}
	o.Examples = []Examples{{append(axis(1), axis(3)...), axis(0)}, {With: axis(1)}, {}, {With: axis(3)}, {With: axis(0)}}
	m := fit(t, train, 4, o).Model
	p, right := predict(t, m, test), 0.0
	for turn, label := range test.Labels {
		right += indicator(p.Class[turn] == label && p.Codes[3].Predicted[turn] == (label == 0))
	}
	if !(right > 0.75*500) {
		t.Errorf("%v of 500 turns are right", right)
	}
	if e, err := m.Explain(&test, 3, 0); err != nil || !near(sigmoid(e.LogOdds), p.Codes[0].Probability[3], 1e-6) {
		t.Errorf("the explanation is %+v, %v", e, err)
	}
}

func TestLabelsDecideHowMuchTheRuleCounts(t *testing.T) {
	againstTheRule := func(r *rand.Rand, _ int, vector []float32) (string, int) {
		text, _ := byWord(r, 0, vector)
		return text + " " + filler(r, r.IntN(40)), int(indicator(vector[0] > 0.2))
	}
	believed := func(turn cue) float64 { return askEvidence(t, sample(1, 1, 100, turn)).beliefs[0].weight }
	if agrees, unrelated := believed(byWord), believed(againstTheRule); !(agrees > 1 && unrelated < 0.3) {
		t.Errorf("the rule's weight is %.2f where it holds, and %.2f where it does not", agrees, unrelated)
	}
}

func TestAFewLabelsKeepTheStartsLevelAndThreshold(t *testing.T) {
	o, test := quick, sample(3, 1, 500, byAxis)[0]
	o.Start = fit(t, sample(1, 10, 100, byAxis), 4, quick).Model
	known := predict(t, o.Start, test)
	for _, withEvidence := range []int{1, 9} { // of ten, where four is the truth
		few, left := sample(2, 1, 100, byAxis), [2]int{10 - withEvidence, withEvidence}
		for turn, label := range few[0].Labels {
			if left[min(label, 1)]--; left[min(label, 1)] < 0 {
				few[0].Labels[turn] = -1
			}
		}
		revised, changed := predict(t, fit(t, few, 4, o).Model, test), 0
		for turn, class := range revised.Class {
			changed += int(indicator(class != known.Class[turn]))
		}
		if was, now := stat.Mean(known.Evidence, nil), stat.Mean(revised.Evidence, nil); !near(now, was, 0.02) || changed > 10 {
			t.Errorf("%d of ten: the mean went from %.3f to %.3f, and %d classes changed", withEvidence, was, now, changed)
		}
	}
}

func TestLabelsOfOneKindReviseTheExamples(t *testing.T) {
	o, train := quick, sample(1, 1, 200, byAxis)
	o.Examples = []Examples{{With: [][]float32{{0, 1, 0, 0, 0, 0}}}}
	mean := func(labels []int) float64 {
		train[0].Labels = labels
		return stat.Mean(predict(t, fit(t, train, 2, o).Model, train[0]).Evidence, nil)
	}
	if unlabelled, noneHasIt := mean(nil), mean(make([]int, 200)); !(noneHasIt < unlabelled/2) {
		t.Errorf("the mean is %.3f with no label, and %.3f with 200 that deny the examples", unlabelled, noneHasIt)
	}
}

func TestAModelWithAnUnknownLevelTravelsBetweenRanks(t *testing.T) {
	var wire bytes.Buffer
	sent, got := fit(t, sample(1, 2, 50, byAxis), 4, quick).Model, new(Model)
	if err := errors.Join(gob.NewEncoder(&wire).Encode(sent), gob.NewDecoder(&wire).Decode(got)); err != nil || got.knows(2) || !got.knows(3) {
		t.Errorf("got %v", err)
	}
}

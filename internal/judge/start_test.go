package judge

import (
	"math/rand/v2"
	"testing"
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

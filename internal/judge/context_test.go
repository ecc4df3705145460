package judge

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// inStretches has evidence in runs of ten turns, of which each turn's own vector is a weak sign.
func inStretches() cue {
	turn, label := 0, 0
	return func(r *rand.Rand, _ int, vector []float32) (string, int) {
		if turn++; turn%10 == 0 {
			label = oneIn(r, 3)
		}
		vector[0] += 0.4 * float32(label)
		return "x", label
	}
}

func TestTurnsOnBothSidesHelpAndCausalSeesNoLaterOne(t *testing.T) {
	m, test := fit(t, sample(1, 10, 200, inStretches()), 2, quick).Model, sample(2, 1, 2000, inStretches())[0]
	both := predict(t, m, test)
	test.Causal = true
	earlier := predict(t, m, test)
	own, causal, all := correlation(both.Feedback.Evidence, test.Labels), correlation(earlier.Evidence, test.Labels), correlation(both.Evidence, test.Labels)
	if !(causal > own+0.01 && all > causal+0.05) {
		t.Errorf("r is %.3f alone, %.3f with the earlier turns and %.3f with all", own, causal, all)
	}
	cut := Conversation{Speakers: test.Speakers[:50], Texts: test.Texts[:50], Vectors: test.Vectors[:50*sampleDim], Causal: true}
	if p := predict(t, m, cut); !slices.Equal(p.Evidence, earlier.Evidence[:50]) || !slices.Equal(p.Feedback.Evidence, both.Feedback.Evidence[:50]) {
		t.Error("a later turn changes a causal figure, or the feedback")
	}
	for _, cut.Causal = range []bool{false, true} {
		for turn, p := range predict(t, m, cut).Evidence {
			e := explain(t, m, cut, turn)
			sum := e.Baseline
			for _, term := range e.Terms {
				sum += term.LogOdds
			}
			if !near(sum, logit(p), 1e-5) {
				t.Fatalf("turn %d: the terms add up to %v, want %v", turn, sum, logit(p))
			}
		}
	}
}

// aboutAnAxis labels the turns that point the way of their conversation's phenomenon, which no fixed weights can.
func aboutAnAxis(seed uint64, conversations int) []Conversation {
	all := sample(seed, conversations, 100, func(*rand.Rand, int, []float32) (string, int) { return "x", 0 })
	for i := range all {
		c := &all[i]
		c.Phenomenon = make([]float32, sampleDim)
		c.Phenomenon[i/2%sampleDim] = float32(1 - i%2*2)
		for turn := range c.Labels {
			c.Labels[turn] = int(indicator(cosine(c.vector(turn), c.Phenomenon) > 0.2))
		}
	}
	return all
}

func TestThePhenomenonDecidesWhatCounts(t *testing.T) {
	m, test := fit(t, aboutAnAxis(1, 12), 2, quick).Model, aboutAnAxis(2, 1)[0]
	with := correlation(predict(t, m, test).Evidence, test.Labels)
	test.Phenomenon = nil
	if without := correlation(predict(t, m, test).Evidence, test.Labels); !(with > 0.85 && without < 0.4) || !m.ReadsPhenomenon() {
		t.Errorf("r is %.2f with the phenomenon and %.2f without", with, without)
	}
	if versionOne(t).ReadsPhenomenon() {
		t.Error("a model of version 1 claims to read a phenomenon")
	}
}

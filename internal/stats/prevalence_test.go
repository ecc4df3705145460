package stats

import (
	"math"
	"slices"
	"testing"
)

func TestAgainstPPIPython(t *testing.T) {
	var stored struct {
		Cases []struct {
			Name          string
			Labels        []int
			Probabilities []float64
			Estimate      float64
			HalfWidth     float64 `json:"half_width"`
		}
	}
	if readJSON(t, "ppi.json", &stored); len(stored.Cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, c := range stored.Cases {
		var sums Tally
		for i, f := range c.Probabilities {
			label := -1
			if i < len(c.Labels) {
				label = c.Labels[i]
			}
			sums.Observe(f, label, true)
		}
		_, variance, _ := sums.predictionPowered()
		if got := OfTurns.Prevalence([]Tally{sums}); math.Abs(got.Share-c.Estimate) > 1e-12 || math.Abs(z95*math.Sqrt(variance)-c.HalfWidth) > 1e-12 || got.Method != ByPPI {
			t.Errorf("%s: %+v with variance %v, want %v ± %v", c.Name, got, variance, c.Estimate, c.HalfWidth)
		}
	}
}

func tallyOf(turns int, f float64, drawn bool, label func(turn int) int) []Tally {
	var t Tally
	for turn := range turns {
		t.Observe(f, label(turn), drawn)
	}
	return []Tally{t}
}

func TestLabelsThatAreNotRandomCountButGiveNoInterval(t *testing.T) {
	parts := tallyOf(900, 0.1, false, func(turn int) int { return turn%3 - 1 })
	if e := DesignOf(parts).Prevalence(parts); e.Method != ByModel || e.Interval != nil || math.Abs(e.Share-1.1/3) > 1e-12 || e.MoreLabels(0.05) != 357 {
		t.Errorf("got %+v, and %d more labels", e, e.MoreLabels(0.05))
	}
}

func TestNearlyAllLabelsBoundTheShare(t *testing.T) {
	parts := tallyOf(4370, 0.165, false, func(turn int) int {
		if turn >= 4263 {
			return Unlabelled
		}
		return min(max(498-turn, 0), 1)
	})
	if e := NoSample.Prevalence(parts); e.Method != ByBounds || *e.Interval != [2]float64{498.0 / 4370, 605.0 / 4370} || math.Abs(e.Share-0.118) > 1e-3 {
		t.Errorf("got %+v", e)
	}
}

func TestNoPositives(t *testing.T) {
	g := Group{Parts: slices.Repeat(tallyOf(40, 0.25, true, func(turn int) int { return -min(turn%4, 1) }), 8), Clusters: []int{0, 1, 2, 3, 4, 5, 6, 7}}
	if e := OfTurns.Prevalence(g.Parts); e.Share != 0 || math.Abs(e.Interval[1]-0.0458) > 1e-4 || OfTurns.General(g)[1] < e.Interval[1] {
		t.Errorf("got %v, with %v for the corpus and %v in general", e.Share, *e.Interval, *OfTurns.General(g))
	}
}

func TestTheFirstTurnsOfEachLessonAreNoSample(t *testing.T) {
	parts := slices.Repeat(tallyOf(100, 0.2, true, func(turn int) int { return -min(turn/15, 1) }), 6)
	if d := DesignOf(parts); d != OfStretches || d.Prevalence(parts).Interval != nil {
		t.Errorf("got the design %d", d)
	}
}

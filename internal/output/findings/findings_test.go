package findings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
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
	data, err := os.ReadFile("testdata/ppi.json")
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil || len(stored.Cases) == 0 {
		t.Fatal(err)
	}
	for _, c := range stored.Cases {
		var sums tally
		for i, f := range c.Probabilities {
			label := -1
			if i < len(c.Labels) {
				label = c.Labels[i]
			}
			sums.observe(f, label, true)
		}
		_, variance := sums.predictionPowered()
		if got := sums.estimate(); math.Abs(got.Share-c.Estimate) > 1e-12 || math.Abs(z95*math.Sqrt(variance)-c.HalfWidth) > 1e-12 || got.Method != ByPPI {
			t.Errorf("%s: %+v with variance %v, want %v ± %v", c.Name, got, variance, c.Estimate, c.HalfWidth)
		}
	}
}

// madeUp draws a turn whose chance is skewed, with the given mean. The model doubles the odds.
func madeUp(random *rand.Rand, rate float64) (f float64, label int) {
	p := math.Pow(random.Float64(), 1/rate-1)
	if random.Float64() < p {
		label = 1
	}
	return 2 * p / (1 + p), label
}

func TestIntervalsCoverCommonAndRareCodes(t *testing.T) {
	for _, rate := range []float64{0.2, 0.02} {
		random, covered := rand.New(rand.NewPCG(1, 0)), 0
		for range 200 {
			var sums tally
			truth := 0.0
			for turn := range 3000 {
				f, label := madeUp(random, rate)
				if truth += float64(label) / 3000; turn >= 300 {
					label = -1
				}
				sums.observe(f, label, true)
			}
			if e := sums.estimate(); e.Interval[0] <= truth && truth <= e.Interval[1] {
				covered++
			}
		}
		if covered < 184 {
			t.Errorf("a code in %v of the turns was covered in %d of 200 draws", rate, covered)
		}
	}
}

func TestLabelsThatAreNotRandomGiveNoInterval(t *testing.T) {
	var sums tally
	for turn := range 1000 {
		sums.observe(0.1, turn%3-1, false)
	}
	if e := sums.estimate(); e.Method != ByModel || e.Interval != nil || math.Abs(e.Share-0.1) > 1e-12 || e.MoreLabels(0.05) != 139 {
		t.Errorf("got %+v, and %d more labels", e, e.MoreLabels(0.05))
	}
}

func TestTheLabelsForecastBringThePrecision(t *testing.T) {
	const corpus, first, margin, draws = 1000, 100, 0.03, 100
	random, reach := rand.New(rand.NewPCG(1, 2)), 0.0
	for range draws {
		f, labels := make([]float64, corpus), make([]int, corpus)
		for i := range f {
			f[i], labels[i] = madeUp(random, 0.2)
		}
		with := func(sampled int) Estimate {
			var sums tally
			for i := range f {
				sums.observe(f[i], map[bool]int{true: labels[i], false: -1}[i < sampled], true)
			}
			return sums.estimate()
		}
		interval := with(first + with(first).MoreLabels(margin)).Interval
		reach += (interval[1] - interval[0]) / 2 / draws
	}
	if math.Abs(reach-margin) > 0.002 {
		t.Errorf("the labels forecast for a margin of %v gave %v", margin, reach)
	}
}

// lessons differ greatly in length and in rate, as real ones do.
func lessons(random *rand.Rand, n int, rate float64) (parts []tally) {
	for range n {
		var sums tally
		own := min(0.9, rate*math.Exp(0.5*random.NormFloat64()))
		for range 5 + int(math.Exp(3.5+random.NormFloat64())) {
			f, label := madeUp(random, own)
			sums.observe(f, label, false)
		}
		parts = append(parts, sums)
	}
	return parts
}

func claims(groups []*group) (n int) {
	for _, d := range differences(groups, arrange(groups) != "") {
		if d.Clear {
			n++
		}
	}
	return n
}

func TestNoEffectIsSeldomClaimedAndARealOneIs(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, values := range []int{2, 4} {
		parts, claimed := lessons(random, 40, 0.1), 0
		for range 200 {
			groups := make([]*group, values)
			for i, part := range random.Perm(len(parts)) {
				if i < values {
					groups[i] = &group{value: fmt.Sprint("week ", i)}
				}
				groups[i%values].add(parts[part])
			}
			claimed += min(1, claims(groups))
		}
		if claimed > 16 {
			t.Errorf("among %d values, a difference was claimed in %d of 200 shuffles", values, claimed)
		}
	}
	var weeks []*group
	for _, week := range []int{10, 2, 6} {
		weeks = append(weeks, &group{value: fmt.Sprint("week ", week)})
		for _, part := range lessons(random, 30, 0.03*float64(week)) {
			weeks[len(weeks)-1].add(part)
		}
	}
	if found := differences(weeks, arrange(weeks) != ""); weeks[0].value != "week 2" || !found[0].Clear || math.Abs(found[0].Difference-0.034) > 0.012 || !found[2].Clear {
		t.Errorf("a rise of about 3.4 points a week gave %+v", found)
	}
}

func TestWhichValuesHaveAnOrder(t *testing.T) {
	for want, cases := range map[string][][]string{
		"step": {{"10", "9", "-1"}, {"week-3", "week-12"}, {"2nd grade", "3rd grade"}},
		"week": {{"2026-03-01", "2026-01-15"}},
		"":     {{"control", "treated"}, {"1", "none"}, {"room 1", "hall 2"}, {"1", "01"}},
	} {
		for _, values := range cases {
			var groups []*group
			for _, value := range values {
				groups = append(groups, &group{value: value})
			}
			if got := arrange(groups); got != want {
				t.Errorf("%q: got %q, want %q", values, got, want)
			}
		}
	}
}

// sampledLessons have 40 turns each, of which some are labelled at random and none has the code.
func sampledLessons(arm string, lessons, labels int) (list []Lesson) {
	for range lessons {
		var sums tally
		for turn := range 40 {
			sums.observe(0.25, min(labels-1-turn, 0), true)
		}
		list = append(list, Lesson{Attributes: map[string]string{"arm": arm}, tallies: []tally{sums}})
	}
	return list
}

func TestNoPositives(t *testing.T) {
	c := &Collector{codes: []code{{title: Evidence}}, lessons: append(sampledLessons("a", 8, 10), sampledLessons("b", 2, 0)...)}
	whole := c.Prevalences()
	if p := whole[0]; p.Share != 0 || math.Abs(p.Interval[1]-0.0458) > 1e-4 || p.General[1] < p.Interval[1] {
		t.Errorf("got %v, with %v for the corpus and %v in general", p.Share, *p.Interval, *p.General)
	}
	if text := Text(whole, c.Compare("arm"), ""); !strings.Contains(text, "25.0% (by the model alone)") || strings.Count(text, "alone") != 1 {
		t.Errorf("got %s", text)
	}
}

package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/internal/stats/statstest"
)

const trials, whole = 600, math.MaxInt

func TestTheCorpusIsCoveredWhateverWasSampled(t *testing.T) {
	for _, rate := range []float64{0.15, 0.02} {
		random := rand.New(rand.NewPCG(1, 0))
		lessons := statstest.MadeUp(random, 60, rate)
		for name, label := range map[string]statstest.Sampler{
			"turns": statstest.Turns(0.1), "a few lessons": statstest.Lessons(0.15, whole), "most lessons": statstest.Lessons(0.8, whole),
			"as many turns of each lesson": statstest.Lessons(1, 5), "turns of some lessons": statstest.Lessons(0.3, 12),
		} {
			if c := statstest.Corpus(rand.New(rand.NewPCG(2, 0)), lessons, label, trials); c.Given < trials || c.Rate() > 8 {
				t.Errorf("%s, of a code in %v of the turns: %+v", name, rate, c)
			}
		}
		if c := statstest.Corpus(random, lessons, statstest.Rows(0.07), 50); c.Given > 0 {
			t.Errorf("rows gave %d intervals", c.Given)
		}
	}
}

func TestAConditionThatMeansNothingIsSeldomADifference(t *testing.T) {
	lessons := statstest.MadeUp(rand.New(rand.NewPCG(3, 0)), 300, 0.12)
	for i, study := range []statstest.Study{
		{Clusters: 6, MostLessons: 1, Label: statstest.Turns(1)},
		{Clusters: 40, MostLessons: 1, Label: statstest.Turns(0.2)},
		{Clusters: 6, MostLessons: 6, Label: statstest.Turns(1)},
		{Clusters: 14, MostLessons: 6, Label: statstest.Turns(0.2)},
		{Clusters: 14, MostLessons: 6, Label: statstest.Lessons(0.5, whole)},
		{Clusters: 6, MostLessons: 6, Paired: true, Label: statstest.Turns(1)},
		{Clusters: 14, MostLessons: 6, Paired: true, Label: statstest.Turns(0.2)},
	} {
		if differences, general := study.Run(rand.New(rand.NewPCG(4, 0)), lessons, trials); differences.Given < trials*9/10 || differences.Rate() > 7 || general.Rate() > 8 {
			t.Errorf("study %d: differences %+v, general intervals %+v", i, differences, general)
		}
	}
}

func TestKappaIsCoveredWithFewLessons(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	lessons := statstest.MadeUp(random, 300, 0.12)
	for _, n := range []int{10, 25} {
		if c := statstest.Kappa(random, lessons, n, trials); c.Given < trials || c.Rate() > 8 {
			t.Errorf("%d lessons: %+v", n, c)
		}
	}
}

func TestTheLabelsForecastBringThePrecision(t *testing.T) {
	const first, margin, draws = 100, 0.03, 100
	random, reach := rand.New(rand.NewPCG(1, 2)), 0.0
	for range draws {
		lessons := statstest.MadeUp(random, 40, 0.2)
		turns := stats.Total(statstest.Turns(0)(random, lessons)).Turns
		with := func(labels int) stats.Estimate {
			return stats.OfTurns.Prevalence(statstest.Turns(float64(labels)/turns)(random, lessons))
		}
		e := with(first)
		interval := with(e.Labelled + e.MoreLabels(margin)).Interval
		reach += (interval[1] - interval[0]) / 2 / draws
	}
	if math.Abs(reach-margin) > 0.002 {
		t.Errorf("the labels forecast for a margin of %v gave %v", margin, reach)
	}
}

func TestThePlannedDifferenceIsFoundAboutFourTimesInFive(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	study := statstest.Study{Clusters: 20, MostLessons: 4}
	if power := study.Power(random, statstest.MadeUp(random, 300, 0.12), 300); power < 0.7 || power > 0.97 {
		t.Errorf("it was found in %v of the studies", power)
	}
}

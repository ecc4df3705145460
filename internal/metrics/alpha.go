package metrics

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/stats"
)

const noAnswer = -1

// tally counts raters' answers to one question.
type tally struct {
	raters int
	pairs  []Confusion
	// Over the units with two or more answers: how often each answer was given, and Krippendorff's
	// coincidences off the diagonal, in which a unit with m answers counts each unlike ordered pair 1/(m-1).
	given  []float64
	unlike *float64
}

func newTally(raters, answers int) tally {
	t := tally{raters: raters, given: make([]float64, answers), unlike: new(float64)}
	for range raters * (raters - 1) / 2 {
		t.pairs = append(t.pairs, NewConfusion(answers))
	}
	return t
}

// add takes one unit's answers, one for each rater.
func (t tally) add(answers []int) {
	pair, answered, unlike := 0, 0, 0
	for i, a := range answers {
		if a != noAnswer {
			answered++
		}
		for _, b := range answers[i+1:] {
			if a != noAnswer && b != noAnswer {
				if t.pairs[pair][a][b]++; a != b {
					unlike += 2
				}
			}
			pair++
		}
	}
	if answered < 2 {
		return
	}
	*t.unlike += float64(unlike) / float64(answered-1)
	for _, a := range answers {
		if a != noAnswer {
			t.given[a]++
		}
	}
}

func (t tally) merge(other tally, times int) {
	if times == 0 {
		return
	}
	for i, pair := range other.pairs {
		t.pairs[i].merge(pair, times)
	}
	for a, n := range other.given {
		t.given[a] += float64(times) * n
	}
	*t.unlike += float64(times) * *other.unlike
}

// measure sets Alpha and Pairs, and lists their figures.
func (t tally) measure(into *Agreed) []*Figure {
	into.Alpha, into.Pairs = agreed(stats.Alpha(t.given, *t.unlike), floats.Sum(t.given) > 0), make([]RaterPair, 0, len(t.pairs))
	figures := []*Figure{&into.Alpha}
	for i := range t.raters {
		for j := i + 1; j < t.raters; j++ {
			n := len(into.Pairs)
			into.Pairs = append(into.Pairs, RaterPair{[2]int{i, j}, Pair{t.pairs[n].Accuracy(), t.pairs[n].Kappa(), t.pairs[n]}})
			figures = append(figures, &into.Pairs[n].Accuracy, &into.Pairs[n].Kappa)
		}
	}
	return figures
}

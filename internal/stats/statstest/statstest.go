// Package statstest simulates studies on lessons whose every label is known, to see how often the intervals hold.
package statstest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/internal/stats"
)

// A Turn has the model's probability, its label, and the number of rows that it was merged from.
type Turn struct {
	F           float64
	Label, Rows int
}

// A Lesson is its students' turns.
type Lesson []Turn

// MadeUp gives lessons that differ greatly in length and in rate, as real ones do. The model doubles the odds, and errs by lesson too.
func MadeUp(random *rand.Rand, lessons int, rate float64) []Lesson {
	all := make([]Lesson, lessons)
	for i := range all {
		own, bias := min(0.9, rate*math.Exp(0.5*random.NormFloat64())), 2*math.Exp(0.4*random.NormFloat64())
		for range 5 + int(math.Exp(3.5+0.8*random.NormFloat64())) {
			p := math.Pow(random.Float64(), 1/own-1)
			turn := Turn{F: bias * p / (1 - p + bias*p), Rows: 1 + int(random.ExpFloat64())}
			if random.Float64() < p {
				turn.Label = 1
			}
			all[i] = append(all[i], turn)
		}
	}
	return all
}

// A Sampler labels lessons at random.
type Sampler func(*rand.Rand, []Lesson) []stats.Tally

func sampler(label func(random *rand.Rand, lesson int, turn Turn) int) Sampler {
	return func(random *rand.Rand, lessons []Lesson) []stats.Tally {
		parts := make([]stats.Tally, len(lessons))
		for i, lesson := range lessons {
			for _, turn := range lesson {
				parts[i].Observe(turn.F, label(random, i, turn), true)
			}
		}
		return parts
	}
}

// Turns labels each turn with a chance.
func Turns(chance float64) Sampler {
	return sampler(func(random *rand.Rand, _ int, turn Turn) int { return labelIf(random.Float64() < chance, turn) })
}

func labelIf(drawn bool, turn Turn) int {
	if drawn {
		return turn.Label
	}
	return stats.Unlabelled
}

// Rows labels each row with a chance.
func Rows(chance float64) Sampler {
	return sampler(func(random *rand.Rand, _ int, turn Turn) int {
		labelled := 0
		for range turn.Rows {
			if random.Float64() < chance {
				labelled++
			}
		}
		if labelled > 0 && labelled < turn.Rows {
			return stats.PartlyLabelled
		}
		return labelIf(labelled > 0, turn)
	})
}

// Lessons draws a share of the lessons, and labels about so many turns of each, or all if it has fewer.
func Lessons(share float64, turns int) Sampler {
	return func(random *rand.Rand, lessons []Lesson) []stats.Tally {
		order := random.Perm(len(lessons))
		return sampler(func(random *rand.Rand, i int, turn Turn) int {
			return labelIf(float64(order[i]) < math.Round(share*float64(len(lessons))) && random.IntN(len(lessons[i])) < turns, turn)
		})(random, lessons)
	}
}

// A Count says in how many trials there was an interval, and how many of those missed the truth.
type Count struct{ Given, Missed int }

// Add takes nil for no interval.
func (c *Count) Add(ends *[2]float64, truth float64) {
	if ends != nil {
		if c.Given++; truth < ends[0]-1e-12 || truth > ends[1]+1e-12 {
			c.Missed++
		}
	}
}

// Rate is the misses in 100 intervals.
func (c Count) Rate() float64 { return 100 * float64(c.Missed) / float64(max(c.Given, 1)) }

// Share is the true one.
func Share(lessons ...Lesson) float64 {
	var turns, positives int
	for _, lesson := range lessons {
		for _, turn := range lesson {
			turns, positives = turns+1, positives+turn.Label
		}
	}
	return float64(positives) / float64(turns)
}

// Corpus tries the interval of these very lessons' share.
func Corpus(random *rand.Rand, lessons []Lesson, label Sampler, trials int) (c Count) {
	truth := Share(lessons...)
	for range trials {
		parts := label(random, lessons)
		c.Add(stats.DesignOf(parts).Prevalence(parts).Interval, truth)
	}
	return c
}

// A Study deals a condition that means nothing.
type Study struct {
	Clusters int
	// MostLessons is 1 where each lesson is a cluster. Otherwise a class has from 2 to so many lessons, of like shares.
	MostLessons int
	// Paired deals it to the lessons within each class, and not to whole classes.
	Paired bool
	Label  Sampler
}

// draw takes classes, with replacement, from lessons in the order of their shares.
func (s Study) draw(random *rand.Rand, ranked []Lesson) (lessons []Lesson, clusters, values []int) {
	for cluster := range s.Clusters {
		size, middle, reach, first := 1, random.IntN(len(ranked)), len(ranked)/6, cluster
		if s.MostLessons > 1 {
			size = 2 + random.IntN(s.MostLessons-1)
		}
		for i := range size {
			place := middle - reach + random.IntN(2*reach+1)
			place = min(max(place, -1-place), 2*len(ranked)-1-place) // Reflected, so that every lesson is as likely.
			if s.Paired {
				first = cluster + i
			}
			lessons, clusters, values = append(lessons, ranked[place]), append(clusters, cluster), append(values, first%2)
		}
	}
	return lessons, clusters, values
}

// Run counts the false differences, and the general intervals that miss the share of all the lessons.
func (s Study) Run(random *rand.Rand, all []Lesson, trials int) (differences, general Count) {
	ranked, truth := byShare(all), Share(all...)
	for range trials {
		lessons, clusters, values := s.draw(random, ranked)
		parts := s.Label(random, lessons)
		design := stats.DesignOf(parts)
		for _, d := range design.Compare(divide(parts, clusters, values), false) {
			differences.Add(&d.Ends, 0)
		}
		general.Add(design.General(stats.Group{Parts: parts, Clusters: clusters}), truth)
	}
	return differences, general
}

// Kappa tries the jackknife's interval of the model's kappa, from so many lessons, against that of all.
func Kappa(random *rand.Rand, all []Lesson, lessons, trials int) (c Count) {
	tables := make([][4]int, len(all))
	for i, lesson := range all {
		for _, turn := range lesson {
			tables[i][2*turn.Label+int(math.Round(turn.F))]++
		}
	}
	kappa := func(tables [][4]int, without int) float64 {
		var sum [4]int
		for i, table := range tables {
			for cell := 0; cell < 4 && i != without; cell++ {
				sum[cell] += table[cell]
			}
		}
		return stats.Kappa([][]int{sum[:2], sum[2:]}, stats.Unweighted)
	}
	truth := kappa(tables, -1)
	for range trials {
		drawn, without := make([][4]int, lessons), make([]float64, lessons)
		for i := range drawn {
			drawn[i] = tables[random.IntN(len(tables))]
		}
		for i := range without {
			without[i] = kappa(drawn, i)
		}
		if !slices.ContainsFunc(without, math.IsNaN) {
			c.Add(new(stats.Jackknife(kappa(drawn, -1), without)), truth)
		}
	}
	return c
}

// Power plans each study with no labels, and labels the sample that the plan asks for. It returns how often the
// difference that the plan promised would then be clear.
func (s Study) Power(random *rand.Rand, all []Lesson, trials int) (power float64) {
	ranked := byShare(all)
	for range trials {
		lessons, clusters, values := s.draw(random, ranked)
		parts := Turns(0)(random, lessons)
		groups := divide(parts, clusters, values)
		plan, _ := stats.Forecast(groups[0], groups[1], 1)
		parts = Turns(float64(plan.Labels)/stats.Total(parts).Turns)(random, lessons)
		for _, d := range stats.DesignOf(parts).Compare(divide(parts, clusters, values), false) {
			if d.Ends[0]+plan.WithLabels > 0 {
				power += 1 / float64(trials)
			}
		}
	}
	return power
}

func byShare(all []Lesson) []Lesson {
	return slices.SortedStableFunc(slices.Values(all), func(a, b Lesson) int { return cmp.Compare(Share(a), Share(b)) })
}

func divide(parts []stats.Tally, clusters, values []int) []stats.Group {
	groups := make([]stats.Group, 2)
	for i, part := range parts {
		groups[values[i]].Add(part, clusters[i])
	}
	return groups
}

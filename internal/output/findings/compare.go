package findings

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A claim about conditions takes the conversations, not their turns, as what was sampled. Each is left out in turn
// (the jackknife), which, unlike the percentile bootstrap, stays cautious when a few long lessons hold most of the turns.

const (
	// leastConversations is the fewest from which anything is said of others like them.
	leastConversations = 3
	// mostPaired is the most values of an attribute that are compared two by two.
	mostPaired = 10
)

// A group is the conversations with one value of an attribute, for one code.
type group struct {
	value    string
	position float64 // if the attribute is ordered
	parts    []tally
	total    tally
}

func (g *group) add(t tally) {
	if t[turns] > 0 {
		g.parts, g.total = append(g.parts, t), g.total.plus(t, 1)
	}
}

// A spread is an estimate with its variance over samples of conversations, and that variance's degrees of freedom.
type spread struct{ value, variance, freedom float64 }

// jackknife is false if the group has too few conversations, or no usable labels in more than one.
func (g *group) jackknife() (s spread, ok bool) {
	method, n := g.total.method(), float64(len(g.parts))
	if method == ByModel || n < leastConversations {
		return s, false
	}
	s.value = g.total.share(method)
	var squares float64
	for _, part := range g.parts {
		moved := g.total.plus(part, -1).share(method) - s.value
		s.variance, squares = s.variance+moved*moved*(n-1)/n, squares+part[turns]*part[turns]
	}
	// Conversations can agree by chance, as when none of their labels has the code, so the labels' own noise is a floor.
	labels := g.total[turns]
	if method == ByPPI {
		labels = g.total.estimate().Worth
	}
	share := (withinUnit(s.value)*labels + 1) / (labels + 2)
	s.variance = max(s.variance, share*(1-share)/labels)
	// Conversations of unequal lengths count as fewer.
	s.freedom = max(1, g.total[turns]*g.total[turns]/squares-1)
	return s, !math.IsNaN(s.variance)
}

func (s spread) scaled(by float64) spread {
	return spread{by * s.value, by * by * s.variance, s.freedom}
}

// sum adds independent estimates, with Welch and Satterthwaite's degrees of freedom.
func sum(terms ...spread) (total spread) {
	var unsteadiness float64
	for _, s := range terms {
		total.value, total.variance = total.value+s.value, total.variance+s.variance
		unsteadiness += s.variance * s.variance / s.freedom
	}
	total.freedom = total.variance * total.variance / unsteadiness
	return total
}

// interval is one of a number of intervals that all hold together with 95% confidence (Bonferroni).
func (s spread) interval(among int) (low, high float64) {
	reach := math.Sqrt(s.variance) * distuv.StudentsT{Sigma: 1, Nu: s.freedom}.Quantile(1-0.025/float64(among))
	return s.value - reach, s.value + reach
}

// A Difference is the share under the value To less that under From. If both are empty, it is the trend:
// the change in the share for each step of an ordered attribute.
type Difference struct {
	From       string     `json:"from"`
	To         string     `json:"to"`
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// Clear is set if the interval leaves out 0.
	Clear bool `json:"clear"`
}

// differences compares the groups that can be compared.
func differences(groups []*group, ordered bool) []Difference {
	var usable []*group
	var spreads, found []spread
	for _, g := range groups {
		if s, ok := g.jackknife(); ok {
			usable, spreads = append(usable, g), append(spreads, s)
		}
	}
	list := []Difference{}
	if ordered && len(usable) > 2 {
		list, found = append(list, Difference{}), append(found, trend(usable, spreads))
	}
	for i := 0; i < len(usable) && len(usable) <= mostPaired; i++ {
		for j := i + 1; j < len(usable); j++ {
			list, found = append(list, Difference{From: usable[i].value, To: usable[j].value}), append(found, sum(spreads[j], spreads[i].scaled(-1)))
		}
	}
	for i, s := range found {
		low, high := s.interval(len(found))
		list[i].Difference, list[i].Interval, list[i].Clear = s.value, [2]float64{max(low, -1), min(high, 1)}, low > 0 || high < 0
	}
	return list
}

// trend is the slope of the least-squares line through the groups' shares.
func trend(groups []*group, spreads []spread) spread {
	var mean, squares float64
	for _, g := range groups {
		mean += g.position / float64(len(groups))
	}
	terms := make([]spread, len(groups))
	for i, g := range groups {
		terms[i], squares = spreads[i].scaled(g.position-mean), squares+(g.position-mean)*(g.position-mean)
	}
	return sum(terms...).scaled(1 / squares)
}

package stats

import (
	"math"
	"slices"
)

// MostPaired is the most groups that are compared two by two.
const MostPaired = 10

// A Group is the conversations that have one value of an attribute, and the cluster of each.
type Group struct {
	Position float64 // if the values are ordered
	Parts    []Tally
	Clusters []int
}

// Add leaves out a conversation that has no turns for the code.
func (g *Group) Add(t Tally, cluster int) {
	if t.Turns > 0 {
		g.Parts, g.Clusters = append(g.Parts, t), append(g.Clusters, cluster)
	}
}

// A Difference is the share in the group To less that in From. If both are Trend, it is the change for each step.
type Difference struct {
	From, To int
	Fit
	// Ends is its interval. Those of one comparison hold together at 95%.
	Ends [2]float64
}

// Trend stands for no one group.
const Trend = -1

// Clear reports whether the interval leaves out 0.
func (d Difference) Clear() bool { return d.Ends[0] > 0 || d.Ends[1] < 0 }

// Compare gives the trend of ordered groups, and the difference of each pair, as far as labels and clusters allow.
func (d Design) Compare(groups []Group, ordered bool) (found []Difference) {
	if ordered && len(groups) > 2 {
		if fit, ok := Slope(d.trendUnits(groups)); ok {
			found = append(found, Difference{From: Trend, To: Trend, Fit: fit})
		}
	}
	var usable []int
	units := make([][]Unit, len(groups))
	for i, g := range groups {
		if units[i] = d.units(g); len(clustersOf(units[i])) >= LeastClusters {
			usable = append(usable, i)
		}
	}
	for a := 0; a < len(usable) && len(usable) <= MostPaired; a++ {
		for _, to := range usable[a+1:] {
			if fit, ok := Slope(pair(units[usable[a]], units[to])); ok {
				found = append(found, Difference{From: usable[a], To: to, Fit: fit})
			}
		}
	}
	for i := range found {
		if !found[i].Paired { // Only chance makes a few clusters agree better than independent turns would.
			found[i].Variance = max(found[i].Variance, found[i].noise)
		}
		found[i].Ends = found[i].Interval(len(found))
		if found[i].From != Trend {
			found[i].Ends = [2]float64{max(found[i].Ends[0], -1), min(found[i].Ends[1], 1)}
		}
	}
	return found
}

// pair puts one group at 0 and the other at 1.
func pair(from, to []Unit) []Unit {
	both := slices.Concat(from, to)
	for i := range both {
		if both[i].X = 0; i >= len(from) {
			both[i].X = 1
		}
	}
	return both
}

// trendUnits corrects the groups together, since each may be a single lesson with few labels.
func (d Design) trendUnits(groups []Group) []Unit {
	var all Group
	var positions []float64
	var clusters []int
	for _, g := range groups {
		for i, part := range g.Parts {
			all.Add(part, len(positions))
			positions, clusters = append(positions, g.Position), append(clusters, g.Clusters[i])
		}
	}
	units := d.units(all)
	for i, u := range units {
		units[i].X, units[i].Cluster = positions[u.Cluster], clusters[u.Cluster]
	}
	return units
}

// A Plan forecasts a comparison of two groups. A difference "can be shown" if it is found 4 times in 5.
type Plan struct {
	// Smallest is the least difference that can be shown with every turn labelled.
	Smallest float64 `json:"smallest"`
	// Labels is how many turns of the two groups, drawn at random, can show the difference WithLabels, which is about a quarter larger.
	Labels     int     `json:"labels"`
	WithLabels float64 `json:"with_labels"`
}

// Forecast needs no labels: it takes clusters to differ as much as the model says that they do, and gives the model
// no credit for saving labels. among counts the differences that will be tested. It is false if the clusters are too few.
func Forecast(from, to Group, among int) (Plan, bool) {
	var units [2][]Unit
	for side, g := range []Group{from, to} {
		share := Total(g.Parts).Share()
		for i, p := range g.Parts {
			units[side] = append(units[side], Unit{Cluster: g.Clusters[i], Weight: p.Turns, Y: p.Share(), Noise: share * (1 - share) / p.Turns})
		}
		if len(clustersOf(units[side])) < LeastClusters {
			return Plan{}, false
		}
	}
	fit, ok := Slope(pair(units[0], units[1]))
	all := Total(slices.Concat(from.Parts, to.Parts))
	if !ok || fit.noise == 0 {
		return Plan{}, false
	}
	const allowance = 1.25*1.25 - 1
	// Probabilities lack the noise that labels will bring.
	variance := fit.Variance + fit.noise*(1-all.Labelled/all.Turns)
	variance = max(variance, fit.noise)
	least := LeastSample * all.Turns / min(Total(from.Parts).Turns, Total(to.Parts).Turns)
	labels := min(all.Turns, 10*math.Ceil(max(least, all.Turns/(1+allowance*variance/fit.noise))/10))
	reach := quantile(1-0.025/float64(among), fit.Freedom) + quantile(0.8, fit.Freedom)
	return Plan{reach * math.Sqrt(variance), int(labels), reach * math.Sqrt(variance+fit.noise*(all.Turns/labels-1))}, true
}

package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/stats"
)

// A Comparison is one code's prevalence under each value of one attribute.
type Comparison struct {
	By   string `json:"by"`
	Code string `json:"code"`
	// Unit is that of the trend, "step" or "week", and empty if the values have no order.
	Unit        string       `json:"unit"`
	Values      []Prevalence `json:"values"`
	Positions   []float64    `json:"positions"`
	Differences []Difference `json:"differences"`
	// Lacking counts the conversations that have no value, and are left out.
	Lacking int `json:"lacking"`
	// Cluster is an attribute, "shared students" or "conversation".
	Cluster string `json:"cluster"`
	// Assumed says what the differences take to be independent, Obstacle what keeps any from being tested, and Forecast what more labels would show.
	Assumed  string      `json:"assumed"`
	Obstacle string      `json:"obstacle"`
	Forecast string      `json:"forecast"`
	Plan     *stats.Plan `json:"plan"`
}

// A Difference is the share under the value To less that under From. If both are empty, it is the trend:
// the change in the share for each step of an ordered attribute. If it is Paired, it is the mean of that within clusters.
type Difference struct {
	From       string     `json:"from"`
	To         string     `json:"to"`
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// Clear is set if the interval leaves out 0.
	Clear    bool `json:"clear"`
	Clusters int  `json:"clusters"`
	Paired   bool `json:"paired"`
}

// Compare returns a comparison for each code.
func (c *Collector) Compare(attribute string) (list []Comparison) {
	o, clusters, places := arrange(c.values(attribute)), c.clustering(attribute), map[string]int{}
	for i, value := range o.values {
		places[value] = i
	}
	ofEvidence := make([]*Prevalence, len(o.values))
	for k, code := range c.codes {
		comparison := Comparison{By: attribute, Code: code.title, Unit: o.unit, Cluster: clusters.name, Differences: []Difference{}}
		groups := make([]stats.Group, len(o.values))
		for i, lesson := range c.lessons {
			if place, ok := places[lesson.Attributes[attribute]]; ok {
				groups[place].Position = o.positions[place]
				groups[place].Add(lesson.tallies[k], clusters.of[i])
			} else {
				comparison.Lacking++
			}
		}
		_, design := c.corpus(k, clusters)
		var shown []stats.Group
		for i, g := range groups {
			if p, ok := c.prevalence(k, design, g, ofEvidence[i]); ok {
				if p.Value = o.values[i]; k == 0 {
					ofEvidence[i] = &p
				}
				shown, comparison.Values, comparison.Positions = append(shown, g), append(comparison.Values, p), append(comparison.Positions, g.Position)
			}
		}
		if shown == nil {
			continue
		}
		for _, d := range design.Compare(shown, o.unit != "") {
			found := Difference{Difference: d.Value, Interval: d.Ends, Clear: d.Clear(), Clusters: d.Clusters, Paired: d.Paired}
			if d.From != stats.Trend {
				found.From, found.To = comparison.Values[d.From].Value, comparison.Values[d.To].Value
			}
			comparison.Differences = append(comparison.Differences, found)
		}
		comparison.Assumed, comparison.Obstacle = comparison.assumed(design), strings.TrimSpace(comparison.obstacle(shown, design)+" "+o.doubt)
		comparison.forecast(shown)
		list = append(list, comparison)
	}
	return list
}

// clusterPhrase names clusters in a sentence.
func clusterPhrase(name string) string {
	switch name {
	case ByConversation:
		return "conversations"
	case bySharedStudents:
		return "sets of conversations that share students"
	}
	return fmt.Sprintf("clusters by %q", name)
}

func (c Comparison) assumed(design stats.Design) string {
	if len(c.Differences) == 0 {
		return ""
	}
	fewest, most, paired := c.Differences[0].Clusters, 0, 0
	for _, d := range c.Differences {
		if fewest, most = min(fewest, d.Clusters), max(most, d.Clusters); d.Paired {
			paired++
		}
	}
	count := fmt.Sprint(most)
	if fewest < most {
		count = fmt.Sprintf("%d to %d", fewest, most)
	}
	text := fmt.Sprintf("This takes %s %s to be independent", count, clusterPhrase(c.Cluster))
	if paired == len(c.Differences) {
		text += ", and compares within each (paired)"
	} else if paired > 0 {
		text += ", and compares within them (paired) where at least half hold both values"
	}
	if design == stats.OfConversations && slices.ContainsFunc(c.Values, func(p Prevalence) bool { return p.Method == stats.ByPPI && p.Drawn < p.Conversations }) {
		text += "; conversations with no labels do not count"
	}
	return text + "."
}

// obstacle says what the untested values lack.
func (c Comparison) obstacle(groups []stats.Group, design stats.Design) string {
	if len(groups) < 2 {
		return "It has only one value."
	}
	if len(groups) > stats.MostPaired && (c.Unit == "" || len(c.Differences) > 0) {
		return fmt.Sprintf("Only up to %d values are compared two by two, and it has %d: join some into broader ones.", stats.MostPaired, len(groups))
	}
	var labels, clusters []string
	for i, p := range c.Values {
		if n := design.Clusters(groups[i]); n < stats.LeastClusters {
			clusters = append(clusters, fmt.Sprintf("%q has %d", p.Value, n))
		}
		if p.Method == stats.ByModel {
			labels = append(labels, fmt.Sprintf("%q has %d", p.Value, design.Usable(groups[i].Parts)))
		}
	}
	var sentences []string
	if labels != nil {
		spread := ""
		if design == stats.OfConversations {
			spread = fmt.Sprintf(", from %d conversations or more", stats.LeastClusters)
		}
		sentences = append(sentences, fmt.Sprintf("A value needs at least %d usable labels of turns drawn at random%s, but %s: label a larger random sample.", stats.LeastSample, spread, someOf(labels)))
	}
	if clusters != nil {
		remedy := "add more"
		if c.Cluster != ByConversation {
			remedy += ", or name other clusters if the value was not given to these as wholes"
		}
		sentences = append(sentences, fmt.Sprintf("A value needs %d %s, but %s: %s.", stats.LeastClusters, clusterPhrase(c.Cluster), someOf(clusters), remedy))
	}
	return strings.Join(sentences, " ")
}

func someOf(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more values fall short", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, " and ")
}

// forecast plans for the two largest values, unless the labels are all in or the model does not know the code.
func (c *Comparison) forecast(groups []stats.Group) {
	places := make([]int, len(groups))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(c.Values[b].Turns, c.Values[a].Turns) })
	isOpen := func(p Prevalence) bool { return p.Method == stats.ByModel || p.Method == stats.ByPPI }
	if len(groups) < 2 || len(groups) > stats.MostPaired || !slices.ContainsFunc(c.Values, isOpen) {
		return
	}
	from, to, among := min(places[0], places[1]), max(places[0], places[1]), len(groups)*(len(groups)-1)/2
	if c.Unit != "" && len(groups) > 2 {
		among++
	}
	plan, ok := stats.Forecast(groups[from], groups[to], among)
	if !ok || stats.Total(groups[from].Parts).Model == 0 {
		return
	}
	all := 0
	for _, p := range c.Values {
		all += p.Turns
	}
	plan.Labels = plan.Labels * all / (c.Values[from].Turns + c.Values[to].Turns) // A sample falls on every value.
	c.Plan, c.Forecast = &plan, fmt.Sprintf("If the %s differ as much as the model suggests, the smallest difference between %q and %q that this study can show, 4 times in 5, "+
		"is about %.1f points, with every turn labelled.", clusterPhrase(c.Cluster), c.Values[from].Value, c.Values[to].Value, 100*plan.Smallest)
	if plan.Labels < all {
		c.Forecast += fmt.Sprintf(" A random sample of about %d turns can show %.1f.", plan.Labels, 100*plan.WithLabels)
	}
}

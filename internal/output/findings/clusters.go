package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/stats"
)

// The clusters that are not an attribute's.
const (
	ByConversation   = "conversation"
	bySharedStudents = "shared students"
)

// clusterWords name the attributes whose conversations are not independent, with those to prefer first.
var (
	clusterWords = strings.Fields("teacher instructor tutor facilitator educator class classroom section course school site cohort group team dyad pair")
	clusterName  = regexp.MustCompile(`^(?:small)?(` + strings.Join(clusterWords, "|") + `)s?(?:id|name|code|no|nr|num|number)?$`)
)

// clusterRank is -1 for any other attribute.
func clusterRank(attribute string) int {
	if m := clusterName.FindStringSubmatch(table.Key(attribute)); m != nil {
		return slices.Index(clusterWords, m[1])
	}
	return -1
}

// SetCluster names the attribute that gives the clusters, or ByConversation, or with "" leaves them to be found.
func (c *Collector) SetCluster(attribute string) { c.cluster = attribute }

// A clustering gives each lesson a cluster, from 0.
type clustering struct {
	name  string
	of    []int
	count int
}

// clusterBy makes a cluster of its own of each lesson with no key.
func (c *Collector) clusterBy(name string, key func(lesson int) string) clustering {
	all, numbers := clustering{name: name, of: make([]int, len(c.lessons))}, map[string]int{}
	for i := range c.lessons {
		own := key(i)
		number, known := numbers[own]
		if !known || own == "" {
			number, numbers[own] = all.count, all.count
			all.count++
		}
		all.of[i] = number
	}
	return all
}

func (c *Collector) clusterByAttribute(name string) clustering {
	return c.clusterBy(name, func(i int) string { return c.lessons[i].Attributes[name] })
}

func (c *Collector) eachAlone() clustering {
	return c.clusterBy(ByConversation, func(int) string { return "" })
}

// clustering chooses the clusters for a comparison by an attribute, or with "" for the whole corpus.
func (c *Collector) clustering(by string) clustering {
	alone := c.eachAlone()
	if c.cluster == ByConversation {
		return alone
	} else if c.cluster != "" && c.cluster != by {
		return c.clusterByAttribute(c.cluster)
	}
	names := slices.DeleteFunc(c.Attributes(), func(name string) bool { return name == by || clusterRank(name) < 0 })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(clusterRank(a), clusterRank(b)) })
	var candidates []clustering
	for _, name := range names {
		candidates = append(candidates, c.clusterByAttribute(name))
	}
	// Teachers are compared by their classes or lessons, not by anything as coarse as themselves.
	fewest := 2
	if clusterRank(by) >= 0 {
		fewest = len(c.values(by)) + 1
	}
	saysNothing := func(k clustering) bool { return k.count < fewest || k.count == alone.count }
	if chosen, ok := c.choose(slices.DeleteFunc(slices.Clone(candidates), saysNothing), by); ok {
		return chosen
	}
	if i := slices.IndexFunc(candidates, func(k clustering) bool { return k.count == alone.count }); i >= 0 {
		return candidates[i]
	}
	if chosen, ok := c.choose(slices.DeleteFunc([]clustering{c.sharingStudents()}, saysNothing), by); ok {
		return chosen
	}
	return alone
}

// choose takes the coarsest clusters to which the attribute's values were given whole, however few they are.
// If it varies within all of them, it takes the first that are enough to pair.
func (c *Collector) choose(candidates []clustering, by string) (clustering, bool) {
	whole := slices.DeleteFunc(slices.Clone(candidates), func(k clustering) bool { return by == "" || c.variesWithin(k, by) })
	if len(whole) > 0 {
		return slices.MinFunc(whole, func(a, b clustering) int { return cmp.Compare(a.count, b.count) }), true
	}
	for _, enough := range []int{2 * stats.LeastClusters, stats.LeastClusters} {
		if i := slices.IndexFunc(candidates, func(k clustering) bool { return k.count >= enough }); i >= 0 {
			return candidates[i], true
		}
	}
	return clustering{}, false
}

func (c *Collector) variesWithin(k clustering, by string) bool {
	first, mixed := map[int]string{}, map[int]bool{}
	for i, lesson := range c.lessons {
		if value, cluster := lesson.Attributes[by], k.of[i]; value != "" {
			if first[cluster] = cmp.Or(first[cluster], value); first[cluster] != value {
				mixed[cluster] = true
			}
		}
	}
	return stats.IsPaired(len(mixed), len(first))
}

// sharingStudents joins two lessons if half the named students of the smaller are in the other.
// One name in common is not enough unless it is all that both have, since classes have namesakes.
func (c *Collector) sharingStudents() clustering {
	const recent = 30 // lessons of a name, which bounds the time
	parent, lessonsOf := make([]int, len(c.lessons)), map[string][]int{}
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	shared := map[int]int{}
	for i, lesson := range c.lessons {
		parent[i] = i
		clear(shared)
		for _, name := range lesson.named {
			for _, earlier := range lessonsOf[name][max(0, len(lessonsOf[name])-recent):] {
				shared[earlier]++
			}
			lessonsOf[name] = append(lessonsOf[name], i)
		}
		for earlier, n := range shared {
			own, other := len(lesson.named), len(c.lessons[earlier].named)
			if 2*n >= min(own, other) && n >= min(2, max(own, other)) {
				parent[root(earlier)] = root(i)
			}
		}
	}
	return c.clusterBy(bySharedStudents, func(i int) string { return strconv.Itoa(root(i)) })
}

package findings

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	lags          = 3
	mostExchanges = 40 // for each row
)

// A Sequence is a row of sequences.csv: how often the code After comes Lag turns after the code Before.
type Sequence struct {
	Before string `json:"before"`
	After  string `json:"after"`
	Lag    int    `json:"lag"`
	// BeforeRole and AfterRole are whose turns the two codes cover.
	BeforeRole transcript.Role `json:"before_role"`
	AfterRole  transcript.Role `json:"after_role"`
	// N counts the turns with Before whose later turn After applies to. Share is of those, and Base of the turns without Before.
	N        int         `json:"n"`
	Share    *float64    `json:"share"`
	Base     *float64    `json:"base"`
	Interval *[2]float64 `json:"interval"`
	Method   string      `json:"method"`
	// Exchanges has the first few that have both codes: a conversation's ID, and the number from 1 of the turn with Before.
	Exchanges [][2]int64 `json:"exchanges"`
}

// anyTurn stands for the code before, to count whatever came first.
const anyTurn = -1

type pairCount struct{ n, hits float64 }

// labelledPairs counts, in one conversation, the pairs of a cell that rest on labels alone.
type labelledPairs struct {
	place, n, hits int32
}

// eachPair visits the cells in which each pair of turns counts. Its time grows with the codes that turns have, which are few.
func eachPair(readings [][]reading, visit func(place, turn int, before *reading, after reading)) {
	var had []int
	for t := range readings[0] {
		had = had[:0]
		for k := range readings {
			if readings[k][t].has() {
				had = append(had, k)
			}
		}
		for lag := 1; lag <= lags && t+lag < len(readings[0]); lag++ {
			for k := range readings {
				if after := readings[k][t+lag]; after.modelled || after.label >= 0 {
					visit(placeOf(anyTurn, k, lag, len(readings)), t, nil, after)
					for _, before := range had {
						visit(placeOf(before, k, lag, len(readings)), t, &readings[before][t], after)
					}
				}
			}
		}
	}
}

// placeOf numbers the cells, each a code before, a code after and a lag.
func placeOf(before, after, lag, codes int) int { return ((before+1)*codes+after)*lags + lag - 1 }

func isLabelled(before *reading, after reading) bool {
	return after.label >= 0 && (before == nil || before.label >= 0)
}

func labelledPairsOf(readings [][]reading) (all []labelledPairs) {
	if !slices.ContainsFunc(readings, func(own []reading) bool {
		return slices.ContainsFunc(own, func(r reading) bool { return r.label >= 0 })
	}) {
		return nil
	}
	counts := make([]labelledPairs, placeOf(len(readings), 0, 1, len(readings)))
	eachPair(readings, func(place, _ int, before *reading, after reading) {
		if own := &counts[place]; isLabelled(before, after) {
			own.place, own.n, own.hits = int32(place), own.n+1, own.hits+int32(after.label)
		}
	})
	return slices.Clone(slices.DeleteFunc(counts, func(p labelledPairs) bool { return p.n == 0 }))
}

// sequenceTotals has, for each cell, the whole corpus's pairs, with the model's guess wherever a label is missing.
type sequenceTotals []struct {
	pairCount
	exchanges, labelled [][2]int64
}

func (s *sequenceTotals) add(id int64, readings [][]reading) {
	if *s == nil {
		*s = make(sequenceTotals, placeOf(len(readings), 0, 1, len(readings)))
	}
	eachPair(readings, func(place, turn int, before *reading, after reading) {
		own := &(*s)[place]
		if own.n, own.hits = own.n+1, own.hits+after.value(); before == nil || !after.has() {
			return
		}
		if len(own.exchanges) < mostExchanges {
			own.exchanges = append(own.exchanges, [2]int64{id, int64(turn + 1)})
		}
		if len(own.labelled) < mostExchanges && isLabelled(before, after) {
			own.labelled = append(own.labelled, [2]int64{id, int64(turn + 1)})
		}
	})
}

// Sequences goes by labels alone between codes that were coded throughout. It leaves out the codes that neither labels nor the model know.
func (c *Collector) Sequences() []Sequence {
	list, clusters := []Sequence{}, c.clustering("")
	byLesson, labelled := make([][]stats.Pairs, len(c.sequences)), make([]pairCount, len(c.sequences))
	for i, lesson := range c.lessons {
		for _, p := range lesson.pairs {
			byLesson[p.place] = append(byLesson[p.place], stats.Pairs{Cluster: clusters.of[i], N: float64(p.n), Hits: float64(p.hits)})
			labelled[p.place] = pairCount{labelled[p.place].n + float64(p.n), labelled[p.place].hits + float64(p.hits)}
		}
	}
	var known []int
	coded := make([]bool, len(c.codes))
	for k := range c.codes {
		all, _ := c.corpus(k, clusters)
		total := stats.Total(all.Parts)
		if coded[k] = stats.NearlyAll(total.Labelled, total.Turns); total.Turns > 0 && (coded[k] || total.Model > 0) {
			known = append(known, k)
		}
	}
	for _, before := range known {
		for _, after := range known {
			for lag := 1; lag <= lags; lag++ {
				place, whole := placeOf(before, after, lag, len(c.codes)), placeOf(anyTurn, after, lag, len(c.codes))
				with, all := c.sequences[place].pairCount, c.sequences[whole].pairCount
				s := Sequence{
					Before: c.codes[before].title, After: c.codes[after].title, Lag: lag, Method: stats.ByModel, Exchanges: c.sequences[place].exchanges,
					BeforeRole: cmp.Or(c.codes[before].Role, transcript.Student), AfterRole: cmp.Or(c.codes[after].Role, transcript.Student),
				}
				if coded[before] && coded[after] {
					with, all = labelled[place], labelled[whole]
					s.Method, s.Exchanges, s.Interval = stats.ByLabels, c.sequences[place].labelled, stats.Following(byLesson[place])
				}
				s.N, s.Share, s.Base = int(with.n), ratio(with.hits, with.n), ratio(max(0, all.hits-with.hits), all.n-with.n)
				s.Exchanges = append([][2]int64{}, s.Exchanges...)
				list = append(list, s)
			}
		}
	}
	return list
}

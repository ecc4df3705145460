package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Design is how a random sample was drawn.
type Design int

const (
	NoSample Design = iota
	// OfTurns gave every turn the same chance.
	OfTurns
	// OfConversations drew conversations, and then all or some of each one's turns.
	OfConversations
	// OfRows drew parts of turns, which say too little of whole ones.
	OfRows
	// OfStretches labelled runs of turns, and nothing tells how the runs were chosen.
	OfStretches
)

// DesignOf sees the design from where the sample's labels lie in the whole corpus.
func DesignOf(parts []Tally) Design {
	const slips = 0.02 // of a sample's turns may have a row that the coder missed
	switch all := Total(parts); {
	case all.sample.partial > slips*all.sample.n:
		return OfRows
	case all.sample.n == 0:
		return NoSample
	case inStretches(parts):
		return OfStretches
	case isUneven(parts, all.sample.n/all.Turns):
		return OfConversations
	}
	return OfTurns
}

// inStretches reports far more neighbours than chance gives, in the conversations that are not coded throughout.
func inStretches(parts []Tally) bool {
	var found, expected, variance float64
	for _, p := range parts {
		if n := p.sample.n; n > 0 && !NearlyAll(n, p.Turns) {
			pairs, rest := n*(n-1)/p.Turns, 1-n/p.Turns
			found, expected, variance = found+p.sample.adjacent, expected+pairs, variance+pairs*rest*rest
		}
	}
	return found > expected+5*math.Sqrt(variance)+3
}

// isUneven tests whether conversations differ in their rate of labels by more than a sample of turns would make them.
// It is a likelihood-ratio test, in which short conversations are pooled until they expect a few labels.
func isUneven(parts []Tally, rate float64) bool {
	const leastExpected, chance = 3, 1e-3
	term := func(found, expected float64) float64 {
		if found == 0 {
			return 0
		}
		return 2 * found * math.Log(found/expected)
	}
	var deviance, cells, n, turns, whole, wholeExpected float64
	for i, p := range parts {
		if n, turns = n+p.sample.n, turns+p.Turns; turns*min(rate, 1-rate) >= leastExpected || i == len(parts)-1 {
			deviance, cells = deviance+term(n, rate*turns)+term(turns-n, (1-rate)*turns), cells+1
			n, turns = 0, 0
		}
		if p.Turns > 1 {
			if wholeExpected += math.Pow(rate, p.Turns); p.sample.n == p.Turns {
				whole++
			}
		}
	}
	// Pooling hides whole conversations that are short, so those are counted too.
	return cells > 1 && distuv.ChiSquared{K: cells - 1}.Survival(max(deviance, 0)/1.1) < chance ||
		whole > wholeExpected+5*math.Sqrt(wholeExpected)+2
}

// Usable counts the labels in some conversations that can correct the model.
func (d Design) Usable(parts []Tally) int {
	if d != OfTurns && d != OfConversations {
		return 0
	}
	return Total(parts).Sampled()
}

// Clusters counts those of a group on which a comparison rests, or would if it had labels.
func (d Design) Clusters(g Group) int {
	if units := d.units(g); units != nil {
		return len(clustersOf(units))
	}
	return len(slices.Compact(slices.Sorted(slices.Values(g.Clusters))))
}

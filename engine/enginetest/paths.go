package enginetest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/engine"
)

// A path is one sequence of states, and its probability under q.
type path struct {
	states []int
	q      float64
}

// enumerate returns every possible path through n states, and their entropy.
func enumerate(turns, n int, logWeight func(states []int) float64) (paths []path, entropy float64) {
	var weights []float64
	for code := range int(math.Pow(float64(n), float64(turns))) {
		states := make([]int, turns)
		for t := range states {
			states[t], code = code%n, code/n
		}
		if w := logWeight(states); !math.IsInf(w, -1) {
			paths, weights = append(paths, path{states: states}), append(weights, w)
		}
	}
	logZ := floats.LogSumExp(weights)
	for i, w := range weights {
		paths[i].q = math.Exp(w - logZ)
		entropy -= paths[i].q * (w - logZ)
	}
	return paths, entropy
}

// An exact is one sweep over a conversation, done by enumeration.
type exact struct {
	p         *engine.Params
	tables    *engine.Transitions
	c         *engine.Conversation
	members   [][]path
	group     []path
	posterior engine.Posterior
	elbo      float64 // by its definition: the expected log joint, plus the entropy
}

func sweepExactly(p *engine.Params, c *engine.Conversation, group []float64) *exact {
	turns := len(c.Speakers)
	x := &exact{p: p, tables: transitions(p), c: c}
	x.posterior = engine.Posterior{Group: make([]float64, turns), Reasoning: make([]float64, turns*c.Members)}
	for j := range c.Members {
		x.updateMember(j, group)
	}
	joint := func(s []int) float64 {
		sum := math.Log(0.5)
		for t := 1; t < turns; t++ {
			sum += x.tables.LogG[c.Feedback[t-1]][s[t-1]][s[t]]
			for j, paths := range x.members {
				for _, z := range paths {
					sum += z.q * x.tables.LogF[memberClass(c, t, j)][s[t]][z.states[t-1]][z.states[t]]
				}
			}
		}
		return sum
	}
	var entropy float64
	x.group, entropy = enumerate(turns, 2, joint)
	x.elbo += entropy
	for _, s := range x.group {
		x.elbo += s.q * joint(s.states)
		for t, l := range s.states {
			x.posterior.Group[t] += s.q * float64(l)
		}
	}
	return x
}

func (x *exact) updateMember(j int, group []float64) {
	emissions := make([][4]float64, len(group))
	for t := range emissions {
		for k := range 4 {
			emissions[t][k] = logEmission(x.p, x.c, t, j, k)
		}
	}
	own := func(z []int) float64 {
		sum := math.Log(0.25)
		for t, k := range z {
			sum += emissions[t][k]
		}
		return sum
	}
	paths, entropy := enumerate(len(group), 4, func(z []int) float64 {
		sum := own(z)
		for t := 1; t < len(z); t++ {
			f := &x.tables.LogF[memberClass(x.c, t, j)]
			sum += (1-group[t])*f[0][z[t-1]][z[t]] + group[t]*f[1][z[t-1]][z[t]]
		}
		return sum
	})
	x.members, x.elbo = append(x.members, paths), x.elbo+entropy
	for _, z := range paths {
		x.elbo += z.q * own(z.states)
		for t, k := range z.states {
			x.posterior.Reasoning[t*x.c.Members+j] += z.q * float64(k%2)
		}
	}
}

func (x *exact) count(n *engine.Counts) {
	for _, s := range x.group {
		for t := 1; t < len(s.states); t++ {
			n.NG[x.c.Feedback[t-1]][s.states[t-1]][s.states[t]] += s.q
			for j, paths := range x.members {
				for _, z := range paths {
					n.NF[memberClass(x.c, t, j)][s.states[t]][z.states[t-1]][z.states[t]] += s.q * z.q
				}
			}
		}
	}
}

func (s suite) everyPath(t *testing.T) {
	for _, keepRows := range []bool{false, true} {
		t.Run(fmt.Sprint("keep rows ", keepRows), func(t *testing.T) {
			w := newWorld(1, 2, 8, keepRows, 1)
			data := w.corpus([2]int{5, 3}, [2]int{1, 2}, [2]int{4, 1}, [2]int{2, 2}, [2]int{5, 2}, [2]int{5, 4}, [2]int{5, 2})
			for i, got := range s.apply(t, w.Params, data) {
				want := engine.Posterior{Group: slices.Repeat([]float64{0.5}, len(got.Group))}
				for range 20 {
					want = sweepExactly(w.Params, &data[i], want.Group).posterior
				}
				s.samePosterior(t, got, want)
			}
			data[0].Labels[1] = -1
			s.roundExactly(t, data, w.Structure)
		})
	}
}

// roundExactly checks round 1 of an anchored fit: its ELBO, score and M-step.
func (s suite) roundExactly(t *testing.T, data []engine.Conversation, structure engine.Structure) {
	const anchor = 0.3
	var p *engine.Params
	var group []float64
	got := s.fit(t, data, structure, engine.Options{Rounds: 1, KeepLast: true, Anchor: anchor, Shrink: 0.5, AfterRound: func(at *engine.Snapshot) error {
		if at.Round == 1 {
			p, group = at.Next, slices.Clone(at.Group)
		}
		return nil
	}})

	var elbo float64
	var labels, nextOwn, nextGroup []float64
	counts := engine.NewCounts(structure.Classes)
	for _, c := range data {
		x := sweepExactly(p, &c, group[:len(c.Speakers)])
		group, elbo = group[len(c.Speakers):], elbo+x.elbo
		x.count(counts)
		for turn, y := range c.Labels[:len(c.Labels)-1] {
			own := x.posterior.Reasoning[(turn+1)*c.Members+int(c.Speakers[turn])]
			if c.Speakers[turn+1] == c.Speakers[turn] {
				own = 0 // still talking, so not in S1
			}
			if y >= 0 {
				labels, nextOwn, nextGroup = append(labels, float64(y)), append(nextOwn, own), append(nextGroup, x.posterior.Group[turn+1])
			}
		}
	}
	near(t, "ELBO", got.ELBO[1:], []float64{elbo}, 0, s.Relative)
	near(t, "score", got.Score[1:], []float64{(stat.Correlation(labels, nextOwn, nil) + stat.Correlation(labels, nextGroup, nil)) / 2}, s.Absolute, 0)

	want := *p
	for l := range 2 {
		climb(want.Pi[l][:], anchor, p.Classes, func(c int8) (n, logP []float64) { return counts.NG[c][l][:], logG(&want, c, l) })
		for k := range 4 {
			climb(want.P[l][k][:], anchor, p.Classes, func(c int8) (n, logP []float64) { return counts.NF[c][l][k][:], logF(&want, c, l, k) })
		}
	}
	near(t, "Pi", flatPi(got.Params.Pi), flatPi(want.Pi), s.Absolute, 0)
	near(t, "P", flatP(got.Params.P, 2), flatP(want.P, 2), s.Absolute, 0)
}

// climb takes one row through 50 steps of Adam under an anchor.
func climb(row []float64, anchor float64, classes int, terms func(c int8) (counts, logP []float64)) {
	mean, square := make([]float64, len(row)), make([]float64, len(row))
	for step := 1.0; step <= 50; step++ {
		gradient, total := make([]float64, len(row)), 1.0
		for c := range classes {
			counts, logP := terms(int8(c))
			total += floats.Sum(counts)
			for k := range row {
				gradient[k] += counts[k] - floats.Sum(counts)*math.Exp(logP[k])
			}
		}
		for k := range row {
			g := gradient[k]/total - anchor*row[k]
			mean[k], square[k] = 0.9*mean[k]+0.1*g, 0.999*square[k]+0.001*g*g
			row[k] += 0.01 * mean[k] / (1 - math.Pow(0.9, step)) / (math.Sqrt(square[k]/(1-math.Pow(0.999, step))) + 1e-8)
		}
	}
}

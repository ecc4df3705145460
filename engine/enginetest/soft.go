package enginetest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
)

// The suite's own statement of the model under soft feedback. A member's state is 1 for reasoning, talking or not.

func softWorld() *engine.Params {
	return &engine.Params{Structure: engine.Structure{SoftFeedback: true}, Soft: &engine.SoftParams{
		Start: 0.3, Stay: [2]float64{0.97, 0.93}, Rate: [2][2]float64{{0.04, 0.3}, {0.5, 0.8}}, Persist: 0.7, Base: 0.22, Strength: 1,
	}}
}

func flatSoft(p *engine.SoftParams) []float64 {
	if p == nil {
		return nil
	}
	return slices.Concat(p.Stay[:], p.Rate[0][:], p.Rate[1][:], []float64{p.Persist, p.Base, p.Start})
}

// groupChance is the probability that the group reasons at turn t, given its path so far.
func groupChance(p *engine.SoftParams, s []int, t int) float64 {
	if t == 0 {
		return p.Start
	}
	return [2]float64{1 - p.Stay[0], p.Stay[1]}[s[t-1]]
}

// memberChance is the same for a member, with the group in state l.
func memberChance(p *engine.SoftParams, speaks bool, z []int, t, l int) float64 {
	before := 0
	if t > 0 {
		before = z[t-1]
	}
	if speaks {
		return p.Rate[l][before]
	}
	return p.Persist * float64(before)
}

func logChance(p float64, state int) float64 { return math.Log([2]float64{1 - p, p}[state]) }

// softLogWeight is a member's part of the log joint, averaged over q(s = 1) in group.
func softLogWeight(p *engine.SoftParams, c *engine.Conversation, j int, z []int, group []float64) (sum float64) {
	for t, k := range z {
		speaks := int(c.Speakers[t]) == j
		for l, q := range [2]float64{1 - group[t], group[t]} {
			if q > 0 {
				sum += q * logChance(memberChance(p, speaks, z, t, l), k)
			}
		}
		if speaks {
			sum += p.Strength * (logChance(c.Soft[t], k) - logChance(p.Base, k))
		}
	}
	return sum
}

func likeliest(paths []path) []int {
	return slices.MaxFunc(paths, func(a, b path) int { return int(math.Copysign(1, a.q-b.q)) }).states
}

// sweepSoftly is one sweep by enumeration. It also returns the likeliest path of each member, and then of the group.
func sweepSoftly(p *engine.SoftParams, c *engine.Conversation, group []float64) (q engine.Posterior, elbo float64, best [][]int) {
	turns := len(group)
	q = engine.Posterior{Group: make([]float64, turns), Reasoning: make([]float64, turns*c.Members)}
	members := make([][]path, c.Members)
	for j := range members {
		var entropy float64
		members[j], entropy = enumerate(turns, 2, func(z []int) float64 { return softLogWeight(p, c, j, z, group) })
		elbo, best = elbo+entropy, append(best, likeliest(members[j]))
		for _, z := range members[j] {
			for t, k := range z.states {
				q.Reasoning[t*c.Members+j] += z.q * float64(k)
			}
		}
	}
	joint := func(s []int) (sum float64) {
		certain := make([]float64, turns)
		for t, l := range s {
			sum, certain[t] = sum+logChance(groupChance(p, s, t), l), float64(l)
		}
		for j, paths := range members {
			for _, z := range paths {
				sum += z.q * softLogWeight(p, c, j, z.states, certain)
			}
		}
		return sum
	}
	paths, entropy := enumerate(turns, 2, joint)
	for _, s := range paths {
		elbo += s.q * joint(s.states)
		for t, l := range s.states {
			q.Group[t] += s.q * float64(l)
		}
	}
	return q, elbo + entropy, append(best, likeliest(paths))
}

// drawSoftly samples a conversation. Its classifier is calibrated: a log likelihood ratio is N(+-m, 2m).
func drawSoftly(p *engine.SoftParams, random *rand.Rand, turns, members int) engine.Conversation {
	const m = 6
	flip := func(chance float64) int { return int(math.Ceil(chance - random.Float64())) }
	c, s, z := engine.Conversation{Members: members}, []int{}, make([][]int, members)
	for t := range turns {
		speaker := random.IntN(members)
		s = append(s, flip(groupChance(p, s, t)))
		for j := range z {
			z[j] = append(z[j], flip(memberChance(p, j == speaker, z[j], t, s[t])))
		}
		ratio := m*float64(2*z[speaker][t]-1) + math.Sqrt(2*m)*random.NormFloat64()
		ratio = min(max(ratio, -12), 12)
		c.Speakers, c.Soft = append(c.Speakers, int32(speaker)), append(c.Soft, 1/(1+(1-p.Base)/p.Base*math.Exp(-ratio)))
	}
	return c
}

func (s suite) softEveryPath(t *testing.T) {
	p, random := softWorld(), rand.New(rand.NewPCG(11, 0))
	p.Soft.Strength = 0.7
	var data []engine.Conversation
	for _, size := range [][2]int{{5, 3}, {1, 2}, {4, 1}, {2, 2}, {6, 2}, {5, 4}} {
		data = append(data, drawSoftly(p.Soft, random, size[0], size[1]))
	}
	for i, got := range s.apply(t, p, data) {
		want := engine.Posterior{Group: slices.Repeat([]float64{0.5}, len(got.Group))}
		for range 20 {
			want, _, _ = sweepSoftly(p.Soft, &data[i], want.Group)
		}
		s.samePosterior(t, got, want)

		_, elbo, best := sweepSoftly(p.Soft, &data[i], got.Group)
		inference, err := engine.Infer(p, data[i], &got)
		must(t, err)
		terms, err := inference.ELBO()
		must(t, err)
		near(t, "ELBO", []float64{floats.Sum(terms)}, []float64{elbo}, 1e-9, 0)
		paths, err := inference.MostLikely()
		must(t, err)
		for turn, j := range data[i].Speakers {
			best[j][turn] += engine.T0
		}
		if all := append(paths.Members, paths.Group); !slices.EqualFunc(all, best, slices.Equal) {
			t.Errorf("the most likely paths are %v, want %v", all, best)
		}
	}
}

// softRecovery fits sampled data with next to no prior, and with the default's.
func (s suite) softRecovery(t *testing.T) {
	p, random := softWorld(), rand.New(rand.NewPCG(12, 0))
	var data []engine.Conversation
	for range 160 {
		data = append(data, drawSoftly(p.Soft, random, 250, 3))
	}
	free := s.fit(t, data, p.Structure, engine.Options{Rounds: 20, Stickiness: 1e-9})
	const start = 8 // which only the first turns speak for
	near(t, "parameters", flatSoft(free.Params.Soft)[:start], flatSoft(p.Soft)[:start], 0.04, 0)
	for name, fitted := range map[string]*engine.Fitted{
		"free": free, "sticky": s.fit(t, data[:9], p.Structure, engine.Options{Rounds: 8}),
		"no system": s.fit(t, data[:9], engine.Structure{SoftFeedback: true, NoSystem: true}, engine.Options{Rounds: 8}),
	} {
		for round, elbo := range fitted.ELBO[1:] {
			if !(elbo >= fitted.ELBO[round]-1e-7) || fitted.ELBO[8] < fitted.ELBO[0]+1 {
				t.Fatalf("%s: the ELBO does not rise: %v", name, fitted.ELBO)
			}
		}
	}
}

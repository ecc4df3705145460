package engine

import (
	"errors"
	"math"
	"slices"
)

// SoftParams are the parameters of a model under soft feedback. With s the group's state, and z a member's:
//
//	p(s_t = l | s_t-1 = l)                            = Stay[l]
//	p(z_t = T1 | they speak, s_t = l, z_t-1 was k)    = Rate[l][k]    (k is 1 for S1 and T1)
//	p(z_t = S1 | they are silent, z_t-1 was S1 or T1) = Persist, and 0 otherwise
//
// A turn to which a classifier gives the probability p has the likelihood (p / Base)^Strength in T1,
// and ((1 - p) / (1 - Base))^Strength in T0.
type SoftParams struct {
	// Start is p(s = 1) at a conversation's first turn.
	Start   float64       `json:"start"`
	Stay    [2]float64    `json:"stay"`
	Rate    [2][2]float64 `json:"rate"`
	Persist float64       `json:"persist"`
	// Base is the mean of the training turns' probabilities.
	Base     float64 `json:"base"`
	Strength float64 `json:"strength"`
}

// The engines know only classes of feedback, and ignore a first turn's evidence. So they are given an empty turn
// before the first, whose class makes the step out of it the model's start.
const (
	ordinaryClass = iota
	openingClass
	softClasses
)

const (
	// logNever stands for log 0, which the engines cannot average.
	logNever = -50
	// leastProbability keeps a classifier's certainty from being final.
	leastProbability = 1e-6
	maxStrength      = 10
)

func (p *SoftParams) validate(coupled bool) error {
	switch {
	case p == nil:
		return errors.New("a model of soft feedback has no parameters for it")
	case slices.ContainsFunc(slices.Concat([]float64{p.Start, p.Persist, p.Base}, p.Stay[:], p.Rate[0][:], p.Rate[1][:]), func(v float64) bool { return !(v > 0 && v < 1) }):
		return errors.New("a probability of the soft feedback model is not between 0 and 1")
	case !(p.Strength > 0 && p.Strength <= maxStrength):
		return errors.New("the strength of the soft feedback is out of range")
	case !coupled && p.Rate[0] != p.Rate[1]:
		return errors.New("the group states differ in a model that has no group chain")
	}
	return nil
}

func logBernoulli(p float64) [2]float64 { return [2]float64{math.Log1p(-p), math.Log(p)} }

func (p *SoftParams) transitions(coupled bool) *Transitions {
	t := &Transitions{LogG: make([][2][2]float64, softClasses), LogF: make([][2][4][4]float64, softClasses), Coupled: coupled}
	t.LogG[ordinaryClass] = [2][2]float64{logBernoulli(1 - p.Stay[0]), logBernoulli(p.Stay[1])}
	t.LogG[openingClass] = [2][2]float64{logBernoulli(p.Start), logBernoulli(p.Start)}
	for l := range 2 {
		var rows [2][4]float64
		for k, quiet := range [2][2]float64{{0, logNever}, logBernoulli(p.Persist)} {
			talk := logBernoulli(p.Rate[l][k])
			rows[k] = [4]float64{S0: quiet[0], S1: quiet[1], T0: talk[0], T1: talk[1]}
		}
		t.LogF[ordinaryClass][l] = [4][4]float64{S0: rows[0], S1: rows[1], T0: rows[0], T1: rows[1]}
		t.LogF[openingClass][l] = [4][4]float64{rows[0], rows[0], rows[0], rows[0]}
	}
	return t
}

func bounded(probability float64) float64 {
	return min(max(probability, leastProbability), 1-leastProbability)
}

// emission returns a turn's log likelihood in T0, and that in T1 less it.
func (p *SoftParams) emission(probability float64) (baseline, evidence float64) {
	probability = bounded(probability)
	baseline = p.Strength * math.Log((1-probability)/(1-p.Base))
	return baseline, p.Strength*math.Log(probability/p.Base) - baseline
}

// withOpening lays a conversation out for an engine.
func withOpening(c Conversation) Conversation {
	feedback := make([]int8, 1+len(c.Speakers))
	feedback[0] = openingClass
	return Conversation{Members: c.Members, Speakers: slices.Concat(c.Speakers[:1], c.Speakers), Feedback: feedback}
}

// layOut returns the conversations withOpening, their turns' evidence, and the sum of their log likelihoods in T0.
func (p *SoftParams) layOut(conversations []Conversation) (opened []Conversation, evidence []float64, baseline float64) {
	evidence = make([]float64, 0, countTurns(conversations)+len(conversations))
	for _, c := range conversations {
		opened, evidence = append(opened, withOpening(c)), append(evidence, 0)
		for _, probability := range c.Soft {
			b, e := p.emission(probability)
			baseline, evidence = baseline+b, append(evidence, e)
		}
	}
	return opened, evidence, baseline
}

// withoutOpening undoes withOpening, and makes exact that nobody reasons before they first speak.
func withoutOpening(q Posterior, c *Conversation) Posterior {
	q = Posterior{Group: q.Group[1:], Reasoning: q.Reasoning[c.Members:]}
	spoken := make([]bool, c.Members)
	for t, speaker := range c.Speakers {
		spoken[speaker] = true
		for j := range spoken {
			if !spoken[j] {
				q.Reasoning[t*c.Members+j] = 0
			}
		}
	}
	return q
}

// A belief is a Beta prior, given as its mode and the number of observations that it is worth.
type belief struct{ mode, worth float64 }

// update returns the posterior's mode after the given expected counts of no and yes.
func (b belief) update(no, yes float64) float64 { return (yes + b.worth*b.mode) / (no + yes + b.worth) }

// logDensity is 0 at the mode.
func (b belief) logDensity(p float64) float64 {
	return b.worth * (b.mode*math.Log(p/b.mode) + (1-b.mode)*math.Log((1-p)/(1-b.mode)))
}

// softPrior has a belief for each learned parameter of SoftParams.
type softPrior struct {
	start, persist belief
	stay           [2]belief
	rate           [2][2]belief
}

// DefaultStickiness is the Options.Stickiness that cross-validation chose on TalkMoves' training lessons.
const DefaultStickiness = 2.0

// newSoftPrior's rates lie either side of the base rate, which is what makes state 1 the group's reasoning.
func newSoftPrior(base, stickiness, turns float64, coupled bool) softPrior {
	const weak = 20
	// What an episode is, its time scale and its contrast, is held in proportion to the data. Left to itself,
	// the likelihood divides a corpus into richer and poorer lessons.
	firm := stickiness * turns
	prior := softPrior{
		start: belief{1.0 / 3, weak}, persist: belief{0.7, weak},
		stay: [2]belief{{0.94, weak + firm}, {0.88, weak + firm}},
	}
	for l, shift := range [2]float64{-1.6, 1.2} {
		rate := 1 / (1 + (1-base)/base*math.Exp(-shift))
		if prior.rate[l] = [2]belief{{rate, weak + firm/10}, {rate, weak}}; !coupled {
			prior.rate[l] = [2]belief{{base, weak}, {base, weak}}
		}
	}
	return prior
}

// maximise is the M-step, in closed form. With no counts it gives the prior's mode.
func (prior *softPrior) maximise(p SoftParams, n *Counts, coupled bool) *SoftParams {
	moves, opening := &n.NG[ordinaryClass], &n.NG[openingClass]
	p.Start = prior.start.update(opening[0][0]+opening[1][0], opening[0][1]+opening[1][1])
	var quiet [2]float64
	var talk [2][2][2]float64 // [l][k][reasons]
	for l := range 2 {
		p.Stay[l] = prior.stay[l].update(moves[l][1-l], moves[l][l])
		shared := l
		if !coupled {
			shared = 0
		}
		for from := range 4 {
			for reasons := range 2 {
				talk[shared][from%2][reasons] += n.NF[ordinaryClass][l][from][T0+reasons]
				talk[shared][0][reasons] += n.NF[openingClass][l][from][T0+reasons]
				quiet[reasons] += float64(from%2) * n.NF[ordinaryClass][l][from][S0+reasons]
			}
		}
	}
	p.Persist = prior.persist.update(quiet[0], quiet[1])
	for l := range 2 {
		for k := range 2 {
			p.Rate[l][k] = prior.rate[l][k].update(talk[l][k][0], talk[l][k][1])
		}
	}
	if !coupled {
		p.Rate[1] = p.Rate[0]
	}
	return &p
}

func (prior *softPrior) logDensity(p *SoftParams, coupled bool) float64 {
	sum := prior.persist.logDensity(p.Persist) + prior.rate[0][0].logDensity(p.Rate[0][0]) + prior.rate[0][1].logDensity(p.Rate[0][1])
	if coupled {
		sum += prior.rate[1][0].logDensity(p.Rate[1][0]) + prior.rate[1][1].logDensity(p.Rate[1][1]) +
			prior.start.logDensity(p.Start) + prior.stay[0].logDensity(p.Stay[0]) + prior.stay[1].logDensity(p.Stay[1])
	}
	return sum
}

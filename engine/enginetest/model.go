package enginetest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mechtrace/mechtrace/engine"
)

// The suite's own statement of the full model, which shares no code with the engines.

func logSoftmax(logits, bias []float64) []float64 {
	out := floats.AddTo(make([]float64, len(logits)), logits, bias)
	floats.AddConst(-floats.LogSumExp(out), out)
	return out
}

func logG(p *engine.Params, c int8, l int) []float64 {
	if c == 0 {
		return logSoftmax(p.Pi[l][:], []float64{2, 0})
	}
	return logSoftmax(p.Pi[l][:], []float64{0, float64(c) + 1})
}

func logF(p *engine.Params, c int8, l, k int) []float64 {
	psi := [2][]float64{{0, 0, 0, 0}, {0, float64(c) + 2, 0, 0}}
	if c == 0 {
		psi = [2][]float64{{2, 0, 2, 0}, {0, 2, 0, 2}}
	}
	return logSoftmax(p.P[l][k][:], psi[l])
}

func transitions(p *engine.Params) *engine.Transitions {
	out := &engine.Transitions{LogG: make([][2][2]float64, p.Classes), LogF: make([][2][4][4]float64, p.Classes), Coupled: true}
	for c := range p.Classes {
		for l := range 2 {
			out.LogG[c][l] = [2]float64(logG(p, int8(c), l))
			for k := range 4 {
				out.LogF[c][l][k] = [4]float64(logF(p, int8(c), l, k))
			}
		}
	}
	return out
}

// memberClass is the feedback that member j's step into turn t gets.
func memberClass(c *engine.Conversation, t, j int) int8 {
	if int(c.Speakers[t-1]) == j {
		return c.Feedback[t-1]
	}
	return 0
}

func vector(c *engine.Conversation, t, dim int) []float64 {
	x := make([]float64, dim)
	for i := range x {
		x[i] = float64(c.Vectors[t*dim+i])
	}
	return x
}

// speech is the distribution of turn t's vector, in talking state k.
func speech(p *engine.Params, c *engine.Conversation, t, k int, source rand.Source) *distmv.Normal {
	d, g := p.Dim, p.T0
	if k == engine.T1 {
		g = p.T1
	}
	mean, covariance := append([]float64(nil), g.Mu...), mat.NewSymDense(d, g.Q)
	if t == 0 {
		mean, covariance = make([]float64, d), mat.NewSymDense(d, scaledIdentity(d, 1))
	} else if p.KeepRows && c.Speakers[t] == c.Speakers[t-1] {
		for j, x := range vector(c, t-1, d) {
			for i := range mean {
				mean[i] += g.A[i*d+j] * (x - float64(p.Silence[j]))
			}
		}
	}
	normal, _ := distmv.NewNormal(mean, covariance, source)
	return normal
}

func logEmission(p *engine.Params, c *engine.Conversation, t, j, k int) float64 {
	switch talks := k >= engine.T0; {
	case talks != (int(c.Speakers[t]) == j), t == 0 && k == engine.S1:
		return math.Inf(-1)
	case talks:
		return speech(p, c, t, k, nil).LogProb(vector(c, t, p.Dim))
	}
	return 0
}

func scaledIdentity(d int, scale float64) []float64 {
	m := make([]float64, d*d)
	for i := range d {
		m[i*d+i] = scale
	}
	return m
}

// A world is a made-up model that conversations are drawn from.
type world struct {
	*engine.Params
	*rand.Rand
}

// newWorld puts the two means the given number of standard deviations apart.
func newWorld(seed uint64, dim, classes int, keepRows bool, apart float64) world {
	w := world{&engine.Params{Structure: engine.Structure{Dim: dim, Classes: classes, KeepRows: keepRows}}, rand.New(rand.NewPCG(seed, 0))}
	for l := range 2 {
		w.Pi[l] = [2]float64(w.noise(2, 0.5))
		for k := range 4 {
			w.P[l][k] = [4]float64(w.noise(4, 0.5))
		}
	}
	variance := 1 / float64(dim)
	w.T0 = engine.Gaussian{Mu: w.noise(dim, math.Sqrt(variance)), Q: scaledIdentity(dim, variance)}
	w.T1 = engine.Gaussian{Mu: append([]float64(nil), w.T0.Mu...), Q: scaledIdentity(dim, 0.7*variance)}
	floats.AddConst(apart*variance, w.T1.Mu)
	if keepRows {
		w.T0.A, w.T1.A = w.noise(dim*dim, 0.3*variance), w.noise(dim*dim, 0.3*variance)
		for _, v := range w.noise(dim, 0.3) {
			w.Silence = append(w.Silence, float32(v))
		}
	}
	return w
}

func (w world) noise(n int, scale float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = scale * w.NormFloat64()
	}
	return values
}

// flip draws 0 or 1 in proportion to two log weights.
func (w world) flip(logWeights []float64) int {
	if w.Float64() < 1/(1+math.Exp(logWeights[0]-logWeights[1])) {
		return 1
	}
	return 0
}

// draw samples a conversation and its true states, given random speakers. A turn
// in T1 is labelled with a class above 0, and the labels are the feedback.
func (w world) draw(turns, members int) (c engine.Conversation, truth engine.Posterior) {
	c.Members = members
	group, states := w.IntN(2), make([]int, members)
	for t := range turns {
		speaker := w.IntN(members)
		c.Speakers = append(c.Speakers, int32(speaker))
		if t > 0 {
			group = w.flip(logG(w.Params, c.Feedback[t-1], group))
		}
		for j := range states {
			state := engine.S0
			if j == speaker {
				state = engine.T0
			}
			if t > 0 {
				state += w.flip(logF(w.Params, memberClass(&c, t, j), group, states[j])[state:])
			}
			states[j] = state
			truth.Reasoning = append(truth.Reasoning, float64(state%2))
		}
		for _, v := range speech(w.Params, &c, t, states[speaker], w.Rand).Rand(nil) {
			c.Vectors = append(c.Vectors, float32(v))
		}
		c.Labels = append(c.Labels, int8(states[speaker]%2*(1+w.IntN(w.Classes-1))))
		c.Feedback = append(c.Feedback, c.Labels[t])
		truth.Group = append(truth.Group, float64(group))
	}
	return c, truth
}

// corpus draws a conversation for each pair of turns and members.
func (w world) corpus(sizes ...[2]int) []engine.Conversation {
	data := make([]engine.Conversation, len(sizes))
	for i, size := range sizes {
		data[i], _ = w.draw(size[0], size[1])
	}
	return data
}

// awkward is a corpus of unequal conversations, some only partly labelled.
func awkward(seed uint64) (world, []engine.Conversation) {
	w := newWorld(seed, 8, 8, false, 2)
	data := w.corpus([2]int{150, 4}, [2]int{1, 1}, [2]int{17, 2}, [2]int{2, 3}, [2]int{333, 3}, [2]int{16, 1}, [2]int{64, 9})
	for i, c := range data {
		for _, class := range c.Feedback {
			data[i].Soft = append(data[i].Soft, 0.1+0.1*float64(class))
		}
	}
	data[2].Labels = nil
	for t := 0; t < len(data[4].Labels); t += 3 {
		data[4].Labels[t] = -1
	}
	return w, data
}

// plain is a quickly made conversation of noise, in which a fifth of the turns have evidence.
func (w world) plain(turns, members, dim int) engine.Conversation {
	c := engine.Conversation{Members: members, Speakers: make([]int32, turns), Labels: make([]int8, turns)}
	for t := range turns {
		if c.Speakers[t] = int32(w.IntN(members)); w.IntN(5) == 0 {
			c.Labels[t] = int8(1 + w.IntN(w.Classes-1))
		}
	}
	for _, v := range w.noise(turns*dim, 1/math.Sqrt(float64(dim))) {
		c.Vectors = append(c.Vectors, float32(v))
	}
	c.Feedback = slices.Clone(c.Labels)
	return c
}

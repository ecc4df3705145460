package engine

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Turn is one turn of a Conversation, with what the model needs of it.
type Turn struct {
	Speaker  int
	Vector   []float32
	Feedback int8
	Soft     float64
}

// Turn returns turn t of a valid conversation.
func (c *Conversation) Turn(t int) Turn {
	turn := Turn{Speaker: int(c.Speakers[t])}
	if c.Vectors != nil {
		turn.Vector = c.vector(t, len(c.Vectors)/len(c.Speakers))
	}
	if c.Feedback != nil {
		turn.Feedback = c.Feedback[t]
	}
	if c.Soft != nil {
		turn.Soft = c.Soft[t]
	}
	return turn
}

// A Filter follows a conversation as it happens. Each step is exact given the last, whose result it keeps as one
// probability for the group and one for each member (assumed-density filtering). A step's cost grows with the
// number of members, and not of turns. Members take part from their first turn.
type Filter struct {
	params      *Params
	transitions *Transitions
	form        Form
	frame       Frame

	group     float64
	reasoning []float64
	spoken    []bool
	last      Turn // its Speaker is -1 at first
}

// NewFilter returns a filter that has seen nothing.
func NewFilter(p *Params) (*Filter, error) {
	form, frame, err := p.prepare(nil)
	if err != nil {
		return nil, err
	}
	f := &Filter{params: p, transitions: p.transitions(), form: form, frame: frame}
	f.Reset()
	return f, nil
}

// Reset begins another conversation.
func (f *Filter) Reset() { f.group, f.reasoning, f.spoken, f.last = 0.5, nil, nil, Turn{Speaker: -1} }

// Group returns the probability that the group is reasoning at the latest turn, given the turns so far.
func (f *Filter) Group() float64 { return f.group }

// Reasoning returns the same for a member, which is 0 until they have spoken.
func (f *Filter) Reasoning(member int) float64 {
	if member >= len(f.reasoning) {
		return 0
	}
	return f.reasoning[member]
}

// Step takes in the next turn. After an error the filter is as it was.
func (f *Filter) Step(turn Turn) error {
	const maxMembers = 1 << 20
	if turn.Speaker < 0 || turn.Speaker >= maxMembers {
		return fmt.Errorf("speakers are numbered from 0 to %d, and this one is %d", maxMembers-1, turn.Speaker)
	}
	alone := Conversation{Members: 1, Speakers: []int32{0}, Vectors: turn.Vector, Feedback: []int8{turn.Feedback}, Soft: []float64{turn.Soft}}
	if err := alone.validate(&f.params.Structure); err != nil {
		return err
	}
	for len(f.spoken) <= turn.Speaker {
		f.spoken, f.reasoning = append(f.spoken, false), append(f.reasoning, 0)
	}
	f.spoken[turn.Speaker] = true
	class := int(f.last.Feedback)
	switch first := f.last.Speaker < 0; {
	case f.params.SoftFeedback:
		if class = ordinaryClass; first {
			class = openingClass
		}
		_, evidence := f.params.Soft.emission(turn.Soft)
		f.advance(turn.Speaker, class, evidence)
	case first:
		f.reasoning[turn.Speaker] = 0.5
	default:
		if f.params.NoFeedback {
			class = 0
		}
		pair := Conversation{Speakers: []int32{int32(f.last.Speaker), int32(turn.Speaker)}, Vectors: slices.Concat(f.last.Vector, turn.Vector)}
		f.advance(turn.Speaker, class, f.form.at(f.frame, &pair, 1))
	}
	f.last, f.last.Vector = turn, slices.Clone(turn.Vector)
	return nil
}

func (f *Filter) advance(speaker, class int, evidence float64) {
	var logGroup [2]float64
	for l := range 2 {
		logG := &f.transitions.LogG[class]
		logGroup[l] = math.Log((1-f.group)*math.Exp(logG[0][l]) + f.group*math.Exp(logG[1][l]))
	}
	given := make([][2]float64, len(f.reasoning)) // each member's probability in each group state
	for j, q := range f.reasoning {
		if !f.spoken[j] {
			continue
		}
		own, from, to, logOdds := 0, S0, S0, 0.0
		if j == f.last.Speaker {
			own, from = class, T0
		}
		if j == speaker {
			to, logOdds = T0, evidence
		}
		for l := range 2 {
			logF := &f.transitions.LogF[own][l]
			var logNext [2]float64
			for k := range 2 {
				logNext[k] = math.Log((1-q)*math.Exp(logF[from][to+k])+q*math.Exp(logF[from+1][to+k])) + float64(k)*logOdds
			}
			total := floats.LogSumExp(logNext[:])
			logGroup[l], given[j][l] = logGroup[l]+total, math.Exp(logNext[1]-total)
		}
	}
	if f.transitions.Coupled {
		f.group = 1 / (1 + math.Exp(logGroup[0]-logGroup[1]))
	}
	for j, q := range given {
		f.reasoning[j] = min(1, (1-f.group)*q[0]+f.group*q[1])
	}
}

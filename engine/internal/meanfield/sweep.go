// Package meanfield is the switching model's inference for one conversation, in float64. It says what
// chain the group and each member have, given the others, and leaves solving them to engine/chain.
package meanfield

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine/chain"
)

// A Model is engine.Transitions.
type Model struct {
	LogG    [][2][2]float64
	LogF    [][2][4][4]float64
	Coupled bool
}

// Talk is what is observed. Evidence is each turn's log emission in T1 less that in T0, and Feedback may be nil.
type Talk struct {
	Members  int
	Speakers []int32
	Feedback []int8
	Evidence []float64
}

// Where each pair of a member's states starts among the four.
const (
	silent  = 0
	talking = 2
)

// Who talks is observed, so at each turn a member plays one of three parts, and each part moves between two pairs of states.
const (
	listener        = iota // silent at t-1 and at t
	previousSpeaker        // spoke at t-1, and may go on at t
	newSpeaker             // silent at t-1, speaks at t
	parts
)

// A move locates a part's 2 x 2 block of F_c.
type move struct{ class, from, to int }

// A matrix is [from, to] for a chain of two states: not reasoning, and reasoning.
type matrix = [4]float64

// A step is all that a sweep holds for one turn t >= 1.
type step struct {
	moves          [parts]move
	speaking       int // the part of the turn's speaker
	weights, pairs [parts]matrix
	// logScale was taken out of the members' weights. groupShift is what the group's chain adds to the bound beside its log likelihood.
	logScale, groupShift float64

	groupWeights, groupPairs matrix
}

// A Sweeper works on one conversation at a time, and keeps its buffers for the next.
type Sweeper struct {
	Model
	Talk
	steps              []step
	transitions, pairs [][]float64 // of the chain in hand
	marginals          []float64
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Start takes up a conversation.
func (s *Sweeper) Start(m Model, talk Talk) {
	turns := len(talk.Speakers)
	s.Model, s.Talk = m, talk
	s.steps, s.marginals = resize(s.steps, turns), resize(s.marginals, 2*turns)
	s.transitions, s.pairs = resize(s.transitions, turns-1), resize(s.pairs, turns-1)
	for t := 1; t < turns; t++ {
		st := &s.steps[t]
		st.speaking = newSpeaker
		st.moves = [parts]move{
			listener:        {0, silent, silent},
			previousSpeaker: {0, talking, silent},
			newSpeaker:      {0, silent, talking},
		}
		if talk.Feedback != nil {
			st.moves[previousSpeaker].class = int(talk.Feedback[t-1])
		}
		if talk.Speakers[t] == talk.Speakers[t-1] {
			st.speaking, st.moves[previousSpeaker].to = previousSpeaker, talking
		}
	}
}

// Sweep updates the members given q(s = 1) in group, and then group, and returns the bound.
// It writes the members' marginals to reasoning unless that is nil.
func (s *Sweeper) Sweep(group, reasoning []float64) (bound float64) {
	bound = s.weighMembers(group)
	for j := range s.Members {
		bound += s.memberChain(j).SmoothInto(s.marginals, s.pairs)
		for t := 0; reasoning != nil && t < len(group); t++ {
			reasoning[t*s.Members+j] = s.marginals[2*t+1]
		}
	}
	if s.Coupled {
		bound += s.weighGroup(group)
		bound += s.groupChain().SmoothInto(s.marginals, s.pairs)
		for t := range group {
			group[t] = s.marginals[2*t+1]
		}
	}
	return bound
}

// emission returns the log weights (0, logOdds) less their maximum, and that maximum.
func emission(logOdds float64) (logWeights [2]float64, shift float64) {
	shift = max(0, logOdds)
	return [2]float64{-shift, logOdds - shift}, shift
}

// weighMembers sets each part's weights to exp(sum_l q(s_t = l) log F_l) times
// the emission, and returns the log of the scale that it took out of them.
func (s *Sweeper) weighMembers(group []float64) (logScale float64) {
	for t := 1; t < len(s.steps); t++ {
		st, q := &s.steps[t], group[t]
		st.pairs = [parts]matrix{}
		for part, m := range st.moves {
			var emit [2]float64
			if part == st.speaking {
				emit, st.logScale = emission(s.Evidence[t])
			}
			logF := &s.LogF[m.class]
			for i := range 4 {
				from, to := m.from+i/2, m.to+i%2
				st.weights[part][i] = math.Exp((1-q)*logF[0][from][to] + q*logF[1][from][to] + emit[i%2])
			}
		}
		logScale += st.logScale
	}
	return logScale
}

var evenOdds, notReasoning = []float64{0.5, 0.5}, []float64{1, 0}

// memberChain returns member j's chain, and points s.pairs at the sums for the parts that they play.
func (s *Sweeper) memberChain(j int) chain.Chain {
	speakers := s.Speakers
	for t := 1; t < len(speakers); t++ {
		part := listener
		if int(speakers[t-1]) == j {
			part = previousSpeaker
		} else if int(speakers[t]) == j {
			part = newSpeaker
		}
		s.transitions[t-1], s.pairs[t-1] = s.steps[t].weights[part][:], s.steps[t].pairs[part][:]
	}
	if int(speakers[0]) == j {
		return chain.Chain{Initial: evenOdds, Transitions: s.transitions}
	}
	return chain.Chain{Initial: notReasoning, Transitions: s.transitions}
}

// weighGroup sets the group's weights to G times exp(e_t), the members' expected log F, and returns the log
// of the scale that it took out, less sum q_old e. A constant added to e_t cancels, so e_t(0) is taken as 0.
func (s *Sweeper) weighGroup(group []float64) (bound float64) {
	for t := 1; t < len(s.steps); t++ {
		st := &s.steps[t]
		var logOdds float64
		for part, m := range st.moves {
			logF := &s.LogF[m.class]
			for i, pair := range st.pairs[part] {
				from, to := m.from+i/2, m.to+i%2
				logOdds += pair * (logF[1][from][to] - logF[0][from][to])
			}
		}
		emit, shift := emission(logOdds)
		logG := &s.LogG[st.moves[previousSpeaker].class]
		for i := range 4 {
			st.groupWeights[i] = math.Exp(logG[i/2][i%2] + emit[i%2])
		}
		st.groupPairs, st.groupShift = matrix{}, shift-group[t]*logOdds
		bound += st.groupShift
	}
	return bound
}

func (s *Sweeper) groupChain() chain.Chain {
	for t := 1; t < len(s.steps); t++ {
		s.transitions[t-1], s.pairs[t-1] = s.steps[t].groupWeights[:], s.steps[t].groupPairs[:]
	}
	return chain.Chain{Initial: evenOdds, Transitions: s.transitions}
}

// EachChain visits the factors of the last sweep's posterior: each member's chain, and then, as member -1, the group's if it has one.
// A chain is valid only during its visit.
func (s *Sweeper) EachChain(visit func(member int, c chain.Chain) error) error {
	for j := range s.Members {
		if err := visit(j, s.memberChain(j)); err != nil {
			return err
		}
	}
	if !s.Coupled {
		return nil
	}
	return visit(-1, s.groupChain())
}

// BoundByTurn divides the last sweep's bound among the turns.
func (s *Sweeper) BoundByTurn() ([]float64, error) {
	terms := make([]float64, len(s.steps))
	for t := 1; t < len(terms); t++ {
		if terms[t] = s.steps[t].logScale; s.Coupled {
			terms[t] += s.steps[t].groupShift
		}
	}
	return terms, s.EachChain(func(_ int, c chain.Chain) error {
		filtered, err := c.Filter()
		if err == nil {
			floats.Add(terms, filtered.LogPredictive)
		}
		return err
	})
}

// Count adds the last sweep's expected transitions to ng and nf, which are indexed as LogG and LogF are.
// It writes each turn's q(the speaker is in T1) and q(the previous speaker is in S1).
func (s *Sweeper) Count(ng [][2][2]float64, nf [][2][4][4]float64, group, speaker, previous []float64) {
	reasoningAfter := func(pairs matrix) float64 { return pairs[1] + pairs[3] }
	speaker[0], previous[0] = 0, 0
	for t := 1; t < len(s.steps); t++ {
		st := &s.steps[t]
		for part, m := range st.moves {
			for i, pair := range st.pairs[part] {
				from, to := m.from+i/2, m.to+i%2
				nf[m.class][0][from][to] += (1 - group[t]) * pair
				nf[m.class][1][from][to] += group[t] * pair
			}
		}
		for i := 0; s.Coupled && i < 4; i++ {
			ng[st.moves[previousSpeaker].class][i/2][i%2] += st.groupPairs[i]
		}
		speaker[t], previous[t] = reasoningAfter(st.pairs[st.speaking]), 0
		if st.speaking != previousSpeaker {
			previous[t] = reasoningAfter(st.pairs[previousSpeaker])
		}
	}
}

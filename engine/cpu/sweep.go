package cpu

import (
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
)

// Who talks is observed, so at each turn a member plays one of three roles, and
// each role moves between two pairs of states.
const (
	listening = iota // silent at t-1 and at t
	leaving          // spoke at t-1, and may go on at t
	entering         // silent at t-1, speaks at t
	roles
)

// A move locates a role's 2 x 2 block of F_c.
type move struct{ class, from, to int }

// A step is all that a sweep holds for one turn t >= 1.
type step struct {
	moves          [roles]move
	speaking       int // the role of the turn's speaker
	weights, pairs [roles]square

	groupWeights, groupPairs square
}

// A sweeper works on one conversation at a time, and keeps its buffers for the next.
type sweeper struct {
	p        *engine.Transitions
	c        *engine.Conversation
	evidence []float64
	steps    []step
	links    []link
	q        [][2]float64
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (s *sweeper) start(p *engine.Transitions, c *engine.Conversation, evidence []float64) {
	turns := len(c.Speakers)
	s.p, s.c, s.evidence = p, c, evidence
	s.steps, s.links, s.q = resize(s.steps, turns), resize(s.links, turns), resize(s.q, turns)
	for t := 1; t < turns; t++ {
		st := &s.steps[t]
		st.speaking = entering
		st.moves = [roles]move{
			listening: {0, engine.S0, engine.S0},
			leaving:   {0, engine.T0, engine.S0},
			entering:  {0, engine.S0, engine.T0},
		}
		if c.Feedback != nil {
			st.moves[leaving].class = int(c.Feedback[t-1])
		}
		if c.Speakers[t] == c.Speakers[t-1] {
			st.speaking, st.moves[leaving].to = leaving, engine.T0
		}
	}
}

// sweep updates the members and then group, and returns the bound. It writes
// the members' marginals to reasoning unless that is nil.
func (s *sweeper) sweep(group, reasoning []float64) float64 {
	bound := s.weighMembers(group)
	for j := range s.c.Members {
		bound += s.smoothMember(int32(j))
		if reasoning != nil {
			for t, q := range s.q {
				reasoning[t*s.c.Members+j] = q[1]
			}
		}
	}
	if s.p.Coupled {
		bound += s.smoothGroup(group)
	}
	return bound
}

// emission returns the log weights (0, logOdds) less their maximum, and that maximum.
func emission(logOdds float64) (logWeights [2]float64, shift float64) {
	shift = max(0, logOdds)
	return [2]float64{-shift, logOdds - shift}, shift
}

// weighMembers sets each role's weights to exp(sum_l q(s_t = l) log F_l) times
// the emission, and returns the log of the scale that it took out of them.
func (s *sweeper) weighMembers(group []float64) (logScale float64) {
	for t := 1; t < len(s.steps); t++ {
		st, q := &s.steps[t], group[t]
		st.pairs = [roles]square{}
		for role, m := range st.moves {
			var emit [2]float64
			if role == st.speaking {
				var shift float64
				emit, shift = emission(s.evidence[t])
				logScale += shift
			}
			logF := &s.p.LogF[m.class]
			for k := range 2 {
				for n := range 2 {
					st.weights[role][k][n] = math.Exp((1-q)*logF[0][m.from+k][m.to+n] + q*logF[1][m.from+k][m.to+n] + emit[n])
				}
			}
		}
	}
	return logScale
}

func (s *sweeper) smoothMember(j int32) (logZ float64) {
	speakers := s.c.Speakers
	for t := 1; t < len(speakers); t++ {
		role := listening
		if speakers[t-1] == j {
			role = leaving
		} else if speakers[t] == j {
			role = entering
		}
		s.links[t] = link{&s.steps[t].weights[role], &s.steps[t].pairs[role]}
	}
	start := [2]float64{1, 0}
	if speakers[0] == j {
		start = [2]float64{0.5, 0.5}
	}
	return forwardBackward(start, s.links, s.q)
}

// smoothGroup replaces q(s), and returns log Z_group - sum q_old e. A constant
// added to e_t cancels from both, so only e_t(1) - e_t(0) is computed.
func (s *sweeper) smoothGroup(group []float64) (bound float64) {
	for t := 1; t < len(s.steps); t++ {
		st := &s.steps[t]
		var logOdds float64
		for role, m := range st.moves {
			logF := &s.p.LogF[m.class]
			for k := range 2 {
				for n := range 2 {
					logOdds += st.pairs[role][k][n] * (logF[1][m.from+k][m.to+n] - logF[0][m.from+k][m.to+n])
				}
			}
		}
		emit, shift := emission(logOdds)
		bound += shift - group[t]*logOdds
		for l, row := range s.p.LogG[st.moves[leaving].class] {
			st.groupWeights[l] = [2]float64{math.Exp(row[0] + emit[0]), math.Exp(row[1] + emit[1])}
		}
		st.groupPairs = square{}
		s.links[t] = link{&st.groupWeights, &st.groupPairs}
	}
	bound += forwardBackward([2]float64{0.5, 0.5}, s.links, s.q)
	for t, q := range s.q {
		group[t] = q[1]
	}
	return bound
}

// tally adds the last sweep's expected transitions to counts, and writes its marginals.
func (s *sweeper) tally(counts *engine.Counts, group, speaker, previous []float64) {
	speaker[0], previous[0] = 0, 0
	for t := 1; t < len(s.steps); t++ {
		st := &s.steps[t]
		for role, m := range st.moves {
			nf := &counts.NF[m.class]
			for k := range 2 {
				for n, pair := range st.pairs[role][k] {
					nf[0][m.from+k][m.to+n] += (1 - group[t]) * pair
					nf[1][m.from+k][m.to+n] += group[t] * pair
				}
			}
		}
		if s.p.Coupled {
			for l, row := range st.groupPairs {
				ng := &counts.NG[st.moves[leaving].class][l]
				ng[0], ng[1] = ng[0]+row[0], ng[1]+row[1]
			}
		}
		speaker[t], previous[t] = st.pairs[st.speaking][0][1]+st.pairs[st.speaking][1][1], 0
		if st.speaking != leaving {
			previous[t] = st.pairs[leaving][0][1] + st.pairs[leaving][1][1]
		}
	}
}

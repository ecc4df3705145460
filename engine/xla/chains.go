package xla

import (
	"strconv"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// The programs of a sweep over one block. Every array ends in the turnAxes.

// floor bounds how far an emission may weigh a state down, in log odds. It keeps
// the scan's odds finite, and e^-200 is as good as zero beside any transition.
const floor = -200

// lookUp gives each turn its kind's terms, as [term, from, to], and puts the tiles' evidence in its places.
// Neither vectorises, so they have a program to themselves rather than slow the arithmetic down.
var lookUp = graphs.Program{Name: "look_up", Build: func(in []*node) []*node {
	kind, table, evidence := at(in[0], fieldKind), in[1], placed(graph.Concatenate(in[2:], 0))
	kinds := graph.BroadcastPrefix(kind, termCount*4)
	index := add(graph.MulScalar(kinds, termCount*4), indexAlong(kinds, 0))
	terms := graph.Gather(graph.Reshape(table, -1), graph.ExpandAxes(index, -1))
	return []*node{graph.Reshape(terms, turnAxes(kind.Shape().Size(), termCount, 2, 2)...), evidence}
}}

// ofRoles returns the terms from the given one on, one for each role.
func ofRoles(terms *node, first int) *node {
	return graph.Slice(terms, graph.AxisRange(first, first+roles))
}

// emission returns the log weights (0, logOdds) less their maximum, along the "to" axis of like.
func emission(logOdds, like *node) *node {
	odds := spread(logOdds, like)
	signed := graph.Where(is(indexAlong(like, like.Rank()-logOdds.Rank()-1), 1), odds, graph.Neg(odds))
	return graph.ClipScalar(signed, floor, 0)
}

func sameSpeaker(turns *node) *node {
	return graph.Equal(at(turns, fieldSpeaker), at(turns, fieldPrevious))
}

// weighMembers returns each role's weights, exp(sum_l q(s = l) log F_l) times the
// emission, and starts the bound with the log of the scale that it took out of them.
var weighMembers = graphs.Program{Name: "weigh_members", Build: func(in []*node) []*node {
	turns, base, lift, group, evidence := in[0], ofRoles(in[1], termBase), ofRoles(in[1], termLift), in[2], in[3]
	evidence = graph.Where(is(at(turns, fieldKind), opening), graph.ZerosLike(evidence), evidence)
	speaking := graph.Where(sameSpeaker(turns), constant(turns, leaving), constant(turns, entering))
	emits := graph.Equal(indexAlong(base, 0), spread(speaking, base))
	logWeights := add(add(base, mul(spread(group, base), lift)), graph.Where(emits, emission(evidence, base), graph.ZerosLike(base)))
	return []*node{graph.Exp(logWeights), graph.MaxScalar(evidence, 0)}
}}

// smoothChain runs forward-backward for one member, or for everyone. It adds the pair posteriors by role to
// a sum, which member 0 and everyone start afresh, and the log normalisers to the bound. It returns q(state 1) too.
var smoothChain = graphs.Program{Name: "smooth_chain", Build: func(in []*node) []*node {
	return addChain(in[0], in[1], in[2], in[3], in[4], looped)
}}

// smoothMembers is smoothChain for each of the first members, in one call.
func smoothMembers(count int) graphs.Program {
	return graphs.Program{Name: "smooth_members", Variant: strconv.Itoa(count), Build: func(in []*node) []*node {
		turns, byRole, bound := in[0], in[1], in[2]
		return graphs.Loop(constant(turns, count), []*node{turns, byRole}, []*node{graph.ZerosLike(byRole), bound}, func(j *node, fixed, state []*node) []*node {
			return addChain(fixed[0], fixed[1], j, state[0], state[1], unrolled)[:2]
		})
	}}
}

func addChain(turns, byRole, member, pairSum, bound *node, double doubling) []*node {
	pairSum = graph.Where(graph.GreaterThan(member, constant(turns, 0)), pairSum, graph.ZerosLike(pairSum))
	role := graph.Where(graph.Equal(at(turns, fieldPrevious), member), constant(turns, leaving),
		graph.Where(graph.Equal(at(turns, fieldSpeaker), member), constant(turns, entering), constant(turns, listening)))
	weights := at(byRole, listening)
	for _, other := range []int{leaving, entering} {
		weights = graph.Where(spread(is(role, other), weights), at(byRole, other), weights)
	}
	pairs, growth := smooth(weights, double)

	present := graph.LessThan(member, at(turns, fieldMembers))
	mine := graph.Equal(indexAlong(pairSum, 0), spread(graph.Where(present, role, constant(turns, nobody)), pairSum))
	return []*node{
		graph.Where(mine, add(pairSum, spread(pairs, pairSum)), pairSum),
		graph.Where(present, add(bound, graph.Log(growth)), bound),
		reaching(pairs),
	}
}

// reaching returns the marginal of state 1 after a step with these pair posteriors.
func reaching(pairs *node) *node { return add(at(pairs, 0, 1), at(pairs, 1, 1)) }

// weighGroup returns the group's weights, alike for every role, and takes sum
// q_old e off the bound. A constant added to e_t cancels, so e_t(0) is taken as 0.
var weighGroup = graphs.Program{Name: "weigh_group", Build: func(in []*node) []*node {
	lift, transitions, pairs, group, bound := ofRoles(in[0], termLift), at(in[0], termGroup), in[1], in[2], in[3]
	logOdds := graph.ZerosLike(group)
	for i := range roleCells {
		logOdds = add(logOdds, mul(at(pairs, i/4, i/2%2, i%2), at(lift, i/4, i/2%2, i%2)))
	}
	weights := mul(transitions, graph.Exp(emission(logOdds, transitions)))
	return []*node{
		spread(weights, pairs),
		add(bound, sub(graph.MaxScalar(logOdds, 0), mul(group, logOdds))),
	}
}}

// speakers returns q(the speaker is in T1) and q(the previous speaker is in S1), which are 0 at an opening.
func speakers(turns, pairs *node) (speaker, previous *node) {
	same, left := sameSpeaker(turns), reaching(at(pairs, leaving))
	zero, opens := graph.ZerosLike(left), is(at(turns, fieldKind), opening)
	return graph.Where(opens, zero, graph.Where(same, left, reaching(at(pairs, entering)))), graph.Where(graph.LogicalOr(same, opens), zero, left)
}

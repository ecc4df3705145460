package xla

import (
	"math"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// Who talks is observed, so at each turn a member plays one of three roles, and
// each role moves between two pairs of states.
const (
	listening = iota // silent at t-1 and at t
	leaving          // spoke at t-1, and may go on at t
	entering         // silent at t-1, speaks at t
	roles

	roleCells = roles * 4 // the entries of a turn's [role, from, to]
)

// A turn's kind fixes its transitions. An opening starts a conversation or pads
// a block; any other turn has a class, and a new speaker or the same one.
const opening = 0

func kindOf(class int, sameSpeaker bool) int32 {
	if sameSpeaker {
		return int32(2*class + 2)
	}
	return int32(2*class + 1)
}

func kindCount(classes int) int { return 2*classes + 1 }

// A cell places one entry of a kind's [role, from, to] in F_c.
type cell struct{ kind, index, class, from, to int }

// eachCell visits the cells of every kind but the opening.
func eachCell(classes int, visit func(cell)) {
	for kind := 1; kind < kindCount(classes); kind++ {
		for index := range roleCells {
			c := cell{kind: kind, index: index, from: index / 2 % 2, to: index % 2}
			switch index / 4 {
			case leaving:
				c.class, c.from = (kind-1)/2, c.from+engine.T0
				if kind%2 == 0 {
					c.to += engine.T0
				}
			case entering:
				c.to += engine.T0
			}
			visit(c)
		}
	}
}

// The 2 x 2 terms that depend on a turn's kind.
const (
	termBase  = 0         // log F_0, for each role
	termLift  = roles     // log F_1 - log F_0, for each role
	termGroup = 2 * roles // G
	termCount = termGroup + 1
)

// putTerms uploads [kind, term, from, to]. An opening's rows hold the starting probabilities.
func putTerms(r *graphs.Runner, p *engine.Transitions) *array {
	const impossible = -1e4
	kinds := kindCount(len(p.LogF))
	table := make([]float64, kinds*termCount*4)
	term := func(kind, term int) []float64 { return table[(kind*termCount+term)*4:] }
	eachCell(len(p.LogF), func(c cell) {
		logF := &p.LogF[c.class]
		term(c.kind, termBase)[c.index] = logF[0][c.from][c.to]
		term(c.kind, termLift)[c.index] = logF[1][c.from][c.to] - logF[0][c.from][c.to]
		if c.index/4 == leaving {
			term(c.kind, termGroup)[c.index%4] = math.Exp(p.LogG[c.class][c.from%2][c.to%2])
		}
	})
	for i := range 4 {
		term(opening, termBase+listening)[i] = float64(i%2) * impossible
		term(opening, termBase+entering)[i] = -math.Ln2
		term(opening, termGroup)[i] = 0.5
	}
	return graphs.Put(r, table, kinds, termCount, 2, 2)
}

package xla

import (
	"math"

	"github.com/mechtrace/mechtrace/engine"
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

// putTables uploads, with the kind as last axis: log F_0 and log F_1 - log F_0 as
// [role, from, to], and G as [from, to]. An opening's rows hold the starting odds.
func putTables(s *scope, p *engine.Transitions) []*array {
	const impossible = -1e4
	kinds := kindCount(len(p.LogF))
	base, lift, group := make([]float64, roleCells*kinds), make([]float64, roleCells*kinds), make([]float64, 4*kinds)
	eachCell(len(p.LogF), func(c cell) {
		logF := &p.LogF[c.class]
		base[c.index*kinds+c.kind] = logF[0][c.from][c.to]
		lift[c.index*kinds+c.kind] = logF[1][c.from][c.to] - logF[0][c.from][c.to]
	})
	for i := range 4 {
		base[(4*listening+i)*kinds+opening] = float64(i%2) * impossible
		base[(4*entering+i)*kinds+opening] = -math.Ln2
		group[i*kinds+opening] = 0.5
		for kind := 1; kind < kinds; kind++ {
			group[i*kinds+kind] = math.Exp(p.LogG[(kind-1)/2][i/2][i%2])
		}
	}
	return []*array{put(s, base, roles, 2, 2, kinds), put(s, lift, roles, 2, 2, kinds), put(s, group, 2, 2, kinds)}
}

// addCounts adds a block's tally: for each kind, the members' pairs under each
// group state and then the group's pairs.
func addCounts(n *engine.Counts, tally []float64, coupled bool) {
	const columns = 2*roleCells + 4
	eachCell(len(n.NF), func(c cell) {
		row := tally[c.kind*columns:]
		for l := range 2 {
			n.NF[c.class][l][c.from][c.to] += row[l*roleCells+c.index]
		}
		if coupled && c.index/4 == leaving {
			n.NG[c.class][c.from%2][c.to%2] += row[2*roleCells+c.index%4]
		}
	})
}

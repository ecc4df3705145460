package xla

import (
	"cmp"
	"slices"
)

// A block holds whole conversations end to end. Chain j of the block is member j
// of each of them in turn, so it has as many chains as its largest has members.
type block struct {
	conversations []int
	used, members int
	turns         *array // [field, turn]; nil until uploaded
}

// What the device knows of a turn.
const (
	fieldKind     = iota
	fieldSpeaker  // nobody in padding
	fieldPrevious // nobody at an opening
	fieldMembers
	turnFields

	nobody   = -1
	everyone = -2 // the group, as a member who is always present and only listens
)

// blockSize returns the smallest size that holds the whole batch, or else the
// largest, doubled until it holds the longest conversation. It stretches by up to
// a quarter where that saves the workers a mostly empty last round of blocks.
func (g *geometry) blockSize(turns, longest int) int {
	size := g.blocks[len(g.blocks)-1]
	if i := slices.IndexFunc(g.blocks, func(n int) bool { return n >= turns }); i >= 0 {
		size = g.blocks[i]
	}
	for size < longest {
		size *= 2
	}
	// span is the turns that the busiest device sweeps, allowing for gaps between conversations.
	span := func(size int) int { return size * ((turns+turns/100-1)/(size*g.devices) + 1) }
	for _, stretched := range []int{size + size/8, size + size/4} {
		if turns > size*g.devices && 10*span(stretched) < 9*span(size) {
			return stretched
		}
	}
	return size
}

// packBlocks puts each conversation in the first recent block with room. Those
// with most members go first, so few chains cross a conversation that lacks their member.
func (b *batch) packBlocks() {
	const lookBack = 16
	order, longest := make([]int, len(b.conversations)), 0
	length := func(i int) int { return len(b.conversations[i].Speakers) }
	for i := range order {
		order[i], longest = i, max(longest, length(i))
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(b.conversations[j].Members-b.conversations[i].Members, length(j)-length(i))
	})
	b.blockTurns = b.blockSize(b.turns, longest)
	for _, i := range order {
		k := max(0, len(b.blocks)-lookBack)
		for k < len(b.blocks) && b.blocks[k].used+length(i) > b.blockTurns {
			k++
		}
		if k == len(b.blocks) {
			b.blocks = append(b.blocks, &block{members: b.conversations[i].Members})
		}
		b.blocks[k].conversations = append(b.blocks[k].conversations, i)
		b.blocks[k].used += length(i)
	}
}

// eachTurn visits a block's turns: turn t of conversation i, and its place in the block's arrays.
func (b *batch) eachTurn(k *block, visit func(i, t, place int)) {
	var offsets [laneSize]int
	for turn := range offsets {
		offsets[turn] = place(turn, b.blockTurns)
	}
	var turn uint
	for _, i := range k.conversations {
		for t := range b.conversations[i].Speakers {
			visit(i, t, offsets[turn%laneSize]+int(turn/laneSize))
			turn++
		}
	}
}

func (b *batch) describe(s *scope, k *block) *array {
	if k.turns == nil {
		k.turns = s.keep(compose(s, turnAxes(b.blockTurns, turnFields), func(fields []int32) { b.writeFields(k, fields) }))
	}
	return k.turns
}

func (b *batch) writeFields(k *block, fields []int32) {
	n := b.blockTurns
	for place := range n {
		fields[fieldSpeaker*n+place], fields[fieldPrevious*n+place] = nobody, nobody
	}
	b.eachTurn(k, func(i, t, place int) {
		c := &b.conversations[i]
		fields[fieldSpeaker*n+place], fields[fieldMembers*n+place] = c.Speakers[t], int32(c.Members)
		if t == 0 {
			return
		}
		class := 0
		if c.Feedback != nil {
			class = int(c.Feedback[t-1])
		}
		fields[fieldKind*n+place] = kindOf(class, c.Speakers[t] == c.Speakers[t-1])
		fields[fieldPrevious*n+place] = c.Speakers[t-1]
	})
}

// putTurns uploads a block's share of a per-turn slice, with zeros at the openings.
func (b *batch) putTurns(s *scope, k *block, values []float64) *array {
	return compose(s, turnAxes(b.blockTurns), func(placed []float64) {
		b.eachTurn(k, func(i, t, place int) {
			if t > 0 {
				placed[place] = values[b.first[i]+t]
			}
		})
	})
}

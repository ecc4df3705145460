package xla

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A block holds whole conversations end to end. Chain j of the block is member j
// of each of them in turn, so it has as many chains as its largest has members.
type block struct {
	conversations []int
	used, members int

	// What it keeps on the device, each nil until needed.
	turns    *array   // [field, turn]
	features []*array // for each tile in use
	evidence []*array // for each tile in use
	group    *array   // q(s = 1)
	weights  *array   // [state and tile, turn]: q(the speaker is in T0), and then in T1
}

// What the device knows of a turn.
const (
	fieldKind     = iota
	fieldSpeaker  // nobody in padding
	fieldPrevious // nobody at an opening
	fieldMembers
	fieldLabel // of the previous turn; nobody if it has none
	turnFields

	nobody   = -1
	everyone = -2 // the group, as a member who is always present and only listens
)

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
	b.blockTurns = b.blockSize(b.first[len(order)], longest)
	b.tileTurns = b.tileSize(b.blockTurns)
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

// eachRun visits the stretches of conversations among n of a block's turns from the given one.
// A stretch is turns lo to hi of conversation i, and starts offset turns into the n.
func (b *batch) eachRun(k *block, from, n int, visit func(i, lo, hi, offset int)) {
	start := -from
	for _, i := range k.conversations {
		length := len(b.conversations[i].Speakers)
		if lo, hi := max(0, -start), min(length, n-start); lo < hi {
			visit(i, lo, hi, start+lo)
		}
		start += length
	}
}

// tiles returns the number of a block's tiles that hold a turn.
func (b *batch) tiles(k *block) int { return (k.used-1)/b.tileTurns + 1 }

func (w *worker) describe(k *block) *array {
	if k.turns == nil {
		k.turns = w.Keep(graphs.Compose(w.Runner, turnAxes(w.blockTurns, turnFields), func(fields []int32) { w.writeFields(k, fields) }))
	}
	return k.turns
}

func (b *batch) writeFields(k *block, fields []int32) {
	n := b.blockTurns
	for place := range n {
		fields[fieldSpeaker*n+place], fields[fieldPrevious*n+place], fields[fieldLabel*n+place] = nobody, nobody, nobody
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
		if c.Labels != nil {
			fields[fieldLabel*n+place] = int32(c.Labels[t-1])
		}
		fields[fieldKind*n+place] = kindOf(class, c.Speakers[t] == c.Speakers[t-1])
		fields[fieldPrevious*n+place] = c.Speakers[t-1]
	})
}

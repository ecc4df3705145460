package judge

import (
	"slices"
	"strings"
)

// An echo is what a turn takes up from those just before it.
type echo struct {
	previous, student, content, covers float64
	studentTurn                        int // the last of another student's turns, or -1 if that is not recent
	names                              bool
}

const (
	// heardBits keeps the tables small: two of thirty words seldom share a slot.
	heardBits = 12
	// recentTurns is how far back a student's words can still be taken up.
	recentTurns = 3
)

// A run is one speaker's consecutive turns.
type run struct {
	number, end int // numbers count from 1
	slots       []uint16
}

// hearing follows a conversation's words, turn by turn.
type hearing struct {
	lastTurn      [1 << heardBits]int32 // from 1
	lastRun       [1 << heardBits]int32 // the latest finished run of a student's that has the word
	now, finished run
	names         []uint64 // of the students who have spoken
}

func (h *hearing) next(c *Conversation, turn int, said []saidWord) echo {
	if turn == 0 || !c.continues(turn) {
		h.startRun(c, turn)
	}
	e, content := echo{studentTurn: -1}, 0.0
	for _, w := range said {
		slot := bucket(w.hash) >> (wordingBits - heardBits)
		inStudent := indicator(h.lastRun[slot] == int32(h.finished.number))
		e.previous += indicator(turn > 0 && h.lastTurn[slot] == int32(turn))
		e.student += inStudent
		if w.weighty {
			e.content, content = e.content+inStudent, content+1
		}
		e.names = e.names || w.capital && slices.Contains(h.names, w.hash)
		h.now.slots = append(h.now.slots, slot)
	}
	for _, slot := range h.now.slots[len(h.now.slots)-len(said):] {
		h.lastTurn[slot] = int32(turn + 1)
	}
	if h.finished.number > 0 && turn-h.finished.end < recentTurns && (c.isUnnamed(turn) || c.Speakers[h.finished.end-1] != c.Speakers[turn]) {
		e.studentTurn = h.finished.end - 1
	}
	words := max(float64(len(said)), 1)
	e.covers = min(e.student/max(float64(len(h.finished.slots)), 1), 1)
	e.previous, e.student, e.content = e.previous/words, e.student/words, e.content/max(content, 1)
	return e
}

func (h *hearing) startRun(c *Conversation, turn int) {
	number := h.now.number + 1
	if turn > 0 && !c.isTeacher(turn-1) {
		h.now, h.finished = h.finished, h.now
		h.finished.end = turn
		for _, slot := range h.finished.slots {
			h.lastRun[slot] = int32(h.finished.number)
		}
		if c.Members != nil && !c.isUnnamed(turn-1) {
			first, _, _ := strings.Cut(c.Members[c.Speakers[turn-1]].Name, " ")
			if name := hashToken(first); len(first) > 1 && !slices.Contains(h.names, name) {
				h.names = append(h.names, name)
			}
		}
	}
	h.now = run{number: number, slots: h.now.slots[:0]}
}

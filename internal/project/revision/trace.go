// Package revision works out how a file or an edit changes the workspace's conversations, so that each keeps
// its identity and its labels, and no name that was replaced comes back.
package revision

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// A trace gives, for each turn of one reading of a conversation, the turn of another that holds most of it, or lost.
type trace []int

const lost = -1

func identity(turns int) trace {
	t := make(trace, turns)
	for i := range t {
		t[i] = i
	}
	return t
}

func (t trace) found() (n int) {
	for _, to := range t {
		if to != lost {
			n++
		}
	}
	return n
}

// exactly traces between two readings of the same words, and is nil if they are not.
func exactly(from, to *workspace.Record) trace {
	if from.Fingerprint == to.Fingerprint && len(from.Turns) == len(to.Turns) {
		return identity(len(from.Turns))
	}
	asRead := func(r *workspace.Record, t int) int { return r.Marks[t].Size }
	asStored := func(r *workspace.Record, t int) int { return workspace.Size(r.Turns[t].Text) }
	if from.Origin == to.Origin {
		if t := byOffsets(from, to, asRead); t != nil {
			return t
		}
	}
	if from.Conversation.ID() == to.Conversation.ID() {
		return byOffsets(from, to, asStored)
	}
	return nil
}

func byOffsets(from, to *workspace.Record, size func(*workspace.Record, int) int) trace {
	ends := func(r *workspace.Record) []int {
		ends := make([]int, len(r.Turns)+1)
		for t := range r.Turns {
			ends[t+1] = ends[t] + max(size(r, t), min(len(r.Vectors), 1))
		}
		return ends
	}
	old, next := ends(from), ends(to)
	if old[len(old)-1] != next[len(next)-1] {
		return nil
	}
	traced := make(trace, len(from.Turns))
	for t := range traced {
		first, _ := slices.BinarySearch(next, old[t]+1)
		most := -1
		for u := min(first, len(to.Turns)) - 1; u < len(to.Turns) && (most < 0 || next[u] < old[t+1]); u++ {
			if shared := min(old[t+1], next[u+1]) - max(old[t], next[u]); shared > most {
				traced[t], most = u, shared
			}
		}
	}
	return traced
}

// byRows traces between two readings of one file. Unless anyText is set, a turn must also keep its words.
func byRows(from, to *workspace.Record, anyText bool) trace {
	traced := make(trace, len(from.Turns))
	for t, turn := range from.Turns {
		u, same := slices.BinarySearchFunc(to.Turns, turn.FirstRow, func(other transcript.Turn, row int) int { return other.FirstRow - row })
		if !same {
			u--
		}
		traced[t] = lost
		for u = max(u, 0); u < len(to.Turns) && to.Turns[u].FirstRow <= turn.LastRow; u++ {
			other := to.Turns[u]
			alike := other.FirstRow == turn.FirstRow && (anyText || from.Marks[t].Size == to.Marks[u].Size) ||
				anyText && other.LastRow == turn.LastRow || nested(turn.Text, other.Text)
			if other.LastRow >= turn.FirstRow && alike && (traced[t] == lost || to.Marks[u].Size > to.Marks[traced[t]].Size) {
				traced[t] = u
			}
		}
	}
	return traced
}

// nested reports whether either text holds the other's words. Pseudonyms' numbers do not count.
func nested(a, b string) bool {
	a, b = " "+strings.Join(wordsOf(a), " ")+" ", " "+strings.Join(wordsOf(b), " ")+" "
	return strings.Contains(a, b) || strings.Contains(b, a)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}

// byTexts traces into an edited copy. Turns whose text is unique in both are anchors, and a gap between
// anchors that has kept its length is taken to hold the same turns, corrected.
func byTexts(from, to *workspace.Record) trace {
	places := func(r *workspace.Record) map[string][]int {
		places := map[string][]int{}
		for t, turn := range r.Turns {
			places[turn.Text] = append(places[turn.Text], t)
		}
		return places
	}
	old, next := places(from), places(to)
	traced := slices.Repeat(trace{lost}, len(from.Turns))
	fill := func(t, end, u, uEnd int) {
		for ; t < end && u < uEnd && (end-t == uEnd-u || from.Turns[t].Text == to.Turns[u].Text); t, u = t+1, u+1 {
			traced[t] = u
		}
		for ; t < end && u < uEnd && from.Turns[end-1].Text == to.Turns[uEnd-1].Text; end, uEnd = end-1, uEnd-1 {
			traced[end-1] = uEnd - 1
		}
	}
	first, uFirst, anchors := 0, 0, 0
	for t, turn := range from.Turns {
		if there := next[turn.Text]; len(old[turn.Text]) == 1 && len(there) == 1 && there[0] >= uFirst {
			fill(first, t, uFirst, there[0])
			traced[t], first, uFirst, anchors = there[0], t+1, there[0]+1, anchors+1
		}
	}
	fill(first, len(from.Turns), uFirst, len(to.Turns))
	if 4*anchors < min(len(from.Turns), len(to.Turns)) { // another conversation, with a line or two in common
		return slices.Repeat(trace{lost}, len(from.Turns))
	}
	return traced
}

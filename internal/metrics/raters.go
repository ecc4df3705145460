package metrics

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/transcript"
)

// Rater is one person's labelled copy of some transcripts.
type Rater struct {
	Name          string // for messages, such as the path of the copy
	Conversations []transcript.Conversation
}

// RatersOf gives each coder of the conversations a copy with their own labels alone, in the order in which they first appear.
// Settled labels are nobody's own, and are left out.
func RatersOf(conversations []transcript.Conversation, book *transcript.Codebook) (raters []Rater) {
	for _, c := range conversations {
		byRater := map[int][][]transcript.Annotation{}
		for t, turn := range c.Turns {
			for _, a := range turn.Annotations {
				if a.Coder == transcript.Settled {
					continue
				}
				rater := slices.IndexFunc(raters, func(r Rater) bool { return strings.EqualFold(r.Name, a.Coder) })
				if rater < 0 {
					rater, raters = len(raters), append(raters, Rater{Name: a.Coder})
				}
				if byRater[rater] == nil {
					byRater[rater] = make([][]transcript.Annotation, len(c.Turns))
				}
				byRater[rater][t] = append(byRater[rater][t], a)
			}
		}
		for rater, annotations := range byRater {
			raters[rater].Conversations = append(raters[rater].Conversations, coders.With(c, book, annotations))
		}
	}
	return raters
}

func highest(codes uint64) int { return bits.Len64(codes) - 1 }

// codesGiven returns each rater's codes of a turn in each dimension, and lastly those of its Label.
// The first class is kept only where there is no other, even if it was the label of a row that was merged into the turn.
func codesGiven(copies []*transcript.Conversation, book *transcript.Codebook, turn int) ([][]uint64, error) {
	dimensions := book.Dimensions
	given := make([][]uint64, len(dimensions)+1)
	for d := range given {
		given[d] = make([]uint64, len(copies))
	}
	for rater, c := range copies {
		if c == nil {
			continue
		}
		t, role := c.Turns[turn], c.RoleAt(turn)
		if t.Label() >= len(book.Classes()) {
			return nil, fmt.Errorf("conversation %q, turn %d: the label is not one of the codebook's %d classes", c.Name, turn+1, len(book.Classes()))
		}
		if t.Label() >= 0 && role == transcript.Student {
			given[len(dimensions)][rater] = t.Codes
		}
		for d, dimension := range dimensions {
			given[d][rater] = book.Decide(c, turn, d).Codes
			if ladder, ok := book.LabelDimension(); ok && ladder == d && dimension.Role == transcript.Student {
				given[d][rater] = given[len(dimensions)][rater] // with the codes below the highest
			}
		}
		for d := range given {
			if given[d][rater] > 1 {
				given[d][rater] &^= 1
			}
		}
	}
	return given, nil
}

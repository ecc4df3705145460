package pipeline

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/transcript"
)

// An Episode is a stretch in which the group is more likely reasoning than not: turns First to Last, both included.
type Episode struct {
	First, Last int
	// Score is the mean of Result.Group over it.
	Score float64
	// Reasoning is the expected number of its students' turns that show reasoning.
	Reasoning float64
	// Students are those who speak in it, by their numbers in Conversation.Speakers. Whoever reasons most comes first.
	Students []int
}

// Episodes returns the conversation's episodes, in order. A model with no group state has none.
func (r *Result) Episodes() (episodes []Episode) {
	for first, end := 0, 0; first < len(r.Group) && !r.ablated; first = end + 1 {
		for end = first; end < len(r.Group) && r.Group[end] > 0.5; {
			end++
		}
		if end > first {
			episodes = append(episodes, r.episode(first, end-1))
		}
	}
	return episodes
}

func (r *Result) episode(first, last int) Episode {
	e, shares := Episode{First: first, Last: last}, map[int]float64{}
	for t := first; t <= last; t++ {
		e.Score += r.Group[t] / float64(last-first+1)
		if r.Conversation.RoleAt(t) != transcript.Student {
			continue
		}
		speaker := r.Conversation.Turns[t].Speaker
		if _, seen := shares[speaker]; !seen {
			e.Students = append(e.Students, speaker)
		}
		p := r.Reasoning(t, speaker)
		if r.Evidence != nil {
			p = r.Evidence[t]
		}
		shares[speaker], e.Reasoning = shares[speaker]+p, e.Reasoning+p
	}
	slices.SortStableFunc(e.Students, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	return e
}

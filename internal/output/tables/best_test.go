package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// The largest case takes minutes if the list is sorted for each moment.
func TestBestKeepsTheTopInOrder(t *testing.T) {
	for _, top := range []int{1, 7, 1000, 200_000} {
		random, best := rand.New(rand.NewPCG(1, 2)), Best{Window: 1, Top: top}
		var all []shownMoment
		for c := range 10 + top/1000 {
			r := &pipeline.Result{Conversation: transcript.Conversation{Name: fmt.Sprint(c), Speakers: []string{"A"}, Turns: make([]transcript.Turn, 500)}}
			for range r.Conversation.Turns {
				r.Signal = append(r.Signal, float64(random.IntN(4096))/4096)
				all = append(all, shownMoment{whole: true, score: r.Signal[len(r.Signal)-1], conversation: r.Conversation.Name})
			}
			best.Add(r)
		}
		slices.SortStableFunc(all, shownMoment.compare)
		same := func(a, b shownMoment) bool { return a.score == b.score && a.conversation == b.conversation }
		if best.WriteText(new(strings.Builder)); best.Leader() != all[0].conversation || !slices.EqualFunc(best.moments, all[:min(top, len(all))], same) {
			t.Errorf("the top %d are not those of a full sort", top)
		}
	}
}

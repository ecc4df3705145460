package tables

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
)

// Best keeps the best moments of a corpus, with their text, to print for a reader.
type Best struct {
	Window, Top int
	moments     []shownMoment // fewer than twice Top, in order only after trim
	leader      shownMoment
	last        *shownMoment // what a moment must beat, once Top are known
}

type shownMoment struct {
	whole              bool // a conversation shorter than the window averages fewer turns, so it reaches high scores by chance
	score              float64
	conversation, text string
}

func (a shownMoment) compare(b shownMoment) int {
	switch {
	case a.whole == b.whole:
		return cmp.Compare(b.score, a.score)
	case a.whole:
		return -1
	}
	return 1
}

// Add considers a result's moments.
func (b *Best) Add(r *pipeline.Result) error {
	for _, m := range r.Moments(b.Window, b.Top) {
		shown := shownMoment{whole: m.Last-m.First+1 == b.Window, score: m.Score}
		if b.last != nil && shown.compare(*b.last) >= 0 {
			break
		}
		shown.conversation, shown.text = r.Conversation.Name, describeMoment(r, m)
		if len(b.moments) == 0 || shown.compare(b.leader) < 0 {
			b.leader = shown
		}
		if b.moments = append(b.moments, shown); len(b.moments)/2 >= b.Top { // sorting after each would be quadratic
			b.trim()
		}
	}
	return nil
}

func (b *Best) trim() {
	slices.SortStableFunc(b.moments, shownMoment.compare)
	if len(b.moments) > b.Top {
		b.moments, b.last = b.moments[:b.Top], new(b.moments[b.Top-1])
	}
}

// Leader names the conversation with the best moment so far.
func (b *Best) Leader() string { return b.leader.conversation }

// WriteText prints the moments, best first.
func (b *Best) WriteText(w io.Writer) error {
	b.trim()
	var text strings.Builder
	text.WriteString("The stretches most worth reading. The number before a turn is its signal, from 0 to 1.\n")
	for i, m := range b.moments {
		fmt.Fprintf(&text, "\n%d. %s", i+1, m.text)
	}
	_, err := io.WriteString(w, words.Printable(text.String()))
	return err
}

func describeMoment(r *pipeline.Result, m pipeline.Moment) string {
	c := &r.Conversation
	var text strings.Builder
	fmt.Fprintf(&text, "%s, turns %d-%d", c.Name, m.First+1, m.Last+1)
	if start := c.Turns[m.First].Start; !math.IsNaN(start) {
		fmt.Fprintf(&text, ", from %s", time.Duration(start)*time.Second)
	}
	fmt.Fprintf(&text, " (score %.2f)\n", m.Score)
	for t := m.First; t <= m.Last; t++ {
		turn := c.Turns[t]
		fmt.Fprintf(&text, "   %.2f  %s: %s\n", r.Signal[t], c.Speakers[turn.Speaker], shorten(turn.Text))
	}
	return text.String()
}

func shorten(text string) string {
	const most = 60
	words := strings.Fields(text)
	if len(words) > most {
		words = append(words[:most], "[…]")
	}
	return strings.Join(words, " ")
}

package tables

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
)

// Best keeps the best moments of a corpus, with their text, to print for a reader.
type Best struct {
	Window, Top int
	moments     ranking.Top[string]
}

// Add considers a result's moments.
func (b *Best) Add(r *pipeline.Result) error {
	b.moments.N = b.Top
	for _, m := range r.Moments(b.Window, b.Top) {
		b.moments.Offer(ranking.OfMoment(m.First, m.Last, m.Score, b.Window), func() string { return describeMoment(r, m) })
	}
	return nil
}

// WriteText prints the moments, best first.
func (b *Best) WriteText(w io.Writer) error {
	var text strings.Builder
	text.WriteString("The stretches most worth reading. The number before a turn is its signal, from 0 to 1.\n")
	for i, m := range b.moments.Best() {
		fmt.Fprintf(&text, "\n%d. %s", i+1, m)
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

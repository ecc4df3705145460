package output

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/words"
)

// mostAlike bounds like.csv.
const mostAlike = 500

var likeLayout = csvout.Layout{
	Columns: []csvout.Column{
		{Name: "rank", Meaning: "the turn's place in the corpus, from 1 for the most alike"},
		{Name: "likeness", Meaning: "the cosine of its vector with the sentence's: 1 for the same meaning, and about 0 for an unrelated one"},
		tables.ConversationColumn,
		{Name: "turn", Meaning: "the turn's number in its conversation, from 1"},
		{Name: "speaker", Meaning: "who speaks it"},
		{Name: "role", Meaning: "the speaker's role: `student`, `teacher` or `other`"},
		{Name: "start", Meaning: "when it starts, in seconds"},
		{Name: "text", Meaning: "what is said"},
		{Name: "signal", Meaning: "its signal, as in turns.csv"},
	},
	Telltale: "rank likeness conversation turn",
}

// An alike is a turn that is like the sentence, as a row and as lines for a reader.
type alike struct {
	cells []string
	lines string
}

var like = &Output{
	Name: "like.csv", About: fmt.Sprintf("A row for each of the %d turns whose meaning is most like that of the sentence given to `--like`.", mostAlike),
	Layout: likeLayout, Analyze: OnLike,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		a.alike.N = mostAlike
		return writer{a.offerAlike, func() error { return a.write(to, name, a.writeAlike) }}, nil
	},
}

func (a *Analysis) offerAlike(item Item) error {
	c := &item.Conversation
	for t, likeness := range item.Likeness {
		a.alike.Offer(ranking.Merit{Score: likeness}, func() alike {
			turn, speaker := c.Turns[t], c.Speakers[c.Turns[t].Speaker]
			cells := []string{
				strconv.FormatFloat(likeness, 'f', 3, 64), csvout.Text(c.Name), strconv.Itoa(t + 1), csvout.Text(speaker), string(c.RoleAt(t)),
				csvout.Seconds(turn.Start), csvout.Text(turn.Text), csvout.Number(item.Signal[t]),
			}
			for i := range cells {
				cells[i] = strings.Clone(cells[i]) // which would otherwise keep their whole file in memory
			}
			return alike{cells, fmt.Sprintf("%.2f  %s, turn %d\n      %s: %s\n", likeness, c.Name, t+1, speaker, words.Shorten(strings.Join(strings.Fields(turn.Text), " "), 400))}
		})
	}
	return nil
}

func (a *Analysis) writeAlike(w io.Writer) error {
	rows := [][]string{likeLayout.Header()}
	for i, turn := range a.alike.Best() {
		rows = append(rows, append([]string{strconv.Itoa(i + 1)}, turn.cells...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// PrintAlike prints the first n turns of like.csv, after Close.
func (a *Analysis) PrintAlike(w io.Writer, n int) error {
	text, best := "The turns most like the sentence. The number before each is its likeness, where 1 is the same meaning.\n\n", a.alike.Best()
	for _, turn := range best[:min(n, len(best))] {
		text += turn.lines
	}
	_, err := io.WriteString(w, words.Printable(text))
	return err
}

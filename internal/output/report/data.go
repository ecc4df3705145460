package report

import (
	"math"

	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// The types in this file are the JSON that the views read, from the report and from the API alike.
// Turns count from 1, and what a model or a file cannot give is null.

// Conversation is one conversation with its results.
type Conversation struct {
	ID       int64     `json:"id,omitempty"`
	Name     string    `json:"name"`
	Members  []Member  `json:"members"`
	Turns    []Turn    `json:"turns"`
	Moments  []Moment  `json:"moments"`
	Episodes []Episode `json:"episodes"`
}

// Member is a speaker and their lane of the timeline.
type Member struct {
	Name string `json:"name"`
	// Reasoning has a byte for each turn, 255 for certainty: enough to draw, and small with many members.
	Reasoning []byte          `json:"reasoning"`
	Role      transcript.Role `json:"role"`
}

// Turn is a row of turns.csv.
type Turn struct {
	Turn      int      `json:"turn"`
	Speaker   string   `json:"speaker"`
	Start     *float64 `json:"start"`
	End       *float64 `json:"end"`
	Text      string   `json:"text"`
	Label     *int     `json:"label"`
	Predicted *int     `json:"predicted"`
	Evidence  *float64 `json:"p_evidence"`
	Group     *float64 `json:"p_group"`
	Signal    float64  `json:"signal"`
}

// Moment is a row of moments.csv.
type Moment struct {
	Rank  int      `json:"rank"`
	First int      `json:"first_turn"`
	Last  int      `json:"last_turn"`
	Start *float64 `json:"start"`
	End   *float64 `json:"end"`
	Score float64  `json:"score"`
}

// Episode is a row of episodes.csv.
type Episode struct {
	Episode   int      `json:"episode"`
	First     int      `json:"first_turn"`
	Last      int      `json:"last_turn"`
	Start     *float64 `json:"start"`
	End       *float64 `json:"end"`
	Score     float64  `json:"score"`
	Reasoning float64  `json:"reasoning_turns"`
	Students  []string `json:"students"`
}

// Quote is a turn out of its conversation.
type Quote struct {
	Turn    int    `json:"turn"`
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
}

// Legend names the classes of predictions, and those of labels, which may follow another codebook.
type Legend struct {
	Classes      []transcript.Class `json:"classes"`
	LabelClasses []transcript.Class `json:"label_classes"`
}

// NewConversation returns a result as the views read it. It shares the result's memory.
func NewConversation(id int64, r *pipeline.Result, window, top int) Conversation {
	c := r.Conversation
	view := Conversation{ID: id, Name: c.Name, Turns: make([]Turn, len(c.Turns)), Moments: moments(c, r.Signal, window, top), Episodes: episodes(r)}
	for j, name := range c.Speakers {
		lane := make([]byte, len(c.Turns))
		for t := range lane {
			lane[t] = level(r.Reasoning(t, j))
		}
		view.Members = append(view.Members, Member{name, lane, c.Members[j].Role})
	}
	for t := range c.Turns {
		turn := &c.Turns[t]
		view.Turns[t] = Turn{
			Turn: t + 1, Speaker: c.Speakers[turn.Speaker], Start: seconds(turn.Start), End: seconds(turn.End), Text: turn.Text,
			Predicted: at(r.Predicted, t), Evidence: at(r.Evidence, t), Group: at(r.Group, t), Signal: r.Signal[t],
		}
		if turn.Label() != transcript.Unlabelled {
			view.Turns[t].Label = new(turn.Label())
		}
	}
	return view
}

func moments(c transcript.Conversation, signal []float64, window, top int) (list []Moment) {
	for i, m := range pipeline.Moments(signal, window, top) {
		list = append(list, Moment{i + 1, m.First + 1, m.Last + 1, seconds(c.Turns[m.First].Start), seconds(tables.EndOf(&c, m.Last)), m.Score})
	}
	return list
}

func episodes(r *pipeline.Result) []Episode {
	c, list := &r.Conversation, []Episode{}
	for i, e := range r.Episodes() {
		list = append(list, Episode{i + 1, e.First + 1, e.Last + 1, seconds(c.Turns[e.First].Start), seconds(tables.EndOf(c, e.Last)), e.Score, e.Reasoning, []string{}})
		for _, student := range e.Students {
			list[i].Students = append(list[i].Students, c.Speakers[student])
		}
	}
	return list
}

func at[T any](values []T, i int) *T {
	if values == nil {
		return nil
	}
	return &values[i]
}

func seconds(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return new(math.Round(x*1000) / 1000)
}

func level(p float64) byte { return byte(math.Round(255 * min(max(p, 0), 1))) }

package project

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Conversation is the report's conversation with all that the API adds.
type Conversation struct {
	report.Conversation
	Turns      []Turn            `json:"turns"`
	Moments    []Moment          `json:"moments"`
	Speakers   []Speaker         `json:"speakers"`
	Attributes map[string]string `json:"attributes"`
	Codes      []Code            `json:"codes"`
	SourceFile string            `json:"source_file"`
	Sheet      string            `json:"source_sheet"`
}

type Turn struct {
	report.Turn
	Role     transcript.Role   `json:"role"`
	FirstRow int               `json:"first_row,omitempty"`
	LastRow  int               `json:"last_row,omitempty"`
	Columns  map[string]string `json:"columns,omitempty"`
	Labels   []Label           `json:"labels,omitempty"`
}

// Moment quotes the moment's strongest turn, as moments.csv does.
type Moment struct {
	report.Moment
	Speaker   string `json:"speaker"`
	Quotation string `json:"quotation"`
}

const quoteRunes = 400

type Speaker struct {
	Name string `json:"name"`
	transcript.Member
}

// Code is one of the model's codes, with a probability for each turn that it covers.
type Code struct {
	Dimension   string     `json:"dimension"`
	Name        string     `json:"name"`
	Probability []*float64 `json:"probability"`
}

// A Label is what one coder says of a turn in one dimension.
type Label struct {
	Coder     string `json:"coder"`
	Dimension int    `json:"dimension"`
	Codes     []int  `json:"codes"`
	Memo      string `json:"memo"`
	Version   int    `json:"version"`
}

// ShowLabel gives a stored label as callers see it.
func ShowLabel(l workspace.Label) Label {
	return Label{l.Coder, l.Dimension, classesIn(l.Codes), l.Memo, l.Version}
}

func classesIn(codes uint64) []int {
	classes := []int{}
	for class := range 64 {
		if codes>>class&1 == 1 {
			classes = append(classes, class)
		}
	}
	return classes
}

func (m *runner) view(id int64, r *pipeline.Result, labels []workspace.Label, window, top int) Conversation {
	c := &r.Conversation
	v := Conversation{
		Conversation: report.NewConversation(id, r, window, top), Attributes: c.Attributes, Codes: []Code{}, SourceFile: c.Source, Sheet: c.Sheet,
	}
	if v.Attributes == nil {
		v.Attributes = map[string]string{}
	}
	for i, name := range c.Speakers {
		v.Speakers = append(v.Speakers, Speaker{name, c.Members[i]})
	}
	for t, turn := range v.Conversation.Turns {
		shown := Turn{Turn: turn, Role: c.RoleAt(t), FirstRow: c.Turns[t].FirstRow, LastRow: c.Turns[t].LastRow, Columns: map[string]string{}}
		for _, column := range c.Extra {
			shown.Columns[column.Name] = column.Cells[t]
		}
		v.Turns = append(v.Turns, shown)
	}
	for _, moment := range v.Conversation.Moments {
		strongest := quote(*c, moment.First-1+floats.MaxIdx(r.Signal[moment.First-1:moment.Last]))
		v.Moments = append(v.Moments, Moment{moment, strongest.Speaker, words.Shorten(strongest.Text, quoteRunes)})
	}
	for _, l := range labels {
		v.Turns[l.Turn].Labels = append(v.Turns[l.Turn].Labels, ShowLabel(l))
	}
	dimensions := m.model.Codebook().Dimensions
	for _, code := range r.Codes {
		shown := Code{dimensions[code.Dimension].Name, code.Name, make([]*float64, len(c.Turns))}
		for t, p := range code.Probability {
			if !math.IsNaN(p) {
				shown.Probability[t] = &code.Probability[t]
			}
		}
		v.Codes = append(v.Codes, shown)
	}
	return v
}

// labelsOf lists the annotations of a conversation that is not stored.
func labelsOf(c transcript.Conversation) (labels []workspace.Label) {
	for t, turn := range c.Turns {
		for _, a := range turn.Annotations {
			labels = append(labels, workspace.Label{Key: workspace.Key{Turn: t}, Annotation: a})
		}
	}
	return labels
}

package server

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// conversationView is the report's conversation with all that the API adds.
type conversationView struct {
	report.Conversation
	Turns      []turnView        `json:"turns"`
	Moments    []momentView      `json:"moments"`
	Speakers   []speakerView     `json:"speakers"`
	Attributes map[string]string `json:"attributes"`
	Codes      []codeView        `json:"codes"`
	SourceFile string            `json:"source_file"`
	Sheet      string            `json:"source_sheet"`
}

type turnView struct {
	report.Turn
	Role     transcript.Role   `json:"role"`
	FirstRow int               `json:"first_row,omitempty"`
	LastRow  int               `json:"last_row,omitempty"`
	Columns  map[string]string `json:"columns,omitempty"`
	Labels   []labelView       `json:"labels,omitempty"`
}

// momentView quotes the moment's strongest turn, as moments.csv does.
type momentView struct {
	report.Moment
	Speaker   string `json:"speaker"`
	Quotation string `json:"quotation"`
}

const quoteRunes = 400

type speakerView struct {
	Name string `json:"name"`
	transcript.Member
}

// codeView is one of the model's codes, with a probability for each turn that it covers.
type codeView struct {
	Dimension   string     `json:"dimension"`
	Name        string     `json:"name"`
	Probability []*float64 `json:"probability"`
}

type labelView struct {
	Coder     string `json:"coder"`
	Dimension int    `json:"dimension"`
	Codes     []int  `json:"codes"`
	Memo      string `json:"memo"`
	Version   int    `json:"version"`
}

func viewLabel(l workspace.Label) labelView {
	return labelView{l.Coder, l.Dimension, classesIn(l.Codes), l.Memo, l.Version}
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

func (m *runner) view(id int64, r *pipeline.Result, labels []workspace.Label, window, top int) conversationView {
	c := &r.Conversation
	v := conversationView{
		Conversation: report.NewConversation(id, r, window, top), Attributes: c.Attributes, Codes: []codeView{}, SourceFile: c.Source, Sheet: c.Sheet,
	}
	if v.Attributes == nil {
		v.Attributes = map[string]string{}
	}
	for i, name := range c.Speakers {
		v.Speakers = append(v.Speakers, speakerView{name, c.Member(i)})
	}
	for t, turn := range v.Conversation.Turns {
		shown := turnView{Turn: turn, Role: c.RoleAt(t), FirstRow: c.Turns[t].FirstRow, LastRow: c.Turns[t].LastRow, Columns: map[string]string{}}
		for _, column := range c.Extra {
			shown.Columns[column.Name] = column.Cells[t]
		}
		v.Turns = append(v.Turns, shown)
	}
	for _, moment := range v.Conversation.Moments {
		strongest := quote(*c, moment.First-1+floats.MaxIdx(r.Signal[moment.First-1:moment.Last]))
		v.Moments = append(v.Moments, momentView{moment, strongest.Speaker, words.Shorten(strongest.Text, quoteRunes)})
	}
	for _, l := range labels {
		v.Turns[l.Turn].Labels = append(v.Turns[l.Turn].Labels, viewLabel(l))
	}
	dimensions := m.model.Codebook().AllDimensions()
	for _, code := range r.Codes {
		shown := codeView{dimensions[code.Dimension].Name, code.Name, make([]*float64, len(c.Turns))}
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

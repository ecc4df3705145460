package tables

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A LabelledCode is a model's code, and where the labels' codebook has it, if it does.
type LabelledCode struct {
	transcript.Dimension
	Code             string
	dimension, class int // -1 if it does not
}

// MatchCodes lists a model's codes as Result.Codes does. The labels' codebook has one if it has a dimension with the same classes, in any order,
// or else a class of that name in a dimension of that name and kind, as after another class was added or deleted.
func MatchCodes(model, labels *transcript.Codebook) (codes []LabelledCode) {
	names := func(d transcript.Dimension) []string { return transcript.NewPlainCodebook("", d.Classes...).Names() }
	for _, d := range model.Dimensions {
		theirs := labels.Dimensions
		whole := slices.IndexFunc(theirs, func(other transcript.Dimension) bool {
			return (other.Name == d.Name || len(theirs) == 1) && slices.Equal(slices.Sorted(slices.Values(names(d))), slices.Sorted(slices.Values(names(other))))
		})
		edited := slices.IndexFunc(theirs, func(other transcript.Dimension) bool { return other.Name == d.Name && other.Kind == d.Kind })
		for _, class := range d.Classes[1:] {
			code, match := LabelledCode{d, class.Name, -1, -1}, whole
			if match < 0 && strings.ContainsFunc(class.Name, unicode.IsLetter) { // A bare number means something else on another scale.
				match = edited
			}
			if match >= 0 && slices.Contains(names(theirs[match]), class.Name) {
				code.dimension, code.class = match, slices.Index(names(theirs[match]), class.Name)
			}
			codes = append(codes, code)
		}
	}
	return codes
}

// SameLabels reports whether two codes are one and the same in the labels' codebook.
func (code LabelledCode) SameLabels(other LabelledCode) bool {
	return code.dimension >= 0 && code.dimension == other.dimension && code.class == other.class
}

// LabelDimension is the code's dimension in the labels' codebook, or -1.
func (code LabelledCode) LabelDimension() int { return code.dimension }

// Label is 1, 0 or transcript.Unlabelled.
func (code LabelledCode) Label(labels *transcript.Codebook, c *transcript.Conversation, turn int) int {
	if code.dimension < 0 {
		return transcript.Unlabelled
	}
	return labels.Decide(c, turn, code.dimension).Label(code.class)
}

// CodesLayout is that of codes.csv.
var CodesLayout = csvout.Layout{
	Columns: []csvout.Column{
		ConversationColumn, turnColumn, speakerColumn,
		{"dimension", "the code's dimension in the codebook"},
		{"code", "the code's name"},
		{"label", "1 if people gave the turn this code, 0 if they did not, and empty if it is unlabelled"},
		{"probability", "the model's probability that the turn has the code"},
		{"predicted", "1 if the model gives it the code, and otherwise 0"},
	},
	Telltale: "conversation dimension code probability predicted",
}

// Codes starts codes.csv, which has a row for each turn and each of the model's codes that covers it.
// labels is the codebook that the conversations were read with.
func Codes(w io.Writer, model, labels *transcript.Codebook) *Table {
	codes := MatchCodes(model, labels)
	return New(w, CodesLayout.Header(), func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		name, cells := csvout.Text(c.Name), []string{}
		for t, turn := range c.Turns {
			number, speaker := strconv.Itoa(t+1), csvout.Text(c.Speakers[turn.Speaker])
			for k, code := range codes {
				if !code.Covers(c.RoleAt(t)) {
					continue
				}
				cells = append(cells[:0], name, number, speaker, csvout.Text(code.Name), csvout.Text(code.Code), csvout.Class(code.Label(labels, c, t)), "", "")
				if r.Codes != nil && !math.IsNaN(r.Codes[k].Probability[t]) {
					cells[6], cells[7] = csvout.Number(r.Codes[k].Probability[t]), csvout.Flag(r.Codes[k].Predicted[t])
				}
				write(cells...)
			}
		}
	})
}

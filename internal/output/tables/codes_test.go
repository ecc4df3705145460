package tables

import (
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript"
)

func TestACodeKeepsItsLabelsWhenOtherClassesChange(t *testing.T) {
	book := func(dimension, names string) *transcript.Codebook {
		d := transcript.Dimension{Name: dimension, Kind: transcript.Nominal, Role: transcript.Student}
		for name := range strings.FieldsSeq(names) {
			d.Classes = append(d.Classes, transcript.Class{Name: name})
		}
		return &transcript.Codebook{Dimensions: []transcript.Dimension{d}}
	}
	for _, c := range []struct {
		model, dimension, labels string
		classes                  []int
	}{
		{"None Claim Asking", "move", "None Asking Relating Claim", []int{3, 1}},
		{"None Claim Asking", "move", "None Asking", []int{-1, 1}},
		{"None Claim Asking", "other", "None Asking Claim", []int{2, 1}},
		{"None Claim Asking", "other", "None Asking", []int{-1, -1}},
		{"0 1 2", "move", "0 1 2", []int{1, 2}},
		{"0 1 2", "move", "0 1 2 3", []int{-1, -1}},
	} {
		var classes []int
		for _, code := range MatchCodes(book("move", c.model), book(c.dimension, c.labels)) {
			if classes = append(classes, code.class); (code.LabelDimension() < 0) != (code.class < 0) {
				t.Errorf("%v: %s has only half a place", c, code.Code)
			}
		}
		if !slices.Equal(classes, c.classes) {
			t.Errorf("%v: got %v", c, classes)
		}
	}
}

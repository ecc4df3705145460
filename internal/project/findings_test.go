package project

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/output/report"
)

func TestTheAppCountsAsTheCommandDoes(t *testing.T) {
	a := open(t, Config{})
	const header = "speaker,text,label,coder\n"
	first := a.upload(fileOf("one.csv", header+"Teacher,Why?,0,Ann\nBo,Because the sun heats it.,4,Ann\nCy,Yes.,,\n"))
	a.upload(fileOf("two.csv", header+"Di,It melts.,1,ann\nEd,No.,,\n"))
	must(a.SetLabel(at(first.ID+1, 2), LabelEdit{Coder: "ANN", Codes: []int{0}}))
	if coders := must(a.Describe()).Coders; !slices.Equal(coders, []string{"Ann"}) {
		t.Errorf("the coders are %q", coders)
	}
	rows := a.listing().Conversations
	if i := slices.IndexFunc(rows, func(row report.Row) bool { return row.ID == first.ID }); *rows[i].LabelledShare != 0.5 {
		t.Errorf("one of two students' turns is labelled, not %v", *rows[i].LabelledShare)
	}
	_, err := a.Findings(t.Context(), nil, "school")
	a.refused(err, Invalid, "cluster must be")

	var page bytes.Buffer
	a.ok(must(a.Export(t.Context(), Order{File: "report.html", Ranking: Ranking{Window: 20, Top: 5, Code: new(6)}})).Write(&page))
	if !strings.Contains(page.String(), `"ranked_by":"Chaining"`) {
		t.Error("the report does not say that a code ranked it")
	}
}

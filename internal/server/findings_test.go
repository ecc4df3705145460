package server

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/project"
)

func (a *app) found() project.Findings { return get[project.Findings](a, "findings") }

func (a *app) offered(query string) []project.QueuedTurn {
	return get[struct{ Turns []project.QueuedTurn }](a, "queue?limit=1000&%s", query).Turns
}

func (a *app) labelAll(turns []project.QueuedTurn) {
	for _, turn := range turns {
		a.label(turn.ID, turn.Turn, min(1, len(turn.Text)/70))
	}
}

func TestOnlyAnUnbrokenRunOfTheSampleGivesAnInterval(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("one", 0, 90, unlabelled).with("roles", "none"))
	a.labelAll(a.offered("")[:25])
	if f := a.found().Findings; f.Prevalence[0].Interval != nil || !strings.Contains(f.Caveat, "Draw a random sample") {
		t.Fatalf("doubtful turns gave %+v, %q", f.Prevalence[0], f.Caveat)
	}
	a.call("DELETE conversations", nil, 204)
	a.upload(lesson("one", 0, 90, unlabelled).with("roles", "none"))
	a.call("PUT sample", `{"size": -1}`, 400)
	a.call("PUT sample", `{"size": 40}`, 200)
	drawn := a.offered("sample=true")
	for _, turn := range a.offered("") {
		if slices.ContainsFunc(drawn, func(other project.QueuedTurn) bool { return other.Turn == turn.Turn }) {
			t.Fatalf("turn %d is in both queues", turn.Turn)
		}
	}
	a.labelAll(drawn[:5])
	a.labelAll(drawn[6:30])
	if got := a.found(); got.Sample.Usable != 5 || got.Sample.Labelled != 29 || got.Findings.Prevalence[0].Interval != nil || !strings.Contains(got.Sample.Problem, "skipped") {
		t.Fatalf("after a skip: %+v", got.Sample)
	}
	a.labelAll(drawn[5:6])
	before := a.found()
	whole := before.Findings.Prevalence[0]
	if whole.Method != "ppi" || whole.Labelled != 30 || whole.Turns != 90 || before.Findings.Caveat != "" || before.Precision[4].More != 60 {
		t.Fatalf("stopped midway: %+v, %+v", whole, before.Precision)
	}
	mustContain(t, a.call("GET export/prevalence.csv", nil, 200), ",evidence,90,30,"+csvout.Number(whole.Share))
	mustContain(t, a.call("GET export/report.html", nil, 200), "30 turns labelled at random")
	a.call("GET findings?margin=NaN", nil, 400)

	added := a.upload(lesson("two", 90, 180, unlabelled).with("roles", "none"))
	if got := a.found().Sample; got.Usable >= 30 || got.Drawn != 40 {
		t.Errorf("a sample of the first lesson passed for one of both: %+v", got)
	}
	a.call(fmt.Sprint("DELETE conversations/", added.ID), nil, 204)
	if got := a.found().Findings.Prevalence[0]; got.Share != whole.Share || got.Labelled != 30 {
		t.Errorf("with the second lesson gone again: %+v, want %+v", got, whole)
	}
}

func TestAttributesComeFromATableOrAreTyped(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("Ré one", 0, 12, unlabelled))
	a.upload(lesson("two", 12, 12, unlabelled))
	a.upload(lesson("three", 24, 12, unlabelled))
	set := decoded[project.AttributesSet](a.call("POST attributes", file{name: "a.csv", content: "conversation,condition\nré ONE,=é\ntwo.csv,b\nfour,b\n"}, 200))
	if fmt.Sprint(set) != "{2 [four] [three]}" {
		t.Errorf("the table set %v", set)
	}
	mustContain(t, a.call("POST attributes", file{name: "a.csv", content: "lesson name,week\nx,1\n"}, 422), "column")
	a.call("POST attributes", `{"conversations": {"1": {"condition": "lost"}, "9": {"condition": "b"}}}`, 404)
	a.call("POST attributes", `{"conversations": {"3": {"condition": " b "}}}`, 200)
	if c := a.found().Findings.Comparisons[0]; c.By != "condition" || c.Values[0].Value != "=é" || c.Values[1].Conversations != 2 {
		t.Errorf("compared %+v", c)
	}
	for _, name := range []string{"turns", "labels", "prevalence", "comparisons", "conversations", "speakers", "episodes"} {
		plain := a.call("GET export/"+name+".csv", nil, 200)
		if strings.HasPrefix(plain, csvout.ExcelMark) || a.call("GET export/"+name+".csv?excel=true", nil, 200) != csvout.ExcelMark+plain {
			t.Errorf("%s.csv should have the mark for Excel only when asked", name)
		}
	}
}

func TestTheFindingsTablesLeaveOutTheExamples(t *testing.T) {
	a := start(t, project.Config{})
	a.call("POST examples", nil, 201)
	mustContain(t, a.call("GET export/episodes.csv", nil, 200), "river-bends")
	a.upload(lesson("one", 0, 12, unlabelled))
	for _, name := range []string{"conversations", "speakers", "episodes"} {
		if strings.Contains(a.call("GET export/"+name+".csv", nil, 200), "river-bends") {
			t.Errorf("%s.csv has an example", name)
		}
	}
}

func unzipped(data string) (text string) {
	for _, part := range must(zip.NewReader(strings.NewReader(data), int64(len(data)))).File {
		text += part.Name + string(must(io.ReadAll(must(part.Open()))))
	}
	return text
}

func TestExcerptsAreKeptAndExportedWithoutReplacedNames(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(file{name: "can.csv", content: "speaker,text\nMarisol,Why is it wet?\nTobias,The air cools Marisol.\nMarisol,So it condenses.\nTobias,Left out.\n"})
	a.code(1, 2, `"coder": "Tobias", "codes": [1]`, 200)
	for body, status := range map[string]int{`{}`: 400, `{"first_turn": 3, "last_turn": 2}`: 400, `{"first_turn": 1, "last_turn": 5}`: 400, `{"first_turn": 1, "last_turn": 2, "revision": 7}`: 409} {
		a.call("POST conversations/1/excerpts", body, status)
	}
	a.call("POST conversations/1/excerpts", `{"first_turn": 1, "last_turn": 2, "note": "Marisol <sees> it"}`, 201)
	if e := decoded[project.Excerpt](a.call("PATCH excerpts/1", `{"last_turn": 3}`, 200)); len(e.Turns) != 3 || e.Note != "Marisol <sees> it" {
		t.Errorf("after moving its end: %+v", e)
	}
	a.call("PATCH conversations/1", `{"anonymize": true}`, 200)
	for _, name := range []string{"excerpts.docx", "project.qdpx", "elan.zip"} {
		text := unzipped(a.call("GET export/"+name, nil, 200))
		mustContain(t, text, "&lt;sees&gt; it", "So it condenses.")
		if strings.Contains(text, "Marisol") || strings.Contains(text, "Tobias") || strings.Contains(text, "Left out.") == (name == "excerpts.docx") {
			t.Errorf("%s has a name, or the wrong turns", name)
		}
	}
	a.call("DELETE excerpts/1", nil, 204)
	a.call("PATCH excerpts/1", `{"note": "gone"}`, 404)
	mustContain(t, a.call("GET excerpts", nil, 200), `"excerpts":[]`)
}

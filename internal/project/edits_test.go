package project

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/transcript"
)

func (a *fixture) code(turn int, coder string, codes ...int) SavedLabel {
	return must(a.SetLabel(at(1, turn), LabelEdit{Coder: coder, Codes: append([]int{}, codes...)}))
}

// recode edits the codebook as its page does, which sends back what it was given.
func (a *fixture) recode(discard bool, replacements ...string) error {
	var edit CodebookEdit
	json.Unmarshal(must(json.Marshal(map[string]any{"dimensions": must(a.Describe()).Dimensions})), &edit)
	json.Unmarshal(must(json.Marshal(map[string]any{"dimensions": must(a.Describe()).Dimensions})), &edit.Was)
	rename := strings.NewReplacer(replacements...).Replace
	for i := range edit.Dimensions {
		d := &edit.Dimensions[i]
		d.Was, d.Name, d.Role = d.Name, rename(d.Name), transcript.Role(rename(string(d.Role)))
		for j := range d.Classes {
			d.Classes[j].Was, d.Classes[j].Name = d.Classes[j].Name, rename(d.Classes[j].Name)
		}
	}
	edit.DiscardLabels = discard
	return a.EditCodebook(edit)
}

func TestAnEditOverwritesOnlyWhatItsMakerSaw(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	must(a.AddExcerpt(1, ExcerptEdit{First: new(2), Last: new(9)}))
	must(a.EditExcerpt(1, ExcerptEdit{Note: new(" first "), Was: Was{"note": ""}}))
	must(a.EditExcerpt(1, ExcerptEdit{Last: new(3), Was: Was{"last_turn": 9.0}}))
	_, err := a.EditExcerpt(1, ExcerptEdit{Note: new("second"), Was: Was{"note": ""}})
	if overtaken, is := errors.AsType[Overtaken](err); !is || KindOf(err) != Conflict || overtaken.Present.(Excerpt).Note != "first" {
		t.Errorf("a note that was not seen: %v", err)
	}
	got := must(a.EditExcerpt(1, ExcerptEdit{First: new(3), Note: new("second"), Was: Was{"note": " first "}}))
	if got.Note != "second" || got.Stretch != (Stretch{3, 3}) || got.Starred != (Stretch{2, 9}) {
		t.Errorf("a trimmed excerpt is %+v", got)
	}
}

func TestTheSampleIsNotResizedUnseen(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	must(a.EditSample(8, Was{"size": 0.0}))
	_, err := a.EditSample(3, Was{"size": 0.0})
	a.refused(err, Conflict, "another tab")
}

func TestATypedMemoIsOneChangeAndLeavesTheCodes(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	a.code(1, "Ann", 3)
	var last SavedLabel
	for _, memo := range []string{"w", "why", "why so"} {
		last = must(a.SetLabel(at(1, 1), LabelEdit{Coder: "Ann", Memo: &memo, Was: Was{"memo": last.Saved.Memo}}))
	}
	if changes := must(a.History(nil, 0, 10)); len(changes) != 2 || changes[0].Memo != "why so" {
		t.Errorf("the history is %+v", changes)
	}
	if undone := must(a.Undo(last.Change)).Saved; undone.Memo != "" || !slices.Equal(undone.Codes, []int{3}) {
		t.Errorf("undoing the memo gives %+v", undone)
	}
}

func TestARenamedCodersOtherTabMakesNoSecondCoder(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	a.code(1, "Ann", 3)
	a.ok(a.RenameCoder("Ann", "Anna"))
	must(a.SetLabel(at(1, 2), LabelEdit{Coder: "Ann", Codes: []int{1}, Renames: new(0)}))
	must(a.SetLabel(at(1, 3), LabelEdit{Coder: "Ann", Codes: []int{1}, Renames: new(1)})) // a new Ann
	if got := strings.Join(a.labelsIn(1), ", "); got != "1 Anna 0 [3], 2 Anna 0 [1], 3 Ann 0 [1]" {
		t.Error(got)
	}
}

func TestASettledTurnCanAlwaysBeFound(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	for turn := 1; turn <= 5; turn++ {
		a.code(turn, "Ann", 1)
		a.code(turn, "Bo", 2)
		must(a.SetLabel(at(1, turn), LabelEdit{Coder: transcript.Settled, Codes: []int{1}, Memo: new("=we talked")}))
	}
	a.code(1, "Bo", 1)  // as was settled
	a.code(2, "Ann", 2) // against it
	a.code(3, "Bo")
	var listed []int
	for page := 1; page <= 2; page++ {
		for _, d := range must(a.Agreement(3, page, true)).Disagreements {
			listed = append(listed, d.Turn)
		}
	}
	if reopened := must(a.LabelOf(at(1, 2), transcript.Settled, 0, nil)); !slices.Equal(listed, []int{1, 3, 4, 5}) || len(reopened.Codes) > 0 || reopened.Memo == "" {
		t.Errorf("the settled turns are %v, and the one whose coders now agree has %+v", listed, reopened)
	}
	rows := must(csv.NewReader(strings.NewReader(a.exported("disagreements.csv", 0))).ReadAll())
	if got := fmt.Sprint(rows[0][6:], rows[1][8:]); got != "[Ann Bo settled reason] [Target phenomena '=we talked]" {
		t.Errorf("disagreements.csv has %s", got)
	}
}

func TestABlindCodersCountsTellNothingOfOthers(t *testing.T) {
	var counts []Readiness
	for _, anns := range []int{0, 4} {
		a := open(t, Config{})
		a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
		for turn := 1; turn <= 8; turn++ {
			a.code(turn, "Ann", anns)
			a.code(turn, "Bo", 4)
		}
		counts = append(counts, must(a.Training(new("Bo"))).Labels)
	}
	if r := counts[0]; r.Training != counts[1].Training || r.Advice != counts[1].Advice || r.Training.Evidence+r.HeldOut.Evidence != 8 {
		t.Errorf("disagreeing gives %+v, and agreeing %+v", r, counts[1])
	}
}

func TestTheExamplesAreNeitherQueuedNorExportedWithAStudy(t *testing.T) {
	a := open(t, Config{Codebook: transcript.NewPlainCodebook("", transcript.Class{Name: "No"}, transcript.Class{Name: "Yes"})})
	must(a.AddExamples(t.Context()))
	own := a.upload(lesson("own", 3, 40, projecttest.Unlabelled))
	queue := a.offered(Errand{}, 60)
	if len(queue) == 0 || slices.ContainsFunc(queue, func(turn QueuedTurn) bool { return turn.ID != own.ID }) {
		t.Errorf("of %d queued turns, some are examples", len(queue))
	}
	for _, name := range []string{"labels.csv", "turns.csv"} {
		if rows := must(csv.NewReader(strings.NewReader(a.exported(name, 0))).ReadAll()); len(rows) != 41 {
			t.Errorf("%s has %d rows for 40 turns", name, len(rows)-1)
		}
	}
}

func TestAModelsCodesKeepTheirLabelsThroughRenaming(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 30, projecttest.AsLabelled))
	want := a.exported("codes.csv", 0)
	for _, names := range [][]string{{"Entities", "Things"}, {"Things", "Activities", "Activities", "Things"}} {
		a.ok(a.recode(false, names...))
		want = strings.NewReplacer(","+names[0]+",", ","+names[1]+",", ","+names[len(names)-2]+",", ","+names[len(names)-1]+",").Replace(want)
		if a.exported("codes.csv", 0) != want || !strings.Contains(want, ",Things,1,") {
			t.Errorf("after renaming %q, codes.csv differs in more than that", names)
		}
	}
	a.ok(a.UseModel(t.Context(), a.active.Load().ID))
	if a.exported("codes.csv", 0) != want {
		t.Error("the model forgets the names when it is loaded again")
	}
}

func TestChangingWhomADimensionCodesIsAskedAbout(t *testing.T) {
	a := open(t, Config{Codebook: must(transcript.ParseCodebook([]byte(`{"dimensions": [{"name": "moves", "kind": "nominal", "classes": [{"name": "None"}, {"name": "Asks"}]}]}`)))})
	a.upload(lesson("pumps", 0, 10, projecttest.Unlabelled))
	a.code(1, "Ann", 1)
	a.ok(a.recode(false, "student", "all"))
	a.refused(a.recode(false, "all", "teacher"), Conflict, "speakers of 1 of its labels")
	if a.ok(a.recode(true, "all", "teacher")); len(a.labelsIn(1)) != 1 {
		t.Error("the label was not kept")
	}
}

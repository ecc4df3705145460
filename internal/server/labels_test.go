package server

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/transcript"
)

const movesCodebook = `{"dimensions": [
	{"name": "student", "column": "Student Tag", "kind": "nominal", "classes": [
		{"name": "None", "codes": ["1", ""]}, {"name": "Asking"}, {"name": "Claim, or guess", "codes": ["4"]}, {"name": "Evidence", "codes": ["5"], "reasoning": true}]},
	{"name": "teacher", "kind": "nominal", "role": "teacher", "classes": [{"name": "None", "codes": [""]}, {"name": "Asking"}, {"name": "=Telling"}]}]}`

func moves() *transcript.Codebook { return must(transcript.ParseCodebook([]byte(movesCodebook))) }

// labelsIn lists a conversation's labels without their versions.
func (a *app) labelsIn(id int64) (all []string) {
	for _, turn := range a.stored(id).Turns {
		for _, l := range turn.Labels {
			if len(l.Codes) > 0 {
				all = append(all, fmt.Sprint(turn.Turn.Turn, " ", turn.Role, " ", l.Coder, " ", l.Dimension, " ", l.Codes))
			}
		}
	}
	return all
}

func TestExportedLabelsReadBackExactly(t *testing.T) {
	blankIsNone := transcript.NewPlainCodebook("tag", []transcript.Class{{Name: "No", Codes: []string{"", "*"}}, {Name: "2"}, {Name: "Yes; surely"}}...)
	for name, book := range map[string]*transcript.Codebook{"russ": transcript.Russ(), "blank": blankIsNone, "moves": moves()} {
		for _, f := range []file{
			lesson("pumps", 0, 40, unlabelled).with("label_column", "none", "teachers", "Ana"),
			{"alone.csv", "text\nyes\nit melts\nyes\nso it drips\nyes\nno\n", []string{"no_speakers", "true"}},
		} {
			a, fresh := start(t, project.Config{Codebook: book}), start(t, project.Config{Codebook: book})
			a.upload(f)
			last := len(book.Dimensions) - 1
			for turn, body := range map[int]string{1: fmt.Sprintf(`"dimension": %d, "codes": [2]`, last), 2: `"coder": "Ann", "codes": [1, 2]`, 3: `"codes": [0]`, 5: `"coder": "=Bo", "codes": [2]`} {
				a.code(1, turn, body, 200)
			}
			a.code(1, 2, `"coder": "=Bo", "codes": [0]`, 200)
			a.code(1, 2, `"coder": "Consensus", "codes": [1]`, 200)
			want, export := a.labelsIn(1), file{name: "labels.csv", content: a.call("GET export/labels.csv", nil, 200)}
			if fresh.upload(export); len(want) != 6 || !slices.Equal(fresh.labelsIn(1), want) {
				t.Errorf("%s, %s: %q read back as %q", name, f.name, want, fresh.labelsIn(1))
			}
			if again := a.upload(export); !again.Existing || again.Revised || again.NewLabels+again.Disagreed > 0 || !slices.Equal(a.labelsIn(1), want) {
				t.Errorf("%s, %s: adding the export back gave %+v", name, f.name, again)
			}
			a.stop()
			fresh.stop()
		}
	}
}

func TestTheFirstReleasesExportLabelsNoEmptyTurnUnasked(t *testing.T) {
	book := transcript.NewPlainCodebook("tag", []transcript.Class{{Name: "No", Codes: []string{"", "*"}}, {Name: "Yes", Codes: []string{"5"}}}...)
	export := file{name: "labels.csv", content: "conversation,speaker,start,text,tag\nice,Ana,,it melts,\nice,Ben,,as it is warm,Yes\nice,Ana,,it drips,\n"}
	labelled := func(a *app, want int, when string) {
		t.Helper()
		if got := a.labelsIn(1); len(got) != want {
			t.Errorf("%s: %q", when, got)
		}
	}
	a := start(t, project.Config{Codebook: book})
	a.upload(file{name: "ice.csv", content: "speaker,text\nAna,it melts\nBen,as it is warm\nAna,it drips\n", fields: []string{"label_column", "none"}})
	mustContain(t, a.call("POST conversations", export.with("strict_labels", "true"), 422), `"empty_labels_in_doubt":true`, "such turns: 2")
	a.call("POST conversations", export.with("empty_labels", "maybe"), 400)
	mustContain(t, a.call("POST conversations", export, 201), "left unlabelled")
	labelled(a, 1, "added back")
	a.upload(export.with("strict_labels", "true", "empty_labels", "class"))
	labelled(a, 3, "said to be a class")

	fresh := start(t, project.Config{Codebook: book})
	fresh.upload(export.with("strict_labels", "true", "empty_labels", "unlabelled"))
	labelled(fresh, 1, "said to be unlabelled")

	unasked := start(t, project.Config{Codebook: book})
	mustContain(t, unasked.call("POST conversations", export, 201), "given that class")
	unasked.call("POST conversations/1/reading", file{}, 201)
	labelled(unasked, 3, "read again")

	coded := start(t, project.Config{Codebook: book})
	coded.upload(file{"own.csv", strings.Replace(export.content, "Yes", "5", 1), []string{"strict_labels", "true"}})
	labelled(coded, 3, "with codes for names")
}

func TestNoSaveOverwritesWhatItHasNotSeen(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("pumps", 0, 10, unlabelled))
	book := get[struct{ Codebook string }](a, "workspace").Codebook
	first := decoded[project.SavedLabel](a.code(1, 1, `"coder": "Ann", "codes": [4], "memo": "unsure", "version": 0, "codebook": "`+book+`"`, 200))
	mustContain(t, a.code(1, 1, `"coder": "Ann", "codes": [2], "version": 0`, 409), `"present":{"coder":"Ann","dimension":0,"codes":[4]`)
	if tie := decoded[project.SavedLabel](a.code(1, 1, `"coder": "Bo", "codes": [2], "version": 0`, 200)); *first.Label != 4 || tie.Label != nil {
		t.Errorf("the turn's label went from %v to %v", first.Label, tie.Label)
	}
	second := decoded[project.SavedLabel](a.code(1, 1, `"coder": "Ann", "codes": [2], "version": 1`, 200))
	a.call(fmt.Sprintf("POST history/%d/undo", first.Change), nil, http.StatusConflict)
	mustContain(t, a.call(fmt.Sprintf("POST history/%d/undo", second.Change), nil, 200), `"codes":[4],"memo":"unsure","version":3`)
	mustContain(t, a.call("GET export/memos.csv", nil, 200), ",Ann,label,Activities,unsure\n")
	if changes := get[struct{ Changes []project.Change }](a, "history?coder=Ann").Changes; len(changes) != 2 || !changes[0].Undone || changes[0].OldCodes[0] != 4 {
		t.Errorf("history: %+v", changes)
	}
	if blind := get[project.Stored](a, "conversations/1?only_coder=Bo").Turns[0]; len(blind.Labels) != 1 || *blind.Label != 2 {
		t.Errorf("Bo sees %+v", blind.Labels)
	}
	a.call("PUT codebook", `{"dimensions": [{"name": "label", "classes": [{"name": "No evidence"}, {"name": "Doing", "was": "Activities"}, {"name": "Set-up conditions"}]}]}`, 204)
	mustContain(t, a.code(1, 2, `"codes": [1], "codebook": "`+book+`"`, 409), `"stale":true`)
	if got := a.labelsIn(1); !slices.Equal(got, []string{"1 student Ann 0 [1]", "1 student Bo 0 [2]"}) {
		t.Errorf("under the new codebook: %q", got)
	}
	mustContain(t, a.call("PUT codebook", file{name: "moves.json", content: movesCodebook}, 409), `"labels_at_stake":2`)
	a.call("PUT codebook", file{"moves.json", movesCodebook, []string{"discard_labels", "true"}}, 204)
	mustContain(t, a.call("PUT conversations/1/turns/1/label", `{"label": 1}`, 409), "/codes")
	if book := must(transcript.ParseCodebook([]byte(a.call("GET codebook", nil, 200)))); a.labelsIn(1) != nil || !reflect.DeepEqual(book, moves()) {
		t.Errorf("labels %q, codebook %+v", a.labelsIn(1), book)
	}
}

func TestACoderCanClaimNamelessLabels(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(pumpLesson)
	a.code(1, 2, `"coder": "Bo", "codes": [1]`, 200)
	a.call("PATCH coders", `{"from": "", "to": "Bo"}`, http.StatusConflict)
	a.call("PATCH coders", `{"from": "", "to": "Ann"}`, http.StatusNoContent)
	if a.upload(pumpLesson); !slices.Equal(a.labelsIn(1), []string{"2 student Ann 0 [4]", "2 student Bo 0 [1]", "3 student Ann 0 [0]", "4 student Ann 0 [7]"}) {
		t.Errorf("labels: %q", a.labelsIn(1))
	}
}

func TestTheExamplesLabelsPassForNoCoders(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(pumpLesson)
	example := decoded[struct{ Conversations []project.Added }](a.call("POST examples", nil, 201)).Conversations[0].ID
	a.code(example, 2, `"coder": "Ann", "codes": [1]`, 200)
	mustContain(t, a.call("GET agreement", nil, 200), "No turn has been labelled by two coders")
	a.label(example, 3, 5)
	a.call("PATCH coders", `{"from": "", "to": "Ann"}`, http.StatusNoContent)
	anns := slices.DeleteFunc(slices.Concat(a.labelsIn(1), a.labelsIn(example)), func(l string) bool { return !strings.Contains(l, "Ann") })
	if len(anns) != 5 {
		t.Errorf("Ann has %d labels, and gave 5", len(anns))
	}
}

func TestLabelsStayWithTheirDimensionAmongLookalikes(t *testing.T) {
	book := func(first, second string) *transcript.Codebook {
		const rest = `"kind": "nominal", "classes": [{"name": "No"}, {"name": "Yes"}]`
		return must(transcript.ParseCodebook(fmt.Appendf(nil, `{"dimensions": [{"name": %q, %s}, {"name": %q, %[2]s}]}`, first, rest, second)))
	}
	dir := t.TempDir()
	a := startIn(t, dir, project.Config{Codebook: book("asks", "explains")})
	a.upload(pumpLesson.with("label_column", "none"))
	a.code(1, 2, `"dimension": 0, "codes": [1]`, 200)
	seen := get[struct{ Codebook string }](a, "workspace").Codebook
	a.stop()
	a = startIn(t, dir, project.Config{Codebook: book("explains", "asks")})
	if got := a.labelsIn(1); !slices.Equal(got, []string{"2 student  1 [1]"}) {
		t.Errorf("labels: %q", got)
	}
	a.code(1, 3, `"dimension": 0, "codes": [1], "codebook": "`+seen+`"`, 409)
}

func TestTheQueueKnowsRolesTabsAndSecondCoders(t *testing.T) {
	a := start(t, project.Config{Codebook: moves()})
	a.upload(lesson("pumps", 0, 90, unlabelled).with("label_column", "none", "teachers", "Ana"))
	offered := func(query string) (turns []int) {
		for _, turn := range get[project.Queue](a, "queue?%s", query).Turns {
			if turns = append(turns, turn.Turn); (turn.Speaker == "Ana") != strings.Contains(query, "dimension=1") {
				t.Errorf("%s offers a turn of %s", query, turn.Speaker)
			}
		}
		return turns
	}
	one, two := offered("limit=20&tab=a"), offered("limit=20&tab=b")
	if len(two) != 20 || slices.ContainsFunc(one, func(turn int) bool { return slices.Contains(two, turn) }) || len(offered("dimension=1")) != 24 {
		t.Errorf("two tabs are offered %v and %v", one, two)
	}
	for i, turn := range one {
		a.code(1, turn, fmt.Sprintf(`"coder": "Ann", "codes": [%d]`, i%2*3), 200)
	}
	if second := offered("coder=Bo&double=true"); offered("coder=Ann&double=true") != nil || !slices.Equal(slices.Sorted(slices.Values(second)), slices.Sorted(slices.Values(one))) {
		t.Errorf("the second coder is offered %v, of %v", second, one)
	}
	mustContain(t, a.call("GET agreement", nil, 200), "two coders")
	for i, turn := range one {
		a.code(1, turn, fmt.Sprintf(`"coder": "Bo", "codes": [%d]`, min(i/4, 1)*(i%2)*3), 200)
	}
	// Ann gives Evidence 10 times and Bo 8 of those: chance agreement is a half, and theirs is 0.9.
	answer := get[map[string]any](a, "agreement")
	evidence := answer["dimensions"].([]any)[0].(map[string]any)["lines"].([]any)[3].(map[string]any)["pairs"].([]any)[0].(map[string]any)
	if kappa := evidence["kappa"].(map[string]any)["value"].(float64); math.Abs(kappa-0.8) > 1e-12 || evidence["turns"] != 20.0 || answer["open"] != 2.0 {
		t.Errorf("agreement: %v, with %v open", evidence, answer["open"])
	}
	mustContain(t, a.code(1, one[1], `"coder": "settled", "codes": [3]`, 200), `"label":1`)
	mustContain(t, a.call("GET agreement", nil, 200), `"open":1,"settled":1`)
	mustContain(t, a.call("GET export/disagreements.csv", nil, 200), ",student,Evidence,None,Evidence,\n")
}

func TestTheQueueSaysWhatIsPending(t *testing.T) {
	a := start(t, project.Config{CatchUp: -time.Second})
	a.upload(lesson("pumps", 0, 10, unlabelled))
	if q := get[project.Queue](a, "queue"); q.Pending != 1 || len(q.Turns) != 0 {
		t.Errorf("got %+v", q)
	}
}

func TestLabelsOfAnotherCodebookAreNoticedAndDrafted(t *testing.T) {
	a := start(t, project.Config{})
	f := file{name: "moves.csv", content: "speaker,text,Student Tag\nT,why?,\nAna,it melts,4 - Making a Claim\nBen,ok,1 - None\nAna,as it is hot,5 - Providing Evidence\n"}
	mustContain(t, a.call("POST conversations", f.with("label_column", "Student Tag", "strict_labels", "true"), 422), `"misfit":true`)
	mustContain(t, a.call("POST conversations", f.with("label_column", "Student Tag"), 201), "seems to follow another codebook")
	a.upload(file{"russ.csv", "speaker,text,label\nAna,it melts,4 - activity\nBen,no,0 - none\n", []string{"strict_labels", "true"}})
	a.call("DELETE conversations", nil, http.StatusNoContent)
	drafts := a.call("POST codebook/drafts", f, 200)
	mustContain(t, drafts, `"role":"student","classes":[{"name":"None","codes":["1"]},{"name":"Making a Claim","codes":["4"]}`)
	a.call("PUT codebook", drafts, 204)
	if got := a.labelsIn(a.upload(f.with("strict_labels", "true")).ID); !slices.Equal(got, []string{"2 student  0 [1]", "3 student  0 [0]", "4 student  0 [2]"}) {
		t.Errorf("labels: %q", got)
	}
	mustContain(t, a.call("POST training", nil, 422), "as reasoning")
}

func TestEveryCodeHasItsProbabilityAndItsTerms(t *testing.T) {
	projecttest.Slow(t)
	a := start(t, project.Config{Codebook: moves()})
	f := lesson("pumps", 0, 240, func(text string, class int) string {
		return []string{"None", "Evidence", "Asking"}[max(min(class, 1), 2*min(strings.Count(text, "?"), 1))]
	})
	f.content = strings.Replace(f.content, "label", "Student Tag", 1)
	a.upload(f.with("teachers", "Ana"))
	a.call("PUT models/current", fmt.Sprintf(`{"id": %d}`, a.train("")), http.StatusNoContent)
	c := a.stored(1)
	if len(c.Codes) != 5 || c.Codes[0].Name != "Asking" || c.Codes[0].Probability[0] != nil {
		t.Fatalf("codes: %+v", c.Codes)
	}
	logOdds := 0.0
	for _, term := range get[project.Explanation](a, "conversations/1/turns/2/explanation?code=0").Evidence {
		logOdds += term.LogOdds
	}
	ranked := get[project.Stored](a, "conversations/1?code=0").Turns[1].Signal
	if p := *c.Codes[0].Probability[1]; math.Abs(1/(1+math.Exp(-logOdds))-p) > 1e-6 || ranked != p {
		t.Errorf("the terms give %v and the signal is %v, for a probability of %v", logOdds, ranked, p)
	}
	mustContain(t, a.call("GET export/codes.csv", nil, 200), "pumps,2,Ben,student,Asking,")
}

// The file was made by the first release, from pumpLesson and a lesson with its names replaced, and then labelled.
func TestAWorkspaceOfTheFirstReleaseCanBeRevised(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "workspace.db"), must(os.ReadFile("testdata/release-1.db")), 0o600)
	a := startIn(t, dir, project.Config{})
	want := []string{"1 teacher  0 [1]", "2 student  0 [4]", "3 student  0 [0]", "4 student  0 [7]", "5 student  0 [3]"}
	if got := a.labelsIn(1); !slices.Equal(got, want) || a.upload(pumpLesson).Revised {
		t.Errorf("labels: %q", got)
	}
	if again := a.upload(file{"b.csv", "speaker,text\nQuillon,hello Zuzu\nMarisol,hello Quillon\n", []string{"speakers", "Zuzu,Marisol"}}); again.ID != 2 || !again.Anonymized {
		t.Errorf("the lesson without names: %+v", again)
	}
	a.upload(pumpLesson.with("speakers", "Jon,John", "anonymize", "true"))
	if a.mustLack("Rosalind", "Quillon", "Zuzu"); !slices.Equal(a.labelsIn(1), append(want[:2], "3 student  0 [0 7]", "4 student  0 [3]")) {
		t.Errorf("after a merge: %q", a.labelsIn(1))
	}
}

// The first release kept only a merged turn's highest class.
func TestAFileDoesNotDisagreeWithItsOwnHighestClass(t *testing.T) {
	a := start(t, project.Config{})
	const rows = "speaker,text,label\nAna,it melts,%d\nAna,as it is warm,4\nBen,it drips,4\nBen,and runs,%d\n"
	a.upload(file{name: "a.csv", content: fmt.Sprintf(rows, 4, 4)})
	if again := a.upload(file{name: "a.csv", content: fmt.Sprintf(rows, 0, 7)}); again.Disagreed != 1 {
		t.Errorf("%d labels disagreed", again.Disagreed)
	}
}

func TestSearchFindsWhatIsOnTheScreen(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(file{name: "a.csv", content: "speaker,text\n" + strings.Repeat("Ana,I  don’t\u00a0know\nBen,I don't know\n", 125)})
	if second := get[project.Found](a, "search?q=i+don't+know&page=2"); second.Total != 250 || len(second.Matches) != 50 || second.Matches[0].Turn != 201 {
		t.Errorf("%d in all, and %d on the second page", second.Total, len(second.Matches))
	}
}

func TestDownloadsAreNamedAndAFigureShowsAnyMoment(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson(`Zoë's "pumps"`, 0, 90, unlabelled))
	figure, header := a.do(a.request("GET export/figure.svg?conversation=1&moment=2", nil), 200)
	mustContain(t, figure+header.Get("Content-Disposition"), "Moment 2 (shaded)", "Zo%C3%AB-s-pumps-moment-2.svg")
	mustContain(t, a.call("GET export/figure.svg?conversation=1&moment=9", nil, 422), "no moment 9")
}

package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
)

const (
	puddles = "speaker,text,label,week\nTeacher,Why did the water evaporate?,,1\nAna,The heat makes the water evaporate.,4,1\nBen,Who has my wheat crackers?,0,1\nChi,It's 100% gone; DROP it,,1\n"
	magnets = "speaker,text,label,week\nDev,The magnet pulls the iron nail.,4,2\nEla,Heat evaporates water.,,2\n"
)

// matches lists a search's matches as CONVERSATION.TURN.
func (a *app) matches(query string) string {
	a.t.Helper()
	var places []string
	for _, m := range decoded[project.Found](a.call("GET search?"+query, nil, http.StatusOK)).Matches {
		places = append(places, fmt.Sprint(m.ID, ".", m.Turn))
	}
	return strings.Join(places, " ")
}

func TestSearchByWordsMeaningAndFilters(t *testing.T) {
	a := start(t, project.Config{Model: "starter", Encoder: "builtin"})
	a.upload(file{name: "puddles.csv", content: puddles})
	a.upload(file{name: "magnets.csv", content: magnets})
	a.call("PUT conversations/2/turns/2/codes", `{"coder": "Kim", "codes": [4]}`, http.StatusOK)
	a.call("PUT conversations/2/turns/1/codes", `{"coder": "settled", "codes": [3]}`, http.StatusOK)
	q := func(words string) string { return "q=" + url.QueryEscape(words) }
	for query, want := range map[string]string{
		q("heat"): "1.2 1.3 2.2", q(`"heat" OR magnet*`): "1.2 2.1 2.2", q("% gone; DROP"): "1.4",
		q("evapor*") + "&role=student": "1.2 2.2", q("evapor*") + "&attribute=Week&value=2": "2.2", "role=teacher": "1.1",
		"code=4": "1.2 2.2", "code=4&only_coder=Kim": "2.2", q("heat") + "&limit=2&page=2": "2.2", q("heat") + "&page=9": "",
		"like=magnets+pull+nails&limit=1": "2.1", "like_conversation=1&like_turn=2&role=student&limit=1": "2.2", "like=magnets+pull+nails&" + q("crackers"): "1.3",
	} {
		if got := a.matches(query); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	for _, query := range []string{"q=a&role=head", "code=8", "code=1&dimension=1", "attribute=week", "like_turn=1", "like=a&like_conversation=1&like_turn=1", "like=+"} {
		a.call("GET search?"+query, nil, http.StatusBadRequest)
	}
	a.call("GET search?like_conversation=1&like_turn=5", nil, http.StatusNotFound)

	a.call("PATCH conversations/1", `{"replace_words": {"Who has my wheat crackers": "Magnets pull nails"}}`, http.StatusOK)
	if got := a.matches("like=magnets+pull+nails&limit=1") + a.matches("q=crackers"); got != "1.3" {
		t.Errorf("after a change of words, found %q", got)
	}
}

func TestThePhenomenonChangesTheResultsAndIsNoCondition(t *testing.T) {
	a := start(t, project.Config{Model: "starter", Encoder: "builtin"})
	a.upload(file{name: "magnets.csv", content: magnets})
	a.upload(file{name: "puddles.csv", content: puddles})
	const about = "Why a magnet pulls iron."
	evidence := func() float64 { return *get[project.Stored](a, "conversations/1").Turns[0].Evidence }
	before, overview := evidence(), a.call("GET conversations", nil, 200)
	a.call("POST attributes", `{"conversations": {"1": {"Phenomenon": "`+about+`"}, "2": {"Phenomenon": "Why puddles dry."}}}`, http.StatusOK)
	if after := evidence(); !(after > before) || overview == a.call("GET conversations", nil, 200) {
		t.Errorf("the probability went from %v to %v, or the overview is as it was", before, after)
	}
	turns := `{"about": "` + about + `", "turns": [{"speaker": "Dev", "text": "The magnet pulls the iron nail."}, {"speaker": "Ela", "text": "Heat evaporates water."}]}`
	for _, answer := range []string{a.call("POST analyze", turns, 200), a.call("POST analyze", file{name: "m.csv", content: magnets, fields: []string{"about", about}}, 200)} {
		if got := *decoded[project.Analysis](answer).Conversations[0].Turns[0].Evidence; got != evidence() {
			t.Errorf("POST analyze gives %v, and the stored lesson %v", got, evidence())
		}
	}
	mustContain(t, a.call("GET conversations/1/turns/1/explanation", nil, 200), `"key":"phenomenon"`, `"key":"surroundings"`)
	findings := a.call("GET findings", nil, 200)
	mustContain(t, findings, `"by":"week"`)
	projecttest.MustLack(t, findings+a.call("GET search?q=a", nil, 200), `"by":"Phenomenon"`, `"Phenomenon":[`)
	a.call("PUT models/current", `{"id": -2}`, http.StatusNoContent)
	mustContain(t, a.call("POST analyze", turns, 422), "takes no account")
}

func TestACodebooksExamplesGiveAFirstGuess(t *testing.T) {
	a := start(t, project.Config{})
	const example = "Why does it do that?"
	a.call("PUT codebook", `{"dimensions": [{"name": "Move", "kind": "nominal", "role": "student", "classes": [{"name": "None"},
		{"name": "Asks", "reasoning": true, "examples": ["`+example+`", "Why is it like that?"]}]}]}`, http.StatusNoContent)
	mustContain(t, a.call("POST training", nil, 422), "add a transcript")
	a.upload(lesson("own", 0, 120, unlabelled))
	a.call("PUT models/current", fmt.Sprintf(`{"id": %d}`, a.train("")), http.StatusNoContent)
	mustContain(t, a.call("GET workspace", nil, 200)+a.call("GET models", nil, 200), "knows only the codebook's examples", "First guess", example)
	mustContain(t, a.call("GET codebook", nil, 200), example)
	turns := decoded[project.Analysis](a.call("POST analyze", `[{"speaker": "Al", "text": "But why does it?"}, {"speaker": "Bo", "text": "We measured twelve."}]`, 200)).Conversations[0].Turns
	if !(*turns[0].Evidence > 2**turns[1].Evidence) {
		t.Errorf("a question has %v, and a reading %v", *turns[0].Evidence, *turns[1].Evidence)
	}
	for _, turn := range get[project.Queue](a, "queue?limit=3").Turns { // Labels of one kind alone must not stop the next training.
		a.call(fmt.Sprintf("PUT conversations/1/turns/%d/codes", turn.Turn), `{"codes": [0]}`, http.StatusOK)
	}
	a.train("")
	mustContain(t, a.call("GET models", nil, 200), "3 of your labels, and from the codebook's examples")
}

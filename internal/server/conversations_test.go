package server

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

type analysis struct{ Conversations []report.Conversation }

func (a *app) listing() project.Overview { return get[project.Overview](a, "conversations") }

func TestStoredAndPassingResultsAgreeAndExplainThemselves(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		if d.Name() != device.CPU {
			projecttest.Slow(t)
		}
		dir := t.TempDir()
		a := startIn(t, dir, project.Config{Device: d})
		f := lesson("pumps", 0, 90, asLabelled)
		before := everythingIn(dir)
		passing := decoded[analysis](a.call("POST analyze?window=7&top=3", f, http.StatusOK)).Conversations[0]
		if everythingIn(dir) != before {
			t.Error("analyze changed the workspace")
		}
		passing.ID = a.upload(f).ID
		if stored := get[report.Conversation](a, "conversations/1?window=7&top=3"); !reflect.DeepEqual(stored, passing) {
			t.Error("the same file gave different results when stored")
		}
		if m := passing.Moments; len(m) != 3 || m[0].Last-m[0].First != 6 || *m[0].Start != float64(7*(m[0].First-1)) {
			t.Errorf("moments: %+v", m)
		}
		for _, turn := range passing.Turns[:12] {
			x := get[project.Explanation](a, "conversations/1/turns/%d/explanation", turn.Turn)
			text, logOdds := "", 0.0
			for _, piece := range x.Words {
				text += piece.Text
			}
			for _, term := range x.Evidence {
				logOdds += term.LogOdds
			}
			if p := 1 / (1 + math.Exp(-logOdds)); text != turn.Text || math.Abs(p-*turn.Evidence) > 1e-6 || len(x.State) != 3 {
				t.Errorf("turn %d: words give %q, terms give %v for %v, state terms %v", turn.Turn, text, p, *turn.Evidence, x.State)
			}
		}
	})
}

func TestOverviewSearchAndExport(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("long", 0, 120, asLabelled))
	a.upload(file{name: "=short.csv", content: "speaker,text\n@Zoë,=1+1 ÉCLAIR because it melts so it has to drip\nBen,100% <b>\n"})
	l := a.listing()
	if len(l.Conversations) != 2 || l.Conversations[0].Labelled != 120 || l.Moments[len(l.Moments)-1].Conversation != "=short" {
		t.Errorf("overview: %+v", l.Conversations)
	}
	mustContain(t, a.call("GET search?q=éclair", nil, 200), `"total":1`, `"speaker":"@Zoë"`)
	mustContain(t, a.call("GET search?q=0%25+%3C", nil, 200), `"total":1`, `"turn":2`)
	mustContain(t, a.call("GET export/turns.csv?conversation=2", nil, 200), "'=short,1,'@Zoë,,'=1+1")
	mustContain(t, a.call("GET export/report.html", nil, 200), `100% \u003cb\u003e`, "On 120 labelled turns")
	for name, lines := range map[string]int{"turns.csv": 123, "states.csv": 365, "moments.csv?top=2": 4, "episodes.csv": 1 + len(a.stored(1).Episodes) + len(a.stored(2).Episodes)} {
		if got := strings.Count(a.call("GET export/"+name, nil, 200), "\n"); got != lines {
			t.Errorf("%s has %d lines, want %d", name, got, lines)
		}
	}
	mustContain(t, a.call("GET export/figure.pdf?conversation=1", nil, 200), "%PDF")

	a.label(1, 1, 6)
	a.call("DELETE conversations/1/turns/2/label", nil, http.StatusNoContent)
	other := start(t, project.Config{})
	other.upload(file{name: "labels.csv", content: a.call("GET export/labels.csv?conversation=1", nil, 200)})
	here, there := get[report.Conversation](a, "conversations/1"), get[report.Conversation](other, "conversations/1")
	if !reflect.DeepEqual(here, there) || *there.Turns[0].Label != 6 || there.Turns[1].Label != nil {
		t.Error("labels.csv did not read back as the same conversation")
	}
}

func TestAnUnreadableFileOffersItsColumns(t *testing.T) {
	a := start(t, project.Config{})
	f := file{name: "odd.csv", content: "speaker,first,second\nAna,it goes up,nothing here\nBen,it goes down,nor here\n"}
	mustContain(t, a.call("POST conversations", f, http.StatusUnprocessableEntity), "odd.csv", `"columns":["speaker","first","second"]`)
	f.fields = []string{"text_column", "second", "speakers", "Ben,Benjamin"}
	if c := a.upload(f); c.Preview[1] != (report.Quote{Turn: 2, Speaker: "Benjamin", Text: "nor here"}) {
		t.Errorf("read as %+v", c.Preview)
	}
	f.fields = []string{"text_column", "third", "replace", "1"}
	a.call("POST conversations", f, http.StatusUnprocessableEntity)
	a.call("GET conversations/1", nil, http.StatusOK)
	f.fields[1] = "first"
	if c, all := a.upload(f), a.listing().Conversations; c.Preview[0].Text != "it goes up" || len(all) != 1 || all[0].Name != "odd" {
		t.Errorf("read again as %+v, leaving %+v", c.Preview, all)
	}
}

func TestReadingAgainLosesNoLabelAndLeavesNoName(t *testing.T) {
	dir := t.TempDir()
	a := startIn(t, dir, project.Config{})
	f := file{name: "Quokka.csv", content: "speaker,text,label,other\n"}
	for i := range 20 {
		f.content += fmt.Sprintf("%s,ask Quokka about part %d,1,line %[2]d\n", []string{"Quokka", "Ben"}[i%2], i)
	}
	a.upload(f)
	a.label(1, 1, 7)
	marks := must(a.store.Record(1)).Marks
	f.fields = []string{"text_column", "other", "replace", "1"}
	if a.upload(f); *a.stored(1).Turns[0].Label != 7 || a.stored(1).Turns[0].Text != "line 0" {
		t.Error("a label should stay on its row, whichever column has the text")
	}
	f.fields = []string{"label_column", "none", "replace", "1"}
	if turns := get[report.Conversation](a, "conversations/%d", a.upload(f).ID).Turns; *turns[0].Label != 7 || turns[1].Label != nil {
		t.Error("reading again should keep the app's label and drop the file's")
	}
	f.fields = []string{"anonymize", "true"}
	id := a.upload(f).ID
	if c := get[report.Conversation](a, "conversations/%d", id); *c.Turns[0].Label != 7 || !reflect.DeepEqual(must(a.store.Record(id)).Marks, marks) {
		t.Error("replacing names lost a label, or moved turns between testing and training")
	}
	if len(a.listing().Conversations) != 1 || strings.Contains(everythingIn(dir), "Quokka") {
		t.Error("the name is still in the workspace")
	}
}

func TestDeletedTextIsNowhereAndWasNeverLogged(t *testing.T) {
	dir := t.TempDir()
	a := startIn(t, dir, project.Config{})
	a.upload(file{name: "two.csv", content: "conversation,speaker,text\nQuokka lesson,Quokka,the quokka jumps\nQuokka lesson,Quokkaa,a quokka\nQuokka lesson,Ana,\nother,Ana,hello\n"})
	a.listing()
	a.call("GET search?q=quokka", nil, 200)
	a.call("GET /quokka", nil, 404)
	a.call("POST conversations", file{name: "quokka.csv", content: "speaker,text,label\nquokka,quokka,quokka\n"}, 422)
	a.call("GET conversations/1/turns/1/explanation", nil, 200)
	mustContain(t, everythingIn(dir), "quokka")
	os.MkdirAll(a.store.VectorDir(), 0o700)
	os.WriteFile(a.store.VectorDir()+"/vectors", []byte("quokka"), 0o600)

	a.call("DELETE conversations/1", nil, http.StatusNoContent)
	a.call("GET conversations/1", nil, http.StatusNotFound)
	for where, text := range map[string]string{
		"disk": everythingIn(dir), "log": a.logs.String(), "metrics": a.call("GET /metrics", nil, 200),
		"answers": a.call("GET conversations", nil, 200) + a.call("GET queue", nil, 200),
	} {
		if strings.Contains(strings.ToLower(text), "quokka") {
			t.Errorf("the text is in the %s", where)
		}
	}
	mustContain(t, a.logs.String(), `"route":"DELETE /api/v1/conversations/{id}","status":204`)
	mustContain(t, a.call("GET /metrics", nil, 200), `mechtrace_http_requests_total{route="POST /api/v1/conversations",status="422"} 1`, "mechtrace_turns_analyzed_total 3")
	if a.call("DELETE conversations", nil, http.StatusNoContent); len(a.listing().Conversations) != 0 {
		t.Error("a conversation survived deleting all")
	}
}

func TestEverythingAtOnceGivesNoServerError(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("kept", 0, 60, unlabelled))
	var clients sync.WaitGroup
	for client := range 6 {
		clients.Go(func() {
			for round := range 3 {
				f, id := lesson("passing", 100*client, 20+round, unlabelled).with("roles", "none", "as_new", "true"), 2+(client+5*round)%12
				for route, body := range map[string]any{
					"POST analyze": f, "POST conversations": f, "GET conversations": nil, "GET queue": nil, "PUT models/current": `{"id": 0}`,
					"PUT conversations/1/turns/3/label": `{"label": 2}`, fmt.Sprint("DELETE conversations/", id): nil,
					fmt.Sprint("GET conversations/", id, "/turns/2/explanation"): nil, "GET export/turns.csv": nil,
				} {
					response := must(a.web.Client().Do(a.request(route, body)))
					if response.Body.Close(); response.StatusCode >= 300 && response.StatusCode != http.StatusNotFound {
						t.Errorf("%s: status %d", route, response.StatusCode)
					}
				}
			}
		})
	}
	clients.Wait()
}

func TestAConversationIsChangedFromItsOwnPage(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(pumpLesson)
	a.code(1, 5, `"codes": [3], "revision": 1`, 200)
	a.call("PATCH conversations/1", `{"name": "Week 2", "speakers": {"Jon": "John"}, "roles": {"John": "teacher"}, "attributes": {"condition": "=lab"}}`, 200)
	mustContain(t, a.code(1, 4, `"codes": [1], "revision": 1`, 409), `"stale":true`)
	a.call("POST conversations/1/reading", file{fields: []string{"text_column", "english", "time_format", "hh:mm"}}, 201)
	c := a.stored(1)
	if c.Name != "Week 2" || len(c.Turns) != 4 || c.Turns[2].Text != "third fourth" || c.Turns[2].Role != "teacher" || *c.Turns[3].Label != 3 || *c.Turns[1].Start != 7200 {
		t.Fatalf("after reading again: %+v", c.Turns)
	}
	mustContain(t, a.call("GET export/turns.csv", nil, 200), ",condition\n", ",Rosalind.csv,4,5,", ",'=lab\n")
	a.call("POST conversations/1/reading", file{fields: []string{"restore_speakers", "true"}}, 201)
	if c := a.stored(1); len(c.Turns) != 5 || *c.Turns[4].Label != 3 || *c.Turns[2].Label != 0 || *c.Turns[3].Label != 7 {
		t.Fatalf("after undoing the merge: %+v", c.Turns)
	}
	mustContain(t, a.call("PATCH conversations/1", `{"speakers": {"Rosalind": ""}}`, 409), "lose")
	mustContain(t, a.call("PATCH conversations/1", `{"speakers": {"Nobody": "X"}}`, 422), "Nobody")
	a.call("PATCH conversations/1", `{"speakers": {"Jon": "John"}}`, 200)
	a.call("PATCH conversations/1", `{"replace_words": {"roz": "Rosalind"}, "anonymize": true}`, 200)
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	mustContain(t, a.call("POST conversations/1/reading", file{}, 409), "send the file")
	a.call("POST conversations/1/reading", pumpLesson.with("time_format", "hh:mm"), 201)
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	if c := a.stored(1); len(c.Turns) != 4 || *c.Turns[3].Label != 3 || c.Turns[3].Text != "Speaker 3 means it does work" || *c.Turns[1].Start != 7200 {
		t.Errorf("after reading the named file again: %+v", c.Turns)
	}
}

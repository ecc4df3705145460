package server

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
)

func TestIdeasAreTickedLearnedAndCounted(t *testing.T) {
	dir := t.TempDir()
	a := startIn(t, dir, project.Config{})
	a.call("POST rubrics", file{name: "bad.csv", content: "idea\nx\n"}, 422)
	a.call("POST rubrics", file{name: "Cans.csv", content: "item,idea,description\ncan,a: cold,It is colder.\ncan,leak,Water gets out.\npump,gas,A gas.\n"}, http.StatusCreated)
	table := "item,text,leak\nlamp,It glows.,\ncan,,\ncan,I like zucchini.,\n"
	for _, thing := range strings.Fields("can glass jar window mirror spoon pipe bottle") {
		table += fmt.Sprintf("can,The %[1]s chills the air.,0\ncan,The %[1]s has a hole.,\n", thing)
	}
	answers := file{name: "answers.csv", content: table}
	mustContain(t, a.call("POST rubrics/1/answers", answers, 200), `"added":18`, "lamp")
	mustContain(t, a.call("POST rubrics/1/answers", answers, 200), `"added":0`, "here already")

	first := get[project.IdeaTable](a, "rubrics/1")
	if cold := first.Ideas[0]; cold.Expected != nil || first.Ideas[1].Ticked != 8 || first.Rows[1].Note != "off topic" || len(first.Unsure) != 17 || first.Unsure[16] != 2 {
		t.Errorf("before any tick: %+v", first)
	}
	for _, row := range first.Rows[2:14] {
		ticks := `{"held": ["leak"], "lacked": ["a: cold"], "was": {"held": []}}`
		if strings.Contains(row.Text, "chills") {
			ticks = `{"held": ["a: cold"], "lacked": ["leak"], "was": {"lacked": ["leak"]}}`
		}
		a.call(fmt.Sprintf("PUT answers/%d/ticks", row.Number), ticks, 200)
	}
	mustContain(t, a.call("PUT answers/3/ticks", `{"held": [], "lacked": [], "was": {"held": []}}`, http.StatusConflict), `"present":{"held":["a: cold"]`)
	a.call("PUT answers/3/ticks", `{"held": ["gas"]}`, http.StatusConflict)
	a.call("PUT answers/3/ticks", `{"held": ["leak"], "lacked": ["leak"]}`, 400)

	// Ticks outlast a restart, and their idea's removal and return.
	a.call("PATCH rubrics/1", `{"item": "can", "lines": "a: cold: It is colder."}`, 200)
	a.call("PATCH rubrics/1", `{"item": "can", "lines": "x", "was": {"lines": "y"}}`, http.StatusConflict)
	a.call("PATCH rubrics/1", `{"item": "can", "lines": "a: cold: It gets colder.\nleak"}`, 200)
	a.stop()
	a = startIn(t, dir, project.Config{})
	learned := get[project.IdeaTable](a, "rubrics/1?item=can")
	if cold := learned.Ideas[0]; cold.Held != 6 || math.Abs(*cold.Expected-8) > 0.5 || learned.Ideas[1].Held != 6 || fmt.Sprint(learned.Items) != "[can pump]" {
		t.Errorf("after the ticks: %+v", learned.Ideas)
	}
	if chills, hole := learned.Rows[16].Found[0], learned.Rows[17].Found[0]; chills.Probability < 0.7 || hole.Probability > 0.3 || chills.Span != "The bottle chills the air." {
		t.Errorf("answers that nobody ticked have %+v and %+v", chills, hole)
	}
	mustContain(t, a.call("GET rubrics/1?format=csv", nil, 200), "item,id,idea,label,probability,predicted,span", "can,4,a: cold,1,")
	mustContain(t, a.call("GET rubrics/1?item=pump", nil, 200), `"rows":[]`)
	a.call("GET rubrics/1?item=lamp", nil, 404)

	a.call("POST rubrics", `{"name": "Typed", "lines": "It melts\n\nheat: Heat flows in"}`, http.StatusCreated)
	a.call("POST rubrics/2/answers", `{"answers": [{"text": "It melts."}]}`, 200)
	mustContain(t, a.call("GET rubrics/2", nil, 200), `"idea":"It melts"`, `"description":"Heat flows in"`)
	a.call("DELETE answers/2", nil, http.StatusNoContent)
	if strings.Contains(everythingIn(dir), "zucchini") {
		t.Error("a deleted answer is still in the workspace")
	}
	a.call("DELETE rubrics/1", nil, http.StatusNoContent)
	if mustContain(t, a.call("GET rubrics", nil, 200), `[{"id":2,"name":"Typed","answers":1}]`); strings.Contains(everythingIn(dir), "chills") {
		t.Error("a deleted rubric's answers are still in the workspace")
	}
}

package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func (a *app) train(body string) int64 {
	a.t.Helper()
	state := decoded[project.Training](a.call("POST training", body, http.StatusAccepted))
	for ; state.Job.State == project.Running; time.Sleep(20 * time.Millisecond) {
		state = get[project.Training](a, "training")
	}
	if state.Job.State != project.Finished {
		a.t.Fatalf("training: %+v", state.Job)
	}
	return state.Job.Model
}

// The questions codebook is one that the starter knows nothing of, and that is easy to learn.
var questions = transcript.NewPlainCodebook("", []transcript.Class{{Name: "Tells", Codes: []string{"0"}}, {Name: "Asks", Codes: []string{"1"}}}...)

func asks(text string, _ int) string { return fmt.Sprint(min(strings.Count(text, "?"), 1)) }

func TestFewLabelsAreEnoughWithTheStarter(t *testing.T) {
	a := start(t, project.Config{})
	a.call("POST examples", nil, http.StatusCreated)
	mustContain(t, a.call("POST training", nil, 422), "2 more with reasoning", "2 more as", "example's labels do not count")
	added := a.upload(lesson("own", 3, 40, asLabelled))
	if labels := get[project.Training](a, "training").Labels; !labels.Ready || !labels.FromStarter {
		t.Fatalf("labels: %+v", labels)
	}

	a.call("POST training", nil, http.StatusAccepted)
	a.call("POST training", nil, http.StatusConflict)
	a.call("DELETE training", nil, http.StatusNoContent)
	if state := get[project.Training](a, "training").Job.State; state != project.Cancelled {
		t.Errorf("after cancelling: %s", state)
	}
	a.call("POST training", nil, http.StatusAccepted)
	a.call(fmt.Sprint("DELETE conversations/", added.ID), nil, http.StatusNoContent)
	if state, models := get[project.Training](a, "training").Job.State, a.call("GET models", nil, 200); state != project.Cancelled || strings.Contains(models, "Trained") {
		t.Errorf("after deleting its data, the training is %s, and the models are %s", state, models)
	}
}

func TestRetrainingLearnsAndIsTestedFairly(t *testing.T) {
	projecttest.Slow(t)
	dir := t.TempDir()
	a := startIn(t, dir, project.Config{Codebook: questions})
	mustContain(t, a.call("POST training", nil, 422), "10 more with reasoning", `10 more as \"Tells\"`)
	a.upload(lesson("first", 0, 400, asks))
	labels := get[project.Training](a, "training").Labels
	heldOut := labels.HeldOut.Evidence + labels.HeldOut.None

	fair := a.train("")
	if learned := must(pipeline.ParseModel([]byte(a.call(fmt.Sprintf("GET models/%d/file", fair), nil, 200)))).Info().Labelled; learned != 400-heldOut || heldOut < 50 {
		t.Errorf("it learned from %d labels, with %d of 400 held out", learned, heldOut)
	}
	c := get[project.Comparison](a, "models/%d/comparison", fair)
	if c.Turns != heldOut || c.Change.Low <= 0 || *c.New.AUC < 0.95 || !strings.HasPrefix(c.Verdict, "Yes") {
		t.Errorf("comparison: %+v, %+v", c, c.Change)
	}
	if get[project.Description](a, "workspace").Model != 0 {
		t.Error("the new model was put in use unasked")
	}

	// Neither a model that saw every label, nor a file of unknown history, is tested on those conversations.
	final := a.train(`{"use_held_out": true}`)
	if c := get[project.Comparison](a, "models/%d/comparison", final); c.Turns != 0 || c.Change != nil || c.Spent != heldOut || !strings.Contains(c.Verdict, "will not help") {
		t.Errorf("tested on its own labels: %+v", c)
	}
	a.call("PATCH conversations/1", `{"replace_words": {"because": "as"}}`, http.StatusOK)
	if c := get[project.Comparison](a, "models/%d/comparison", final); c.Turns != 0 {
		t.Errorf("changing a word hid a training lesson: %+v", c)
	}
	path := filepath.Join(t.TempDir(), "fair.mt")
	os.WriteFile(path, []byte(a.call(fmt.Sprintf("GET models/%d/file", fair), nil, 200)), 0o600)
	other := start(t, project.Config{Model: path})
	other.upload(lesson("first", 0, 400, asks))
	other.upload(lesson("second", 400, 100, asks))
	if c := get[project.Comparison](other, "models/0/comparison"); c.Turns == 0 || c.Turns > 50 {
		t.Errorf("only the second lesson should count: %+v", c)
	}
	renamed := lesson("first", 0, 400, asks)
	renamed.fields = []string{"anonymize", "true", "speakers", "Ana,because"} // A name that the turns hold, so their words change.
	other.call("DELETE conversations", nil, http.StatusNoContent)
	if other.upload(renamed); get[project.Comparison](other, "models/0/comparison").Turns != 0 {
		t.Error("replacing names hid a training lesson")
	}
	russ := start(t, project.Config{})
	russ.call("POST examples", nil, http.StatusCreated)
	russ.call("POST models", file{name: "fair.mt", content: string(must(os.ReadFile(path)))}, http.StatusCreated)
	russ.call("PUT models/current", `{"id": 1}`, http.StatusNoContent)
	mustContain(t, russ.call("POST analyze", file{name: "a.csv", content: "speaker,text,label\nAna,why?,Asks\n"}, 200), `"label":1`)

	a.call("PUT models/current", fmt.Sprintf(`{"id": %d}`, fair), http.StatusNoContent)
	a.call(fmt.Sprint("DELETE models/", fair), nil, http.StatusConflict)
	a.call(fmt.Sprint("PATCH models/", fair), `{"name": "Pilot"}`, http.StatusNoContent)
	mustContain(t, a.call("GET models", nil, 200)+a.call("GET models/0/comparison", nil, 200), `"name":"Pilot","about"`, `"name":"Pilot","auc"`)
	a.call(fmt.Sprint("DELETE models/", final), nil, http.StatusNoContent)
	a.stop()
	a = startIn(t, dir, project.Config{})
	mustContain(t, a.call("GET workspace", nil, 200), fmt.Sprintf(`"model":%d`, fair), `"notice":""`, `"label_classes":[{"name":"Tells"`)
}

package server

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/transcript"
)

type trainingState struct {
	Labels readiness
	Job    *job
}

func (a *app) train(body string) int64 {
	a.t.Helper()
	state := decoded[trainingState](a.call("POST training", body, http.StatusAccepted))
	for ; state.Job.State == running; time.Sleep(20 * time.Millisecond) {
		state = get[trainingState](a, "training")
	}
	if state.Job.State != finished {
		a.t.Fatalf("training: %+v", state.Job)
	}
	return state.Job.Model
}

// The questions codebook is one that the starter knows nothing of, and that is easy to learn.
var questions = &transcript.Codebook{Classes: []transcript.Class{{Name: "Tells", Codes: []string{"0"}}, {Name: "Asks", Codes: []string{"1"}}}}

func asks(text string, _ int) string { return fmt.Sprint(min(strings.Count(text, "?"), 1)) }

func TestLotsNeverChange(t *testing.T) {
	if got := lotOf("  Because it   HEATS up", 3); got != 0x1932c90f8eed5129 || got != lotOf("because it heats up", 9) {
		t.Errorf("lot %#x: a change moves labels between testing and training in every workspace", uint64(got))
	}
}

func TestTheQueueOffersDoubtfulTurnsAndAFairTestSample(t *testing.T) {
	a := start(t, Config{})
	a.upload(lesson("pumps", 0, 200, unlabelled).with("roles", "none"))
	turns := get[report.Conversation](a, "conversations/1").Turns
	doubt := func(turn int) float64 { return *turns[turn-1].Evidence * (1 - *turns[turn-1].Evidence) }
	queue := get[struct{ Turns []queuedTurn }](a, "queue?limit=16").Turns
	least := math.Inf(1)
	for i, turn := range queue {
		if heldOut := lotOf(turn.Text, 0).heldOut(); heldOut != (i%oneIn == oneIn-1) {
			t.Errorf("place %d: held out is %v", i, heldOut)
		} else if !heldOut {
			least = min(least, doubt(turn.Turn))
		}
		a.label(1, turn.Turn, 0)
	}
	rest := get[struct{ Turns []queuedTurn }](a, "queue?limit=1000").Turns
	for _, turn := range rest {
		if slices.ContainsFunc(queue, func(done queuedTurn) bool { return done.Text == turn.Text }) || !lotOf(turn.Text, 0).heldOut() && doubt(turn.Turn) > least {
			t.Errorf("turn %d is labelled already, or should have come sooner", turn.Turn)
		}
	}
	if len(queue) != 16 || len(rest) < 150 {
		t.Errorf("%d and then %d turns", len(queue), len(rest))
	}
}

func TestFewLabelsAreJoinedByTheExample(t *testing.T) {
	a := start(t, Config{})
	a.call("POST examples", nil, http.StatusCreated)
	mustContain(t, a.call("POST training", nil, 422), "2 more with reasoning", "2 more as", "example's labels do not count")
	added := a.upload(lesson("own", 3, 40, asLabelled))
	if labels := get[trainingState](a, "training").Labels; !labels.Ready || !labels.WithExamples {
		t.Fatalf("labels: %+v", labels)
	}
	data, err := a.trainingData(a.active.Load().scheme, true, false)
	conversations, own := data.conversations, data.own
	if want := len(a.active.Load().scheme.examples()) + 1; err != nil || len(conversations) != want || own == 0 || own >= 40 {
		t.Errorf("%d conversations (want %d), %d own labels, %v", len(conversations), want, own, err)
	}

	a.call("POST training", nil, http.StatusAccepted)
	a.call("POST training", nil, http.StatusConflict)
	a.call("DELETE training", nil, http.StatusNoContent)
	if state := get[trainingState](a, "training").Job.State; state != cancelled {
		t.Errorf("after cancelling: %s", state)
	}
	a.call("POST training", nil, http.StatusAccepted)
	a.call(fmt.Sprint("DELETE conversations/", added.ID), nil, http.StatusNoContent)
	if state, models := get[trainingState](a, "training").Job.State, a.call("GET models", nil, 200); state != cancelled || strings.Contains(models, "Trained") {
		t.Errorf("after deleting its data, the training is %s, and the models are %s", state, models)
	}
}

func TestRetrainingLearnsAndIsTestedFairly(t *testing.T) {
	dir := t.TempDir()
	a := startIn(t, dir, Config{Codebook: questions})
	mustContain(t, a.call("POST training", nil, 422), "10 more with reasoning", `10 more as \"Tells\"`)
	a.upload(lesson("first", 0, 400, asks))
	labels := get[trainingState](a, "training").Labels
	heldOut := labels.HeldOut.Evidence + labels.HeldOut.None

	fair := a.train("")
	if learned := must(a.loadModel(fair, scheme{})).model.Info().Labelled; learned != 400-heldOut || heldOut < 50 {
		t.Errorf("it learned from %d labels, with %d of 400 held out", learned, heldOut)
	}
	c := get[comparison](a, "models/%d/comparison", fair)
	if c.Turns != heldOut || c.Change.Low <= 0 || *c.New.AUC < 0.95 || !strings.HasPrefix(c.Verdict, "Yes") {
		t.Errorf("comparison: %+v, %+v", c, c.Change)
	}
	if a.active.Load().ID != starter.ID {
		t.Error("the new model was put in use unasked")
	}

	// Neither a model that saw every label, nor a file of unknown history, is tested on those conversations.
	final := a.train(`{"use_held_out": true}`)
	if c := get[comparison](a, "models/%d/comparison", final); c.Turns != 0 || c.Change != nil || c.Spent != heldOut || !strings.Contains(c.Verdict, "will not help") {
		t.Errorf("tested on its own labels: %+v", c)
	}
	a.call("PATCH conversations/1", `{"replace_words": {"because": "as"}}`, http.StatusOK)
	if c := get[comparison](a, "models/%d/comparison", final); c.Turns != 0 {
		t.Errorf("changing a word hid a training lesson: %+v", c)
	}
	path := filepath.Join(t.TempDir(), "fair.mt")
	os.WriteFile(path, []byte(a.call(fmt.Sprintf("GET models/%d/file", fair), nil, 200)), 0o600)
	other := start(t, Config{Model: path})
	other.upload(lesson("first", 0, 400, asks))
	other.upload(lesson("second", 400, 100, asks))
	if c := get[comparison](other, "models/0/comparison"); c.Turns == 0 || c.Turns > 50 {
		t.Errorf("only the second lesson should count: %+v", c)
	}
	renamed := lesson("first", 0, 400, asks)
	renamed.fields = []string{"anonymize", "true", "speakers", "Ana,because"} // A name that the turns hold, so their words change.
	other.call("DELETE conversations", nil, http.StatusNoContent)
	if other.upload(renamed); get[comparison](other, "models/0/comparison").Turns != 0 {
		t.Error("replacing names hid a training lesson")
	}
	russ := start(t, Config{})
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
	a = startIn(t, dir, Config{})
	mustContain(t, a.call("GET workspace", nil, 200), fmt.Sprintf(`"model":%d`, fair), `"notice":""`, `"label_classes":[{"name":"Tells"`)
	a.stop()
	config, _ := configured(t, dir, Config{Codebook: transcript.Russ()})
	if _, err := New(t.Context(), config); err == nil || !strings.Contains(err.Error(), "another codebook") {
		t.Errorf("changing the codebook under the labels: %v", err)
	}
}

func TestComparisonFigures(t *testing.T) {
	c := compare([]bool{true, true, false, false}, [2][]float64{{0.9, 0.2, 0.6, 0.1}, {1, 1, 0, 0}})
	if *c.Old.AUC != 0.75 || *c.Old.Kappa != 0 || math.Abs(*c.Old.Brier-0.255) > 1e-12 || *c.New.Kappa != 1 || c.Change != nil {
		t.Errorf("old %v %v %v; %+v", *c.Old.AUC, *c.Old.Kappa, *c.Old.Brier, c)
	}
	var truth []bool
	var good, poor []float64
	for i := range 40 {
		truth, good, poor = append(truth, i%2 == 0), append(good, float64(1-i%2)), append(poor, float64(i%7)/7)
	}
	for verdict, evidence := range map[string][2][]float64{"Yes.": {poor, good}, "No.": {good, poor}, "No clear": {poor, poor}} {
		if got := compare(truth, evidence).Verdict; !strings.HasPrefix(got, verdict) {
			t.Errorf("got %q, want %q", got, verdict)
		}
	}
}

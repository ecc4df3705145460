package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/scorer"
)

// openAsShipped has the true starter.
func openAsShipped(t *testing.T, w *workspace.Workspace, c Config) *fixture {
	c.Workspace, c.Device = w, cmp.Or(c.Device, devicetest.CPU(t))
	p := must(Open(t.Context(), c))
	t.Cleanup(p.Close)
	return &fixture{p, t}
}

func newWorkspace(t *testing.T) *workspace.Workspace {
	w := must(workspace.Open(t.TempDir()))
	t.Cleanup(func() { w.Close() })
	return w
}

func withoutEncoder(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
}

func TestAWorkspaceKeepsItsReadyMadeModel(t *testing.T) {
	withoutEncoder(t)
	w := newWorkspace(t)
	if err := w.SetSetting(modelSetting, 0); err != nil { // as the first releases left it
		t.Fatal(err)
	}
	for _, step := range []struct {
		Config
		want int64
	}{
		{Config{}, reasonsID}, {Config{Encoder: "builtin"}, reasonsID}, {Config{Model: "starter"}, starterID}, {Config{}, starterID},
		{Config{Encoder: "builtin"}, builtinStarterID}, {Config{}, builtinStarterID}, {Config{Model: "reasons"}, reasonsID},
	} {
		a := openAsShipped(t, w, step.Config)
		if d := must(a.Describe()); d.Model != step.want || strings.Contains(d.Notice, "giving of reasons") != (step.want == reasonsID) {
			t.Fatalf("with %q and %q, the model is %d, and the notice %q", step.Model, step.Encoder, d.Model, d.Notice)
		}
		a.Close()
	}
}

func TestWithoutItsEncoderTheStarterSaysSoAndNothingStandsIn(t *testing.T) {
	withoutEncoder(t)
	a := openAsShipped(t, newWorkspace(t), Config{})
	a.upload(lesson("own", 0, 20, projecttest.Unlabelled))
	_, err := a.Conversation(t.Context(), 1, usual, nil)
	a.refused(err, Unusable, "needs no download")
	if d := must(a.Describe()); d.Model != starterID || !strings.Contains(d.Preparing.Error, "--encoder builtin") {
		t.Errorf("model %d, %+v", d.Model, d.Preparing)
	}
	a.ok(a.UseModel(t.Context(), builtinStarterID))
	if len(a.stored(1).Turns) != 20 || must(a.Describe()).Preparing != nil {
		t.Error("the no-download starter does not take over")
	}
}

func TestADownloadThatHangsDoesNotHoldUpAnotherChoice(t *testing.T) {
	asked := make(chan bool, 100)
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- true
		<-r.Context().Done()
	}))
	defer hub.Close()
	withoutEncoder(t)
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("TRANSFORMERS_OFFLINE", "")
	t.Setenv("HF_ENDPOINT", hub.URL)
	a := openAsShipped(t, newWorkspace(t), Config{})
	if <-asked; *must(a.Describe()).Preparing != (Preparation{}) {
		t.Error("it is not waiting")
	}
	a.ok(a.UseModel(t.Context(), reasonsID))
}

func TestTheAppSaysWhenAModelOrScorerCannotHaveItsOwnPrecision(t *testing.T) {
	projecttest.Slow(t)
	devicetest.NeedInt8(t)
	var answers []scorer.Answer
	for i := range 12 {
		answers = append(answers, scorer.Answer{ID: fmt.Sprint(i), Text: fmt.Sprint([]string{"It is wet ", "The gas cools into drops "}[i%2], i), Score: new(float64(i % 2))})
	}
	for d, warned := range map[*device.Device]bool{devicetest.CPU(t): false, devicetest.XLA(t, device.F32): true} {
		a := openAsShipped(t, newWorkspace(t), Config{Device: d})
		if err := a.active.Load().preparing.wait(t.Context()); err != nil {
			devicetest.Missing(t, err.Error())
		}
		fitted, file := must(scorer.Fit(t.Context(), answers, scorer.Options{Device: devicetest.CPU(t)})), new(bytes.Buffer)
		a.ok(errors.Join(fitted.Encode(file), fitted.Close()))
		added := must(a.AddScorer(File{Name: "scorer.mt", Data: file.Bytes()}))
		scored := must(a.Score(t.Context(), added.ID, Submission{File: fileOf("new.csv", "id,text\n1,The gas cools.\n")}, ""))
		for _, said := range []string{a.Notice(), strings.Join(scored.Warnings, "")} {
			if strings.Contains(said, "learned in int8") != warned {
				t.Errorf("on %s it says %q", d.Name(), said)
			}
		}
	}
}

func TestTheTrueStarterSearchesByMeaningAndKeepsNoTypedSentence(t *testing.T) {
	projecttest.Slow(t)
	a := openAsShipped(t, newWorkspace(t), Config{})
	if err := a.active.Load().preparing.wait(t.Context()); err != nil {
		devicetest.Missing(t, err.Error())
	}
	a.upload(fileOf("talk.csv", "speaker,text\nAl,Pass me the liquid soap.\nBo,The puddle dried up and went into the air.\nCy,It turns the page.\n"))
	best := func(sentence string) int {
		return must(a.Search(t.Context(), Query{Like: sentence, Page: 1, Limit: 1})).Matches[0].Turn
	}
	if got := best("Water evaporates."); got != 2 {
		t.Errorf("turn %d is the most alike", got)
	}
	cached := projecttest.EverythingIn(a.store.VectorDir())
	if best("Hand over the detergent.") != 1 || projecttest.EverythingIn(a.store.VectorDir()) != cached {
		t.Error("the soap was not found, or the sentence was written down")
	}
	if a.ok(a.DeleteConversation(1)); cached == "" || projecttest.EverythingIn(a.store.VectorDir()) != "" {
		t.Error("vectors outlive their lesson")
	}
}

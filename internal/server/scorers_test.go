package server

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/scorer"
)

func TestScoresAndMapsAreTheScorers(t *testing.T) {
	var answers []scorer.Answer
	for i, text := range strings.Split("it is cold,the gas expands,no idea,gas expands and cools,it just is,it expands", ",") {
		answers = append(answers, scorer.Answer{Item: "can", Text: text, Score: new(float64(i % 2 * 2))})
	}
	options := scorer.Options{Device: devicetest.CPU(t), Settings: scorer.Settings{Units: 8, Epochs: 10, Rates: []float64{0.01}, NoTuning: true}}
	model := must(scorer.Fit(t.Context(), answers, options))
	path := filepath.Join(t.TempDir(), "can.scorer")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	const text = "Zoë: the <b>gas</b> expands"
	want := must(model.Explain(t.Context(), []scorer.Answer{{Text: text}}, scorer.ExplainOptions{}))[0]

	dir := t.TempDir()
	a := startIn(t, dir, project.Config{Scorers: []string{path}})
	a.call("POST scorers", file{name: "mine", content: string(must(os.ReadFile(path)))}, http.StatusCreated)
	a.stop()
	a = startIn(t, dir, project.Config{Scorers: []string{path}})
	mustContain(t, a.call("GET scorers", nil, 200), `"id":"file-1","name":"can.scorer"`, `"id":"1","name":"mine"`)
	for route, body := range map[string]any{
		"POST scorers/file-1/score":     `{"answers": [{"text": "` + text + `"}]}`,
		"POST scorers/1/score?item=can": file{name: "answers.csv", content: "id,text\n7," + text + "\n"},
	} {
		got := decoded[struct{ Answers []project.ScoredAnswer }](a.call(route, body, 200)).Answers[0]
		joined, words := "", want.Words
		for _, piece := range got.Words {
			if joined += piece.Text; piece.Weight != nil {
				if math.Abs(*piece.Weight-words[0].Weight) > 1e-6 {
					t.Errorf("%s: %q weighs %v, want %v", route, piece.Text, *piece.Weight, words[0].Weight)
				}
				words = words[1:]
			}
		}
		if joined != text || len(words) > 0 || math.Abs(got.Value-want.Value) > 1e-6 {
			t.Errorf("%s: %q scored %v, want %v", route, joined, got.Value, want.Value)
		}
	}
	mustContain(t, a.call("POST scorers/1/score?format=csv", `{"answers": [{"text": "=gas"}]}`, 200), "prediction,rounded", "'=gas")
	mustContain(t, a.call("POST scorers/1/score?item=pump", `{"answers": [{"text": "x"}]}`, 422), "pump")
	otherQuestion := file{name: "lamp.csv", content: "item,text\nlamp,it glows\n"}
	mustContain(t, a.call("POST scorers/1/score?default_item=can", otherQuestion, 422), "--item-column to none")
	mustContain(t, a.call("POST scorers/1/score?default_item=can", otherQuestion.with("item_column", "none"), 200), `"item":"can"`)
	a.call("POST scorers/1/score", `{"answers": []}`, 400)
	a.call("POST scorers", file{name: "bad", content: "x"}, 422)
	a.call("DELETE scorers/file-1", nil, http.StatusConflict)
	a.call("DELETE scorers/1", nil, http.StatusNoContent)
	if a.call("POST scorers/1/score", nil, 404); strings.Contains(everythingIn(dir), "expands") {
		t.Error("the scorer's words, or the answers, are still in the workspace")
	}
}

package main

import (
	"fmt"
	"net/http"

	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/scorer"
	"github.com/mechtrace/mechtrace/transcript"
)

var modelFile = step[string]{"model", func(s *study) string {
	s.onLessons("train", "--encoder", s.encoder, "--out", s.path("model.mt"))
	return s.path("model.mt")
}}

var scorerFile = step[string]{"scorer", func(s *study) string {
	s.mechtrace("score", "fit", s.answers, "--encoder", s.encoder, "--out", s.path("scorer.mt"))
	return s.path("scorer.mt")
}}

// codersFiles has the lessons from two coders, who differ on every seventh label.
var codersFiles = step[[]string]{"coders", func(s *study) (paths []string) {
	classes := s.read.Codebook.Classes()
	for coder, name := range []string{"first.csv", "second.csv"} {
		rows := [][]string{{"conversation", "speaker", "text", "code"}}
		for _, c := range s.conversations {
			for t, turn := range c.Turns {
				label := max(turn.Label(), 0)
				if coder == 1 && t%7 == 0 {
					label = (label + 1) % len(classes)
				}
				rows = append(rows, []string{c.Name, c.Speakers[turn.Speaker], turn.Text, classes[label].Codes[0]})
			}
		}
		paths = append(paths, save(s.path(name), table(rows)))
	}
	return paths
}}

func (s *study) files() []string { return must(transcript.List([]string{s.data}, func(error) {})) }

// The app goes through these states in order.

var emptyApp = step[server]{"empty app", func(s *study) server {
	return s.serve("workspace", "--model", modelFile.of(s), "--codebook", s.codebook)
}}

var filledApp = step[server]{"filled app", func(s *study) server {
	app := emptyApp.of(s)
	for _, path := range s.files() {
		must(app.upload("conversations", path))
	}
	must(app.upload("attributes", s.attributes))
	return app
}}

var analysedApp = step[server]{"analysed app", func(s *study) server {
	filledApp.of(s).getAll("conversations")
	return filledApp.of(s)
}}

// labelledApp has 50 labels from a second coder, spread over the first lesson, and an excerpt.
var labelledApp = step[server]{"labelled app", func(s *study) server {
	app, turns := analysedApp.of(s), len(s.conversations[0].Turns)
	for i := range 50 {
		app.send(http.MethodPut, fmt.Sprintf("conversations/1/turns/%d/codes", 1+i*turns/50), fmt.Sprintf(`{"coder": "Second", "codes": [%d], "memo": "unsure"}`, i%2))
	}
	app.send(http.MethodPost, "conversations/1/excerpts", fmt.Sprintf(`{"first_turn": 1, "last_turn": %d}`, min(turns, 20)))
	return app
}}

// answersApp is a workspace apart, since names cannot be replaced in one whose scorer knows a word like them.
var answersApp = step[server]{"app for answers", func(s *study) server { return s.serve("answers-workspace", "--model", modelFile.of(s)) }}

var scorerRoute = step[string]{"scorer in the app", func(s *study) string { return answersApp.of(s).add("scorers", scorerFile.of(s)) }}

// The rest serve the Go packages.

var model = step[*pipeline.Model]{"loaded model", func(s *study) *pipeline.Model { return must(pipeline.LoadModel(modelFile.of(s))) }}

var analyzer = step[*pipeline.Analyzer]{"analyzer", func(s *study) *pipeline.Analyzer {
	a := must(pipeline.NewAnalyzer(s.ctx, s.device, model.of(s), pipeline.AnalyzeOptions{}))
	s.cleanups = append(s.cleanups, func() { a.Close() })
	return a
}}

var results = step[[]*pipeline.Result]{"results", func(s *study) (all []*pipeline.Result) {
	check(analyzer.of(s).Each(s.ctx, s.lessons(), func(r *pipeline.Result) error {
		all = append(all, r)
		return nil
	}))
	return all
}}

var loadedScorer = step[*scorer.Model]{"loaded scorer", func(s *study) *scorer.Model {
	m := must(scorer.Load(scorerFile.of(s), s.device))
	s.cleanups = append(s.cleanups, func() { m.Close() })
	return m
}}

func (s *study) trainOptions() pipeline.TrainOptions {
	options := pipeline.DefaultTrainOptions()
	options.Encoder = s.encoder
	return options
}

func (s *study) withoutNames() pipeline.Data {
	data, names := s.lessons(), ner.New(ner.Default, ner.Options{})
	data.Read.Anonymize, data.Read.NameModel = true, names
	s.cleanups = append(s.cleanups, func() { names.Close() })
	return data
}

func (s *study) scorerOptions(rubric scorer.Rubric) scorer.Options {
	return scorer.Options{Settings: scorer.Settings{Encoder: s.encoder}, Device: s.device, Rubric: rubric}
}

func (s *study) readAnswers(rubric scorer.Rubric) []scorer.Answer {
	return must(scorer.ReadFiles([]string{s.answers}, scorer.ReadOptions{Rubric: rubric}))
}

func (s *study) analyze(flags ...string) {
	s.onLessons(append([]string{"analyze", "--model", modelFile.of(s), "--out", s.path("results")}, flags...)...)
}

// analyzeBriefly leaves out every output that the command can.
func (s *study) analyzeBriefly(flags ...string) {
	for _, o := range output.List {
		if o.Analyze == output.UnlessNo {
			flags = append(flags, "--no-"+o.Key)
		}
	}
	s.analyze(flags...)
}

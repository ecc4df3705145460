package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/search"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/scorer"
	"github.com/mechtrace/mechtrace/transcript"
)

// A feature has up to three ways in. They run in this order, as do the features.
type feature struct {
	name                  string
	command, api, library func(*study)
}

const (
	phrase   = `"because" AND water`
	sentence = "The air gets colder so the water goes down."
)

func features() []feature {
	return slices.Concat([]feature{
		{"training", modelFile.timed, nil, func(s *study) {
			_, _, err := pipeline.Train(s.ctx, s.device, s.lessons(), s.trainOptions())
			check(err)
		}},
		{"starting", func(s *study) { execute(exec.CommandContext(s.ctx, s.program, "--version")) }, emptyApp.timed, analyzer.timed},
		{"reading", func(s *study) { s.onLessons("analyze", "--preview") }, filledApp.timed, func(s *study) { must(s.lessons().Load(s.ctx)) }},
		{"analysis", func(s *study) { s.analyzeBriefly() }, analysedApp.timed, results.timed},
		{"analysis for 8 clients, storing nothing", nil, analyzeAtOnce, nil},
		{"the list of lessons", nil, get("conversations"), nil},
		{"opening a lesson", nil, get("conversations/1"), nil},
		{"explaining a turn", nil, get("conversations/1/turns/2/explanation"), func(s *study) { must(analyzer.of(s).Explain(s.ctx, results.of(s)[0], 1)) }},
		{"search for words", nil, get("search?q=" + url.QueryEscape(phrase)), searchWords},
		{"search by likeness", func(s *study) { s.analyzeBriefly("--like", sentence) }, get("search?like=" + url.QueryEscape(sentence)), searchLike},
		{"turns to label next", nil, get("queue"), nil},
		{"50 labels", nil, labelledApp.timed, nil},
		{"coders' agreement", func(s *study) {
			s.mechtrace(append([]string{"analyze", "--agreement", "--codebook", s.codebook, "--label-column", "code", "--out", s.path("agreement")}, codersFiles.of(s)...)...)
		}, func(s *study) { labelledApp.of(s).get("agreement") }, nil},
		{"progress of labelling", nil, get("training"), nil},
		{"retraining", nil, func(s *study) { analysedApp.of(s).retrain() }, nil},
		{"drawing a sample", nil, func(s *study) { analysedApp.of(s).send(http.MethodPut, "sample", `{"size": 200}`) }, nil},
		{"findings", func(s *study) { s.analyzeBriefly("--by", "condition", "--by", "week") }, get("findings"), nil},
	}, exports(), []feature{
		{"learning to score", scorerFile.timed, nil, func(s *study) { must(scorer.Fit(s.ctx, s.readAnswers(nil), s.scorerOptions(nil))).Close() }},
		{"cross-validating a scorer", func(s *study) { s.mechtrace("score", "cv", s.answers, "--encoder", s.encoder, "--out", s.path("cv")) }, nil, nil},
		{"scoring", score("predict", "scores.csv"), nil, func(s *study) { must(loadedScorer.of(s).Predict(s.ctx, s.readAnswers(nil))) }},
		{"scoring with reasons", score("explain", "explanation"), func(s *study) { must(answersApp.of(s).upload(scorerRoute.of(s)+"/score", s.answers)) },
			func(s *study) { must(loadedScorer.of(s).Explain(s.ctx, s.readAnswers(nil), scorer.ExplainOptions{})) }},
		{"learning a rubric's ideas", func(s *study) {
			s.mechtrace("score", "fit", s.answers, "--rubric", s.rubric, "--encoder", s.encoder, "--out", s.path("ideas.mt"))
		}, ideasInApp, func(s *study) {
			rubric := must(scorer.ReadRubric(s.rubric, must(os.ReadFile(s.rubric))))
			must(scorer.Fit(s.ctx, s.readAnswers(rubric), s.scorerOptions(rubric))).Close()
		}},
		{"the list of people", nil, get("people"), nil},
		{"finding names", func(s *study) { s.onLessons("analyze", "--anonymize", "--list-names") }, post("names/candidates"),
			func(s *study) { must(transcript.FindNames(s.ctx, s.withoutNames().Read, []string{s.data})) }},
		{"replacing names", func(s *study) { s.onLessons("analyze", "--anonymize", "--preview") }, post("names/replacement"),
			func(s *study) { must(s.withoutNames().Load(s.ctx)) }},
	})
}

func get(route string) func(*study) { return func(s *study) { analysedApp.of(s).getAll(route) } }

func post(route string) func(*study) {
	return func(s *study) { analysedApp.of(s).send(http.MethodPost, route, "{}") }
}

func score(command, out string) func(*study) {
	return func(s *study) {
		s.mechtrace("score", command, s.answers, "--model", scorerFile.of(s), "--out", s.path(out))
	}
}

// exports has a feature for each output. The command writes them only as part of an analysis, so it is timed on all at once.
func exports() []feature {
	flags := []string{"--plots", "svg"}
	all := []feature{{name: "analysis with every export", command: func(s *study) { s.analyze(flags...) }}}
	for _, o := range output.List {
		if o.Analyze == output.OnExport {
			flags = append(flags, "--export", o.Key)
		}
		f := feature{name: "export " + o.Name}
		if route := "export/" + o.Name; o.InApp {
			if o.OfOne {
				route += "?conversation=1"
			}
			f.api = func(s *study) { labelledApp.of(s).get(route) }
		}
		// The others need what only a command or the app has, and are timed there or as features of their own.
		if !slices.Contains([]output.When{output.Never, output.OnLike, output.OnAgreement}, o.Analyze) {
			f.library = func(s *study) { s.export(o) }
		}
		all = append(all, f)
	}
	return all
}

func (s *study) export(o *output.Output) {
	a := output.New(output.Options{
		Model: model.of(s), Labels: s.read.Codebook, Window: pipeline.DefaultWindow, Top: pipeline.DefaultTop, Plots: "svg",
		Record: func(w io.Writer, method string) error { return json.NewEncoder(w).Encode(method) },
	})
	folder := output.NewFolder(s.path("exports"))
	defer folder.Discard()
	check(a.Open(o, folder))
	for _, r := range results.of(s) {
		check(a.Add(output.Item{Result: r}))
	}
	check(a.Close(output.Review{ByAll: true}))
	check(folder.Commit())
}

func analyzeAtOnce(s *study) {
	app := emptyApp.of(s)
	var clients errgroup.Group
	clients.SetLimit(8)
	for _, path := range s.files() {
		clients.Go(func() error {
			_, err := app.upload("analyze", path)
			return err
		})
	}
	check(clients.Wait())
}

func searchWords(s *study) {
	words := must(search.ParseWords(phrase))
	for _, c := range s.conversations {
		for _, turn := range c.Turns {
			words.Match(turn.Text)
		}
	}
}

func searchLike(s *study) {
	sought := must(search.OfSentence(s.ctx, analyzer.of(s), sentence))
	for _, c := range s.conversations {
		for _, meaning := range must(search.OfTurns(s.ctx, analyzer.of(s), &c)) {
			sought.Likeness(meaning)
		}
	}
}

// ideasInApp adds the rubric and the answers, and opens each item's table.
func ideasInApp(s *study) {
	app := answersApp.of(s)
	rubric := app.add("rubrics", s.rubric)
	must(app.upload(rubric+"/answers", s.answers))
	for item := range s.items {
		app.get(fmt.Sprint(rubric, "?item=q", item))
	}
}

package score

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/output/scorepage"
	"github.com/mechtrace/mechtrace/scorer"
)

// modelFlags are the flags that predict and explain share.
type modelFlags struct {
	*dataFlags
	model string
}

func newModelFlags(name string) *modelFlags {
	f := &modelFlags{dataFlags: newDataFlags(name)}
	f.StringVar(&f.model, "model", "scorer.mt", "the `FILE` that score fit wrote")
	return f
}

// open checks the outputs, and loads the answers and the model.
func (f *modelFlags) open(console *cli.Console, outputs ...cli.Output) ([]scorer.Answer, *scorer.Model, error) {
	if err := cli.PrepareOutputs(console, f.FlagSet, outputs...); err != nil {
		return nil, nil, err
	}
	answers, d, err := f.load(console)
	for _, output := range outputs {
		if err == nil && output.Path != "" {
			err = atomicfile.CheckWritable(output.Path)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	model, err := scorer.Load(f.model, d)
	return answers, model, err
}

func warnOfNotes(console *cli.Console, predictions []scorer.Prediction) {
	empty, cut := 0, 0
	for _, p := range predictions {
		if p.Empty {
			empty++
		} else if p.Cut {
			cut++
		}
	}
	if empty > 0 {
		console.Warn(fmt.Sprintf(`answers marked "empty" have no words, so their scores are a guess unless training had such answers: %d`, empty))
	}
	if cut > 0 {
		console.Warn(fmt.Sprintf(`answers marked "cut" are too long, and were scored without their ends: %d`, cut))
	}
}

func predict(ctx context.Context, console *cli.Console, args []string) error {
	f := newModelFlags("predict")
	out := f.String("out", "", "write the CSV to this `FILE`, not to stdout")
	metrics := f.String("metrics", "", "write the agreement with the human scores to this JSON `FILE`")
	f.addSubgroup()
	if err := f.parse(console, `Usage: score predict --model FILE [flags] DATA...

Scores answers, as CSV. Where they have human scores, it also reports the agreement.`, args); err != nil {
		return err
	}
	answers, model, err := f.open(console, cli.Output{Flag: "out", Path: *out, Kind: ours.Scores}, cli.Output{Flag: "metrics", Path: *metrics, Kind: "metrics.json"})
	if err != nil {
		return err
	}
	defer model.Close()
	if *metrics != "" && !slices.ContainsFunc(answers, func(a scorer.Answer) bool { return a.Score != nil }) {
		return errors.New("--metrics needs human scores, and no answer has one; add a score column, or name it with --score-column")
	}
	predictions, err := model.Predict(ctx, answers)
	if err != nil {
		return err
	}
	items, err := model.Evaluate(answers, predictions)
	if err != nil {
		return err
	}
	warnOfNotes(console, predictions)
	for _, item := range items {
		console.Info("%s", scoreout.ItemName(item.Name))
		for line := range strings.Lines(scoreout.AgreementText(model.Kind(), item)) {
			console.Info("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	write, files := scoreout.Predictions(answers, predictions), scoreout.Files{}
	if *metrics != "" {
		files[*metrics] = scoreout.Metrics(items)
	}
	if *out != "" {
		files[*out] = write
	} else if err := write(console.Out); err != nil {
		return err
	}
	return files.Write("")
}

func explain(ctx context.Context, console *cli.Console, args []string) error {
	f := newModelFlags("explain")
	out := f.String("out", "explanation", "the `DIR` for the results")
	var method string
	f.addMethod(&method)
	if err := f.parse(console, `Usage: score explain --model FILE [flags] DATA...

Scores answers and shows the words behind each score, as a page and as CSV.`, args); err != nil {
		return err
	}
	answers, model, err := f.open(console, cli.InFolder("out", *out, "answers.csv", "words.csv", "summary.json", "explain.html")...)
	if err != nil {
		return err
	}
	defer model.Close()
	o := scorer.ExplainOptions{Method: scorer.Method(method), Faithfulness: true,
		Progress: func(done, total int) { console.Progress("explaining", done, total) }}
	explanations, err := model.Explain(ctx, answers, o)
	if err != nil {
		return err
	}
	summaries := scoreout.Summarise(answers, explanations)
	files := scoreout.ExplanationFiles(answers, explanations, o.Method, summaries)
	files["explain.html"] = scorepage.Explanation{
		Kind: model.Kind(), Method: o.Method, Answers: answers, Explanations: explanations, Summaries: summaries}.Write
	if err := files.Write(*out); err != nil {
		return err
	}
	console.EndProgress()
	predictions := make([]scorer.Prediction, len(explanations))
	for i, e := range explanations {
		predictions[i] = e.Prediction
	}
	warnOfNotes(console, predictions)
	rows := [][]string{{"item", "answers", "moved by salient words", "by random words", "rare salient words"}}
	for _, s := range summaries {
		name := scoreout.ItemName(s.Item)
		rows = append(rows, []string{name, fmt.Sprint(s.Answers),
			scoreout.Figure(&s.Faithfulness.Salient), scoreout.Figure(&s.Faithfulness.Random), fmt.Sprint(len(s.Rare))})
		if s.Incomplete > 0 {
			console.Warn(fmt.Sprintf("%s: answers whose weights miss their sum by over 2%% (see gap in answers.csv): %d", name, s.Incomplete))
		}
	}
	fmt.Fprint(console.Out, scoreout.Columns(rows))
	console.Info("Open %s.", filepath.Join(*out, "explain.html"))
	return nil
}

package score

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/output/scorepage"
	"github.com/mechtrace/mechtrace/scorer"
)

func explainCommand(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain --model FILE DATA...",
		Short: "score answers, and show the words behind each score",
		Long:  `Scores answers and shows the words behind each score, as a page and as CSV.`,
	}
	f := newModelFlags(cmd.Flags())
	out := f.String("out", "explanation", "the `DIR` for the results")
	var method string
	f.addMethod(&method)
	f.addShared(console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return explain(cmd.Context(), console, f, *out, method) }
	return cmd
}

func explain(ctx context.Context, console *cli.Console, f *modelFlags, out, method string) error {
	if err := f.check(); err != nil {
		return err
	}
	answers, model, err := f.open(ctx, console, outputsIn(out, scoreout.Explained, false)...)
	if err != nil {
		return err
	}
	defer model.Close()
	if model.Rubric() != nil {
		if err := cli.PrepareOutputs(console, f.FlagSet, cli.InFolder("out", out, scoreout.Ideas.Name)...); err != nil {
			return err
		}
	}
	o := scorer.ExplainOptions{Method: scorer.Method(method), Faithfulness: true,
		Progress: func(done, total int) { console.Progress("explaining", done, total) }}
	explanations, err := model.Explain(ctx, answers, o)
	if err != nil {
		return err
	}
	summaries := scoreout.Summarise(answers, explanations)
	files := scoreout.ExplanationFiles(answers, explanations, o.Method, summaries)
	files[scoreout.ExplanationPage] = scorepage.Explanation{
		Kind: model.Kind(), Method: o.Method, Answers: answers, Explanations: explanations, Summaries: summaries}.Write
	predictions := make([]scorer.Prediction, len(explanations))
	for i, e := range explanations {
		predictions[i] = e.Prediction
	}
	if model.Rubric() != nil {
		files[scoreout.Ideas.Name] = scoreout.IdeaTable(answers, predictions)
	}
	if err := write(console, files, out); err != nil {
		return err
	}
	console.EndProgress()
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
	console.Info("Open %s.", filepath.Join(out, scoreout.ExplanationPage))
	return nil
}

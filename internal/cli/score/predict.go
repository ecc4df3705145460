package score

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

func predictCommand(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict --model FILE DATA...",
		Short: "score new answers",
		Long:  `Scores answers, as CSV. Where they have human scores, it also reports the agreement.`,
	}
	f := newModelFlags(cmd.Flags())
	out := f.String("out", "", "write the CSV to this `FILE`, not to stdout")
	metrics := f.String("metrics", "", "write the agreement with the human scores to this JSON `FILE`")
	f.addSubgroup()
	f.addShared(console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return predict(cmd.Context(), console, f, *out, *metrics) }
	return cmd
}

func predict(ctx context.Context, console *cli.Console, f *modelFlags, out, metrics string) error {
	if err := f.check(); err != nil {
		return err
	}
	answers, model, err := f.open(ctx, console, cli.Output{Flag: "out", Path: out, Kind: ours.Scores}, cli.Output{Flag: "metrics", Path: metrics, Kind: "metrics.json"})
	if err != nil {
		return err
	}
	defer model.Close()
	if metrics != "" && !slices.ContainsFunc(answers, func(a scorer.Answer) bool { return a.Score != nil || a.Ideas != nil }) {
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
	if metrics != "" {
		files[metrics] = scoreout.Metrics(items)
	}
	if out != "" {
		files[out] = write
	} else if err := write(console.Out); err != nil {
		return err
	}
	return files.Write("")
}

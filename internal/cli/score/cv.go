package score

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

func cvCommand(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cv DATA...",
		Short: "say how well a model agrees with the human scores",
		Long: `Cross-validates a model for each item, and reports its agreement with the human scores beside two
baselines. An interrupted run goes on from its last finished fold when it is started again.`,
	}
	f := newTrainFlags(cmd.Flags())
	out := f.String("out", "", "the `DIR` for the results (default cv- and the kind, such as cv-meaning)")
	var method string
	f.addSubgroup()
	f.addMethod(&method)
	f.addShared(console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return crossValidate(cmd.Context(), console, f, *out, method)
	}
	return cmd
}

func crossValidate(ctx context.Context, console *cli.Console, f *trainFlags, out, method string) error {
	if err := f.check(); err != nil {
		return err
	}
	f.options.Method = scorer.Method(method)
	folder := cmp.Or(out, "cv-"+string(f.options.Kind))
	if err := cli.PrepareOutputs(console, f.FlagSet, outputsIn(folder, scoreout.CrossValidated, f.Changed("rubric"))...); err != nil {
		return err
	}
	return f.train(ctx, console, filepath.Join(folder, scoreout.RunFile), filepath.Join(folder, "folds"),
		func(ctx context.Context, answers []scorer.Answer, o scorer.Options) error {
			run, err := scorer.CrossValidate(ctx, answers, o)
			if err != nil {
				return err
			}
			files := scoreout.RunFiles(run)
			if err := write(console, files, folder); err != nil {
				return err
			}
			console.EndProgress()
			var predictions []scorer.Prediction
			for _, item := range run.Items {
				for _, t := range item.Tested {
					predictions = append(predictions, t.Prediction)
				}
				fmt.Fprintf(console.Out, "%s\n%s\n", scoreout.Describe(item.Item), scoreout.AgreementText(o.Kind, item))
			}
			warnOfNotes(console, predictions)
			console.Info("Wrote %s in %s.", strings.Join(slices.Sorted(maps.Keys(files)), ", "), folder)
			return nil
		})
}

package score

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

func fitCommand(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit DATA...",
		Short: "train a model on all the answers",
		Long:  `Trains a model for each item on all its answers. For rnn and transformer, it first tunes the rate and the epochs over folds.`,
	}
	f := newTrainFlags(cmd.Flags())
	out := f.String("out", ours.Scorer, "the model `FILE` to write")
	f.addShared(console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return fit(cmd.Context(), console, f, *out) }
	return cmd
}

func fit(ctx context.Context, console *cli.Console, f *trainFlags, out string) error {
	if err := f.check(); err != nil {
		return err
	}
	if err := cli.PrepareOutputs(console, f.FlagSet, cli.Output{Flag: "out", Path: out, Kind: ours.Scorer}); err != nil {
		return err
	}
	return f.train(ctx, console, out, out+".folds", func(ctx context.Context, answers []scorer.Answer, o scorer.Options) error {
		model, err := scorer.Fit(ctx, answers, o)
		if err != nil {
			return err
		}
		defer model.Close()
		if err := model.Save(out); err != nil {
			return err
		}
		console.EndProgress()
		for _, item := range model.Items() {
			fmt.Fprintln(console.Out, scoreout.Describe(item))
		}
		console.Info("Wrote %s.", out)
		return nil
	})
}

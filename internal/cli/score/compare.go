package score

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/output/scorecompare"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/output/scorepage"
)

func compareCommand(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare RUN_A RUN_B",
		Short: "set two results of cv side by side",
		Long: `Takes two folders that score cv wrote for the same answers. Counts where each model is right, and
makes a page on which a sample of their saliency maps can be tagged.`,
	}
	flags := cmd.Flags()
	out := flags.String("out", "comparison", "the `DIR` for the results")
	tags := flags.String("tags", "", "tally this `FILE`: a tags.csv that was filled in, or downloaded from the page")
	sample := flags.Int("sample", 25, "show `N` answers of each outcome")
	seed := flags.Uint64("seed", 0, "the seed `N` of the sample")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return compare(console, flags, *out, *tags, *sample, *seed)
	}
	return cmd
}

func compare(console *cli.Console, flags *pflag.FlagSet, out, tags string, sample int, seed uint64) (err error) {
	if flags.NArg() != 2 {
		return cli.Usagef("name two folders that score cv wrote")
	}
	if sample < 1 {
		return cli.Usagef("--sample must be at least 1")
	}
	if err := cli.PrepareOutputs(console, flags, cli.InFolder("out", out, scorecompare.Page.Name, scorecompare.Outcomes.Name, scorecompare.Tallies.Name)...); err != nil {
		return err
	}
	var page scorepage.Comparison
	for side, folder := range flags.Args() {
		page.Names[side] = filepath.Base(folder)
		if page.Runs[side], err = scoreout.ReadRun(folder); err != nil {
			return err
		}
	}
	if page.Items, err = scorecompare.Compare(page.Runs[0], page.Runs[1], sample, seed, console.Warn); err != nil {
		return fmt.Errorf("%s and %s: %w", flags.Arg(0), flags.Arg(1), err)
	}
	outcomes := scorecompare.OutcomeRows(page.Items)
	files, text := scoreout.Files{scorecompare.Page.Name: page.Write, scorecompare.Outcomes.Name: scoreout.CSV(outcomes)}, scoreout.Columns(outcomes)
	if tags != "" {
		data, err := os.ReadFile(tags)
		if err == nil {
			err = scorecompare.ReadTags(page.Items, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", tags, err)
		}
		tallies := scorecompare.TallyRows(page.Items)
		files[scorecompare.Tallies.Name], text = scoreout.CSV(tallies), text+"\n"+scoreout.Columns(tallies)
	} else if _, err := os.Stat(filepath.Join(out, scorecompare.Tallies.Name)); err == nil {
		console.Warn(filepath.Join(out, scorecompare.Tallies.Name) + " is from an earlier comparison; give --tags to make it again")
	}
	sheet := filepath.Join(out, scorecompare.Tags.Name)
	if _, err := os.Stat(sheet); errors.Is(err, fs.ErrNotExist) {
		files[scorecompare.Tags.Name] = scoreout.CSV(scorecompare.TagRows(page.Items))
	} else if tags == "" {
		console.Info("%s may hold someone's tags, so it was left as it is. Tally it with --tags, or delete it for a blank one.", sheet)
	}
	if err := files.Write(out); err != nil {
		return err
	}
	fmt.Fprint(console.Out, text)
	console.Info("Open %s.", filepath.Join(out, scorecompare.Page.Name))
	return nil
}

package analyze

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/output"
)

// formats is the value of --export.
type formats []string

func (f *formats) String() string { return strings.Join(*f, ",") }

func (f *formats) Type() string {
	var keys []string
	for _, o := range output.List {
		if o.Analyze == output.OnExport {
			keys = append(keys, o.Key)
		}
	}
	return strings.Join(keys, "|")
}

func (f *formats) Set(value string) error {
	for format := range strings.SplitSeq(value, ",") {
		if choices := strings.Split(f.Type(), "|"); !slices.Contains(choices, format) {
			return fmt.Errorf("choose from %s", strings.Join(choices, ", "))
		}
		*f = append(*f, format)
	}
	return nil
}

func (c *command) addSkipFlags(flags *pflag.FlagSet) {
	c.skip = map[string]*bool{}
	for _, o := range output.List {
		if o.Analyze == output.UnlessNo {
			c.skip[o.Key] = flags.Bool("no-"+o.Key, false, "do not write "+o.Name)
		}
	}
}

func (c *command) outputs() []*output.Output {
	choice := output.Choice{Export: c.export, Plots: c.plots != "", By: c.by != nil, Like: c.like != ""}
	for key, skipped := range c.skip {
		if *skipped {
			choice.Skip = append(choice.Skip, key)
		}
	}
	return output.ForAnalyze(choice)
}

func (c *command) writes(o *output.Output) bool { return slices.Contains(c.outputs(), o) }

func (c *command) prepareOutputs(flags *pflag.FlagSet) error {
	switch {
	case c.preview, c.listNames, c.agreement && c.json && !flags.Changed("out"):
		return nil
	case c.agreement:
		return cli.PrepareOutputs(c.console, flags, cli.InFolder("out", c.out, output.Disagreements.Name)...)
	case c.embed != "":
		return cli.PrepareOutputs(c.console, flags, cli.Output{Flag: "embed", Path: c.embed, Kind: "vectors.npy"})
	}
	var names []string
	for _, o := range output.List {
		if c.writes(o) && o.Patterns == nil {
			names = append(names, o.Name)
		} else if c.writes(o) || c.anonymized && o.Analyze != output.Never { // Which will be replaced or deleted is not known yet.
			names = append(names, o.Existing(c.out)...)
		}
		for _, pattern := range o.Patterns { // A killed run's files are cleared from its folders even if this run writes none there.
			if folder := path.Dir(pattern); folder != "." {
				names = append(names, path.Join(folder, "any"))
			}
		}
	}
	return cli.PrepareOutputs(c.console, flags, cli.InFolder("out", c.out, names...)...)
}

// dealWithOlder deletes an earlier run's results under --anonymize, since they may hold real names. prepareOutputs has
// made sure that none is the user's own work.
func (c *command) dealWithOlder(folder *output.Folder) error {
	older := folder.Older()
	if !c.anonymized {
		if older != nil {
			c.console.Warn(fmt.Sprintf("%s still holds files of an earlier run (%d, such as %s); delete them before you share the folder", c.out, len(older), older[0]))
		}
		return nil
	}
	older = append(older, output.Disagreements.Existing(c.out)...)
	for _, name := range older {
		file := filepath.Join(c.out, filepath.FromSlash(name))
		if err := os.Remove(file); err != nil {
			return fmt.Errorf("a result of an earlier run may hold real names, and could not be deleted: %w", err)
		}
		if path.Dir(name) != "." {
			os.Remove(filepath.Dir(file)) // fails, rightly, on a folder that holds more
		}
	}
	if len(older) > 0 {
		c.console.Info("deleted the results of an earlier run from %s, since they may hold real names (%d, such as %s)", c.out, len(older), older[0])
	}
	return nil
}

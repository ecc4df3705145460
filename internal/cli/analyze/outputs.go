package analyze

import (
	"fmt"
	"path"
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
	case c.preview, c.agreement && c.json && !flags.Changed("out"):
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
		} else if c.writes(o) { // Which of a family will be replaced is not known yet.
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

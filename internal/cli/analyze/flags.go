package analyze

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/pipeline"
)

const introduction = `
analyze finds where students reason in transcripts, and who does.

Usage:
  analyze [--model model.mt] [--out DIR] DATA...   DATA are files or folders; with no model, the starter is used
  analyze --preview DATA...                        print the turns as they were read
  analyze --embed X.npy --encoder NAME DATA...     write a pretrained encoder's vector for each turn
  analyze --agreement A B [C...]                   compare coders' labels of the same rows
`

// command is one run's flags.
type command struct {
	console *cli.Console
	device  *cli.DeviceFlags
	input   *cli.InputFlags
	options pipeline.AnalyzeOptions

	export                      formats
	anonymized                  bool
	paths                       []string
	model, out, plots, embed    string
	embeddings, silence         string
	window, top                 int
	skip                        map[string]*bool // by an output's key
	json                        bool
	example, preview, agreement bool
	by                          []string
	labelsAreRandom, excel      bool
	flags                       *pflag.FlagSet
	outIsNamed                  bool
}

func parse(console *cli.Console, args []string) (*command, error) {
	c := &command{console: console}
	o := &c.options
	o.Warn, o.Progress = console.Warn, console.Progress
	flags := cli.NewFlags("analyze")
	flags.StringVarP(&c.model, "model", "m", "", "the model `FILE` from train (default the built-in starter)")
	flags.StringVarP(&c.out, "out", "o", "results", "the `DIR` for the results")
	flags.BoolVar(&c.example, "example", false, "analyze the built-in example (made up, model-written and model-labelled)")
	flags.IntVar(&c.window, "window", pipeline.DefaultWindow, "a moment is `N` turns long")
	flags.IntVar(&c.top, "top", pipeline.DefaultTop, "list `N` moments of each conversation")
	cli.Choice(flags, &o.Rank, "rank", "the signal to rank by; group is the published one (default evidence, if the model is not as published and has a classifier)",
		pipeline.RankEvidence, pipeline.RankGroup)
	flags.StringVar(&o.Code, "code", "", "rank by the probability of the code `NAME`, or DIMENSION/NAME")
	flags.BoolVar(&o.Causal, "causal", false, "judge each turn by the talk so far alone, as if live; teachers are then found by name only")
	flags.StringArrayVar(&c.by, "by", nil, "compare prevalence by the `ATTRIBUTE`, such as condition or week; may be repeated")
	flags.BoolVar(&c.labelsAreRandom, "labels-are-random", false, "the labelled turns are a random sample that the model did not train on, so prevalence gets intervals")
	flags.BoolVar(&c.excel, "excel", false, "start the CSV files with the mark that Excel needs to show accents")
	c.addSkipFlags(flags)
	cli.Choice(flags, &c.plots, "plots", "also draw each conversation's best moment", "svg", "png", "pdf")
	flags.Var(&c.export, "export", "also write excerpts for Word, a project for NVivo, MAXQDA and ATLAS.ti, or files for ELAN; repeatable")

	flags.BoolVar(&c.preview, "preview", false, "print the turns as they were read, as CSV")
	flags.StringVar(&c.embed, "embed", "", "write each turn's unit-length vector, before any reduction, to `FILE.npy`")
	flags.BoolVar(&c.agreement, "agreement", false, "compare coders: a file or folder for each, or one with a coder column")
	flags.BoolVar(&c.json, "json", false, "print --agreement as JSON")

	flags.StringVar(&o.Encoder, "encoder", "", "the `NAME|DIR` of the encoder for --embed, or of a copy of the model's own")
	flags.BoolVar(&o.NoCache, "no-cache", false, "keep no vectors on disk for later runs")
	flags.StringVar(&c.embeddings, "embeddings", "", "vectors made elsewhere, one for each data row, in `FILE.npy`")
	flags.StringVar(&c.silence, "silence", "", "the vector of silence, in `FILE.npy`; the model has it already, so it is only checked")
	cli.AddMemoryFlag(flags, &o.Memory)
	c.device = cli.AddDeviceFlags(flags)
	c.input = cli.AddInputFlags(flags)

	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return nil, err
	}
	c.flags, c.paths, c.outIsNamed = flags, flags.Args(), flags.Changed("out")
	if err := c.check(flags); err != nil {
		return nil, err
	}
	return c, c.prepareOutputs(flags)
}

func (c *command) check(flags *pflag.FlagSet) error {
	switch {
	case c.agreement && len(c.paths) == 0:
		return cli.Usagef(agreementTakes)
	case c.example && len(c.paths) > 0:
		return cli.Usagef("--example brings its own data; give it or DATA, not both")
	case !c.example && len(c.paths) == 0:
		return cli.Usagef("name the transcripts to analyze, or try --example")
	case c.window < 1 || c.top < 1:
		return cli.Usagef("--window and --top must be at least 1")
	}
	if err := cli.Needs(flags, [][2]string{{"silence", "embeddings"}, {"json", "agreement"}}); err != nil {
		return err
	}
	if err := c.input.CheckKeyOutside(c.out); err != nil {
		return err
	}
	return cli.Excludes(flags, map[string][]string{
		"preview":           {"embed", "agreement", "plots", "memory"},
		"embed":             {"agreement", "embeddings", "plots", "memory"},
		"by":                {"preview", "embed", "agreement"},
		"labels-are-random": {"preview", "embed", "agreement"},
		"excel":             {"preview", "embed", "agreement"},
		"export":            {"preview", "embed", "agreement"},
		"causal":            {"preview", "embed", "agreement"},
		"code":              {"rank", "preview", "embed", "agreement"},
		"agreement":         {"plots", "memory"},
		"example":           {"embeddings", "codebook", "anonymize", "speakers", "teacher", "roles", "metadata"},
	})
}

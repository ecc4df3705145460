// Package analyze is the analyze command.
package analyze

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Command declares analyze.
func Command(console *cli.Console) *cobra.Command {
	c := &command{console: console}
	cmd := &cobra.Command{
		Use:   "analyze DATA...",
		Short: "find where students reason in transcripts, and who does",
		Long: `Finds where students reason in transcripts, and who does. It prints the best moments, the metrics if there are
labels, and the prevalence, and writes tables and a report. DATA are files or folders, which are searched in name order.`,
		Example: "[--model model.mt] [--out DIR] DATA...\tanalyze transcripts\n" +
			"--preview DATA...\tprint the turns as they were read\n" +
			"--embed X.npy --encoder NAME DATA...\twrite a pretrained encoder's vector for each turn\n" +
			"--agreement A B [C...]\tcompare coders' labels of the same rows",
		RunE: func(cmd *cobra.Command, paths []string) error {
			c.paths, c.options.Memory = paths, c.memory.ForTurns()
			return c.memory.Keep(cmd.Context(), c.run)
		},
	}
	c.addFlags(cmd.Flags())
	return cmd
}

// command is one run's flags.
type command struct {
	console *cli.Console
	device  *cli.DeviceFlags
	input   *cli.InputFlags
	options pipeline.AnalyzeOptions

	export                      formats
	anonymized, listNames       bool
	paths                       []string
	model, out, plots, embed    string
	about, like                 string
	embeddings, silence         string
	window, top                 int
	skip                        map[string]*bool // by an output's key
	json                        bool
	example, preview, agreement bool
	by                          []string
	cluster                     string
	labelsAreRandom, excel      bool
	memory                      cli.Memory
	flags                       *pflag.FlagSet
}

func (c *command) addFlags(flags *pflag.FlagSet) {
	c.flags = flags
	o := &c.options
	o.Warn, o.Inform, o.Progress = c.console.WarnOf, c.console.Inform, c.console.Progress
	flags.StringVarP(&c.model, "model", "m", "", "the model: a `FILE` that train wrote, or the word starter, or reasons for one that finds the giving of reasons. (default the starter, which finds mechanistic reasoning by the Russ codebook and learned from made-up conversations; or a model made from the examples in --codebook, if it has any)")
	cli.AddAboutFlag(flags, &c.about)
	flags.StringVarP(&c.out, "out", "o", "results", "the `DIR` for the results")
	flags.BoolVar(&c.example, "example", false, "analyze the built-in example (made up, model-written and model-labelled)")
	flags.IntVar(&c.window, "window", pipeline.DefaultWindow, "the number `N` of turns in a moment, and in the windows of the metrics")
	flags.IntVar(&c.top, "top", pipeline.DefaultTop, "list the best `N` moments of each conversation")
	cli.Choice(flags, &o.Rank, "rank", "the signal that ranks the moments. evidence is the classifier's probability, and group is the group's state at the next turn, as published (default evidence, or group for a model that is as published or has no classifier)",
		pipeline.RankEvidence, pipeline.RankGroup)
	flags.StringVar(&o.Code, "code", "", "rank the moments by the probability of the code `NAME`, or DIMENSION/NAME if two share a name. The metrics still hold that signal to the labels of reasoning")
	flags.StringVar(&c.like, "like", "", "find the turns whose meaning is most like that of a `SENTENCE`. They are printed in place of the moments, and written to like.csv")
	flags.BoolVar(&o.Causal, "causal", false, "judge each turn by the talk so far alone, as if live; teachers are then found by name only")
	flags.StringArrayVar(&c.by, "by", nil, "compare prevalence between the values of the conversations' `ATTRIBUTE`, such as condition or week; may be repeated")
	flags.StringVar(&c.cluster, "cluster", "", "the `ATTRIBUTE` whose values are independent of each other, such as teacher, or the word conversation (default one named teacher, class, school, group or the like; else conversations that share students; else each conversation)")
	flags.BoolVar(&c.labelsAreRandom, "labels-are-random", false, "say that the labelled turns, or conversations, are a random sample that the model did not train on, so that they correct the prevalence and give it intervals")
	flags.BoolVar(&c.excel, "excel", false, "start the CSV files with a byte-order mark, without which Excel garbles accents")
	c.addSkipFlags(flags)
	cli.Choice(flags, &c.plots, "plots", "also draw the best moment of the corpus, and that of each conversation", "svg", "png", "pdf")
	flags.Var(&c.export, "export", "also write excerpts for Word (docx), a project for NVivo, MAXQDA and ATLAS.ti (qdpx), or files for ELAN (eaf); may be repeated")

	flags.BoolVar(&c.preview, "preview", false, "only print the turns as they were read, as CSV. It needs no model")
	flags.BoolVar(&c.listNames, "list-names", false, "only print, as CSV, each word that may identify someone, in context, and whether it would be replaced. Correct the list and give it to --names")
	flags.StringVar(&c.embed, "embed", "", "only write a pretrained encoder's unit-length vector for each turn, before any reduction, to `FILE.npy`")
	flags.BoolVar(&c.agreement, "agreement", false, "only compare coders' labels. DATA is a file or folder for each coder, or one with a coder column")
	flags.BoolVar(&c.json, "json", false, "print the agreement as JSON. disagreements.csv is then written only if --out is given")

	flags.StringVar(&o.Encoder, "encoder", "", "the `NAME|DIR` of the encoder for --embed or for a codebook's examples, or of a copy of the model's own. A model refuses any other, but builtin chooses a less accurate starter that needs no download")
	flags.BoolVar(&o.NoCache, "no-cache", false, "neither read nor write the vectors that are kept on disk for later runs")
	flags.StringVar(&c.embeddings, "embeddings", "", "vectors made elsewhere, in `FILE.npy`, with one for each data row. A model that was trained on such vectors needs them")
	flags.StringVar(&c.silence, "silence", "", "the vector of silence, in `FILE.npy`; the model has it already, so it is only checked")
	c.memory.AddFlag(flags)
	c.device = cli.AddDeviceFlags(flags)
	c.input = cli.AddInputFlags(flags)

	cli.Rule(flags, cli.Needs, map[string][]string{"silence": {"embeddings"}, "list-names": {"anonymize"}, "json": {"agreement"}})
	cli.Rule(flags, cli.Excludes, map[string][]string{
		"list-names":        {"preview", "embed", "agreement", "plots", "export"},
		"preview":           {"embed", "agreement", "plots", "memory"},
		"embed":             {"agreement", "embeddings", "plots", "memory"},
		"by":                {"preview", "embed", "agreement"},
		"cluster":           {"preview", "embed", "agreement"},
		"labels-are-random": {"preview", "embed", "agreement"},
		"excel":             {"preview", "embed", "agreement"},
		"export":            {"preview", "embed", "agreement"},
		"about":             {"preview", "embed", "agreement"},
		"like":              {"preview", "embed", "agreement", "embeddings"},
		"causal":            {"preview", "embed", "agreement"},
		"code":              {"rank", "preview", "embed", "agreement"},
		"agreement":         {"plots", "memory"},
		"example":           {"embeddings", "codebook", "anonymize", "speakers", "teacher", "roles", "metadata"},
	})
}

func (c *command) check() error {
	switch {
	case c.agreement && len(c.paths) == 0:
		return cli.Usagef(agreementTakes)
	case c.example && len(c.paths) > 0:
		return cli.Usagef("--example brings its own data; give it or DATA, not both")
	case !c.example && len(c.paths) == 0:
		return cli.Usagef("name the transcripts to analyze, or try --example")
	case c.flags.Changed("like") && strings.TrimSpace(c.like) == "":
		return cli.Usagef("--like needs a sentence")
	case c.window < 1 || c.top < 1:
		return cli.Usagef("--window and --top must be at least 1")
	}
	return cmp.Or(cli.CheckRules(c.flags), c.input.CheckKeyOutside(c.out))
}

func (c *command) run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	c.anonymized = c.input.Anonymizes()
	if err := c.prepareOutputs(c.flags); err != nil {
		return err
	}
	data, err := c.data()
	if err != nil {
		return err
	}
	var model chosen
	fromExamples := data.Read.Codebook != nil && pipeline.CanStartFromExamples(data.Read.Codebook)
	if c.model != "" || !c.preview && !c.listNames && !c.agreement && c.embed == "" && !fromExamples {
		if model, err = c.namedModel(); err != nil {
			return err
		}
		if data.Read.KeepRows && !model.KeepRows() {
			return fmt.Errorf("this model was trained on merged rows, and reads them so; leave out --keep-rows, or train with it")
		}
		data.Read.Codebook, data.Read.KeepRows = cmp.Or(data.Read.Codebook, model.Codebook()), model.KeepRows()
	}
	data.Read.Codebook = cmp.Or(data.Read.Codebook, transcript.Russ())
	studies := [][]string{data.Paths}
	if c.agreement { // whose paths are read one by one
		studies = slices.Collect(slices.Chunk(data.Paths, 1))
	}
	if data.Read, err = c.input.FindNames(ctx, c.console, data.Read, studies...); err != nil {
		return err
	}
	switch {
	case c.listNames:
		return people.WriteCandidates(c.console.Out, data.Read.Names.Candidates)
	case c.preview:
		return c.printPreview(ctx, data)
	case c.agreement:
		return c.printAgreement(ctx, data)
	case c.embed != "":
		return c.writeVectors(ctx, data, model.Model)
	}
	return c.analyze(ctx, data, model)
}

func (c *command) data() (pipeline.Data, error) {
	read, err := c.input.Options()
	if err != nil {
		return pipeline.Data{}, err
	}
	if c.example {
		data, err := pipeline.Example()
		data.Phenomenon = c.about
		return data, err
	}
	read.Warn, read.Inform = c.console.WarnOf, c.console.Inform
	return pipeline.Data{Paths: c.paths, Read: read, Embeddings: c.embeddings, Silence: c.silence, Phenomenon: c.about}, nil
}

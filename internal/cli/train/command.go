// Package train is the train command.
package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Command declares train.
func Command(console *cli.Console) *cobra.Command {
	c := &command{console: console, options: pipeline.DefaultTrainOptions()}
	cmd := &cobra.Command{
		Use:   "train DATA...",
		Short: "learn a model from transcripts in which some turns are labelled",
		Long: `Learns where students reason from transcripts. Some students' turns need labels, with reasoning and without, and
the rest count as context. A codebook with examples can do without labels. DATA are files or folders, which are searched in name order.`,
		Example: "DATA... [--out model.mt]\ttrain a model\n" +
			"--example\ttry it on built-in, made-up conversations\n" +
			"--test DATA2 DATA...\talso measure the model on other conversations\n" +
			"--list-backends\tsay what can run here",
		RunE: func(cmd *cobra.Command, paths []string) error {
			c.paths = paths
			return c.start(cmd.Context(), cmd.Flags())
		},
	}
	c.addFlags(cmd.Flags())
	return cmd
}

// command is one run's flags.
type command struct {
	memory  cli.Memory
	console *cli.Console
	device  *cli.DeviceFlags
	input   *cli.InputFlags
	options pipeline.TrainOptions
	rank    int

	about                               string
	paths, testPaths                    []string
	embeddings, silence, testEmbeddings string
	out, results, installBackend        string
	folds                               int
	example, json, ablations            bool
	listBackends, compare               bool
}

func (c *command) addFlags(flags *pflag.FlagSet) {
	o := &c.options
	o.Warn, o.Inform, o.Progress = c.console.WarnOf, c.console.Inform, c.console.Progress
	flags.StringVarP(&c.out, "out", "o", "model.mt", "the model `FILE` to write")
	flags.BoolVar(&c.example, "example", false, "train on the built-in example (made up, model-written and model-labelled), and show its moments")
	cli.AddAboutFlag(flags, &c.about)
	flags.BoolVar(&c.json, "json", false, "print the run's figures as one JSON object: the backend, the counts, the ELBO of each round, the seconds of each step, and the results of --test or --folds")

	flags.StringVar(&o.Encoder, "encoder", o.Encoder, "the `NAME|DIR` of what turns text into vectors: a name on huggingface.co, a folder, or builtin, which needs no download and is the default of --example")
	flags.BoolVar(&o.FineTune, "fine-tune", false, "also train the encoder on your labels. It is the most accurate with thousands of them, and is slow without a GPU")
	flags.IntVar(&o.FineTuneEpochs, "fine-tune-epochs", 0, "fine-tune for `N` passes over the labels (default 2, and up to 8 if they are few)")
	flags.IntVar(&o.Dimensions, "dimensions", 0, "reduce the encoder's vectors to `N` numbers (default 128)")
	flags.BoolVar(&o.NoCache, "no-cache", false, "neither read nor write the vectors that are kept on disk for later runs")
	flags.StringVar(&c.embeddings, "embeddings", "", "use vectors made elsewhere in place of an encoder. `FILE.npy` has a float32 or float64 row for each data row, with the files in name order")
	flags.StringVar(&c.silence, "silence", "", "the vector of silence, in `FILE.npy`, which matters only under --keep-rows (default zeros)")

	cli.Choice(flags, &o.Feedback, "feedback", "what steers the states: a classifier, the labels themselves, or nothing. human needs a label on every turn, in analyze too",
		slices.DeleteFunc(pipeline.Feedbacks(), func(kind string) bool { return kind == pipeline.FeedbackGiven })...) // which only a program can give
	flags.BoolVar(&o.Published, "published", false, "use the method as published: the network alone, hard feedback, no roles, and ranking by the group's state. It is the default of --ablations, and --feedback human and none are always so")
	flags.Float64Var(&o.FeedbackStrength, "feedback-strength", 0, "weigh each turn's evidence `X` times in the states (default 1)")
	flags.Float64Var(&o.Stickiness, "stickiness", 0, fmt.Sprintf("weigh the prior that episodes last `X` times as much as the data (default %v)", engine.DefaultStickiness))
	flags.BoolVar(&o.NoSystem, "no-system", false, "leave out the group's state, so that each member is modelled alone")
	cli.Choice(flags, &o.Init, "init", "start fitting from the labels (informed) or from clusters of the vectors (kmeans)", pipeline.InitInformed, pipeline.InitKMeans)
	flags.IntVar(&o.Rounds, "rounds", o.Rounds, "fit for `N` rounds after round 0")
	cli.Choice(flags, &o.Keep, "keep", "which round's parameters a published model keeps: those whose states best match the labels, or the last. The default model always keeps its last", pipeline.KeepBest, pipeline.KeepLast)
	cli.Choice(flags, &o.ClassifierRecipe, "classifier-recipe", "how the classifier's network is trained: by mechtrace's recipe, or by the published one", classifier.Balanced, classifier.Published)
	flags.Float64Var(&o.ClassifierShare, "classifier-share", o.ClassifierShare, "the `SHARE`, up to 1, of the labelled conversations that the classifier's network trains on")
	flags.Uint64Var(&o.Seed, "seed", 0, "the number `N` that seeds all randomness")

	flags.StringArrayVar(&c.testPaths, "test", nil, "also measure the model on the labelled transcripts in `DATA`, which it does not train on; may be repeated")
	flags.StringVar(&c.testEmbeddings, "test-embeddings", "", "the vectors of --test, in `FILE.npy`")
	flags.IntVar(&c.folds, "folds", 0, "cross-validate in `N` folds of whole conversations, and then train on everything")
	flags.Lookup("folds").DefValue = ""
	flags.BoolVar(&c.ablations, "ablations", false, "train the published study's variants, measure each on --test, and write no model")
	flags.StringVar(&c.results, "results", "", "the `DIR` for the files of --test, --folds and --ablations (default evaluation, beside the model)")

	c.memory.AddFlag(flags)
	flags.StringVar(&o.Checkpoint, "checkpoint", "", "save each finished step in `DIR`, so that the same command goes on from there after an interruption. It holds vectors and labels, but no text")
	c.device = cli.AddDeviceFlags(flags)
	flags.BoolVar(&c.listBackends, "list-backends", false, "only say which backends work here, and why the rest do not")
	cli.Choice(flags, &c.installBackend, "install-backend", "only download the plugin that a backend needs", device.XLA, device.CUDA)
	flags.BoolVar(&c.compare, "compare-backends", false, "fit on every backend that works, write no model, and fail if they disagree")
	c.input = cli.AddInputFlags(flags)

	cli.Rule(flags, cli.Needs, map[string][]string{"ablations": {"test"}, "test-embeddings": {"test"}, "silence": {"embeddings"}, "fine-tune-epochs": {"fine-tune"}})
	cli.Rule(flags, cli.Excludes, map[string][]string{
		"example":          {"embeddings", "codebook", "anonymize", "speakers", "teacher", "roles", "metadata", "about"},
		"embeddings":       {"encoder", "encoder-precision"},
		"fine-tune":        {"embeddings", "ablations", "compare-backends"},
		"folds":            {"test", "checkpoint", "memory"},
		"ablations":        {"checkpoint", "memory", "feedback", "no-system", "init", "about"},
		"compare-backends": {"test", "folds", "checkpoint", "encoder-precision"},
	})
}

func (c *command) start(ctx context.Context, flags *pflag.FlagSet) error {
	o := &c.options
	if c.example && !flags.Changed("encoder") && !o.FineTune {
		o.Encoder = encoder.Builtin
	}
	if c.ablations && !flags.Changed("published") && !o.FineTune {
		o.Published = true
	}
	if err := c.check(flags); err != nil {
		return err
	}
	switch {
	case c.listBackends:
		return listBackends(c.console, c.device.Options)
	case c.installBackend != "":
		return installBackend(ctx, c.console, c.installBackend)
	}
	if err := c.prepareOutputs(flags); err != nil {
		return err
	}
	job, err := cluster.Join()
	if err != nil {
		return err
	}
	if job.Size() > 1 {
		return c.runAsRank(ctx, job)
	}
	defer job.Leave()
	return c.run(ctx)
}

func (c *command) check(flags *pflag.FlagSet) error {
	if err := c.options.Validate(); err != nil {
		return cli.Usagef("%v", err)
	}
	switch alone := c.listBackends || c.installBackend != ""; {
	case alone && (len(c.paths) > 0 || c.example):
		return cli.Usagef("--list-backends and --install-backend train nothing; run them without data")
	case alone:
		return nil
	case c.example && len(c.paths) > 0:
		return cli.Usagef("--example brings its own data; give it or DATA, not both")
	case !c.example && len(c.paths) == 0:
		return cli.Usagef("name the transcripts to train on, or try --example")
	case flags.Changed("folds") && c.folds < 2:
		return cli.Usagef("--folds needs at least 2")
	case c.embeddings != "" && len(c.testPaths) > 0 && c.testEmbeddings == "":
		return cli.Usagef("with --embeddings, --test needs --test-embeddings")
	}
	if c.options.Feedback != pipeline.FeedbackClassifier && (flags.Changed("classifier-recipe") || flags.Changed("classifier-share")) {
		c.console.Warn("--feedback " + c.options.Feedback + " trains no classifier, so the --classifier flags do nothing")
	}
	if o := c.options; flags.Changed("keep") && o.Keep == pipeline.KeepBest && o.Feedback == pipeline.FeedbackClassifier && !o.Published && o.Init == pipeline.InitInformed {
		c.console.Warn("the default model improves with every round and keeps its last, so --keep does nothing")
	}
	if c.results != "" && len(c.testPaths) == 0 && c.folds == 0 {
		return cli.Usagef("--results needs --test or --folds")
	}
	return cmp.Or(cli.CheckRules(flags), c.input.CheckKeyOutside(c.out, c.resultPath("")))
}

// data returns what to train on, and what to test on, if anything.
func (c *command) data(ctx context.Context) (data pipeline.Data, test *pipeline.Data, err error) {
	read, err := c.input.Options()
	if err == nil && read.Anonymize {
		read.Codebook = cmp.Or(read.Codebook, transcript.Russ())
		read, err = c.input.FindNames(ctx, c.console, read, slices.DeleteFunc([][]string{c.paths, c.testPaths}, func(paths []string) bool { return len(paths) == 0 })...)
	}
	if err != nil {
		return data, nil, err
	}
	data = pipeline.Data{Paths: c.paths, Read: read, Embeddings: c.embeddings, Silence: c.silence, Phenomenon: c.about}
	data.Read.Inform = c.console.Inform
	if len(c.testPaths) > 0 {
		test = &pipeline.Data{Paths: c.testPaths, Read: read, Embeddings: c.testEmbeddings, Silence: c.silence, Phenomenon: c.about}
	}
	if c.example {
		data, err = pipeline.Example()
		data.Read.KeepRows = read.KeepRows
	}
	return data, test, err
}

package train

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/pipeline"
)

const introduction = `
train learns where students reason from transcripts in which some turns are labelled.

Usage:
  train [flags] DATA... [--out model.mt]   DATA are files or folders
  train --example                          try it on built-in, made-up conversations
  train --test DATA2 DATA...               also measure the model on other conversations
  train --list-backends                    say what can run here
`

// command is one run's flags.
type command struct {
	console *cli.Console
	device  *cli.DeviceFlags
	input   *cli.InputFlags
	options pipeline.TrainOptions
	rank    int

	paths, testPaths                    []string
	embeddings, silence, testEmbeddings string
	out, results, installBackend        string
	folds                               int
	example, json, ablations            bool
	listBackends, compare               bool
}

func parse(console *cli.Console, args []string) (*command, error) {
	c := &command{console: console, options: pipeline.DefaultTrainOptions()}
	o := &c.options
	o.Warn, o.Inform, o.Progress = console.Warn, console.Inform, console.Progress
	flags := cli.NewFlags("train")
	flags.StringVarP(&c.out, "out", "o", "model.mt", "the model `FILE` to write")
	flags.BoolVar(&c.example, "example", false, "train on the built-in example (made up, model-written and model-labelled), and show its moments")
	flags.BoolVar(&c.json, "json", false, "print the run's figures as one JSON object")

	flags.StringVar(&o.Encoder, "encoder", o.Encoder, "the `NAME|DIR` of what embeds the text; builtin needs no download, and is --example's default")
	flags.BoolVar(&o.FineTune, "fine-tune", false, "also train the encoder on your labels: the most accurate with thousands of them, and slow without a GPU")
	flags.IntVar(&o.FineTuneEpochs, "fine-tune-epochs", 0, "fine-tune for `N` passes over the labels (default 2, and up to 8 if they are few)")
	flags.IntVar(&o.Dimensions, "dimensions", 0, "reduce the encoder's vectors to `N` numbers (default 128)")
	flags.BoolVar(&o.NoCache, "no-cache", false, "keep no vectors on disk for later runs")
	flags.StringVar(&c.embeddings, "embeddings", "", "vectors made elsewhere, one for each data row, in `FILE.npy`")
	flags.StringVar(&c.silence, "silence", "", "the vector of silence for --embeddings, in `FILE.npy` (default zeros)")

	cli.Choice(flags, &o.Feedback, "feedback", "what steers the states", pipeline.FeedbackClassifier, pipeline.FeedbackHuman, pipeline.FeedbackNone)
	flags.BoolVar(&o.Published, "published", false, "the method as published, without mechtrace's additions; the default of --ablations")
	flags.Float64Var(&o.FeedbackStrength, "feedback-strength", 0, "weigh each turn's evidence `X` times in the states (default 1)")
	flags.Float64Var(&o.Stickiness, "stickiness", 0, fmt.Sprintf("weigh the prior that episodes last `X` times as much as the data (default %v)", engine.DefaultStickiness))
	flags.BoolVar(&o.NoSystem, "no-system", false, "leave out the group's state")
	cli.Choice(flags, &o.Init, "init", "start from the labels or from clusters", pipeline.InitInformed, pipeline.InitKMeans)
	flags.IntVar(&o.Rounds, "rounds", o.Rounds, "fit for `N` rounds after round 0")
	cli.Choice(flags, &o.Keep, "keep", "which round's parameters to keep; the default model always keeps its last", pipeline.KeepBest, pipeline.KeepLast)
	cli.Choice(flags, &o.ClassifierRecipe, "classifier-recipe", "how the classifier's network is trained", classifier.Balanced, classifier.Published)
	flags.Float64Var(&o.ClassifierShare, "classifier-share", o.ClassifierShare, "the `SHARE` of the labelled conversations that the network trains on")
	flags.Uint64Var(&o.Seed, "seed", 0, "the `N` that seeds all randomness")

	flags.StringArrayVar(&c.testPaths, "test", nil, "measure the model on the labelled `DATA`; may be repeated")
	flags.StringVar(&c.testEmbeddings, "test-embeddings", "", "the vectors of --test, in `FILE.npy`")
	flags.IntVar(&c.folds, "folds", 0, "also cross-validate, in `N` folds of whole conversations")
	flags.BoolVar(&c.ablations, "ablations", false, "run the published study on --test, and write no model")
	flags.StringVar(&c.results, "results", "", "the `DIR` for the files of --test, --folds and --ablations (default evaluation, beside the model)")

	cli.AddMemoryFlag(flags, &o.Memory)
	flags.StringVar(&o.Checkpoint, "checkpoint", "", "save each finished step in `DIR`; the same command goes on from there")
	c.device = cli.AddDeviceFlags(flags)
	flags.BoolVar(&c.listBackends, "list-backends", false, "say which backends work here, and why the rest do not")
	cli.Choice(flags, &c.installBackend, "install-backend", "download a backend's plugin", device.XLA, device.CUDA)
	flags.BoolVar(&c.compare, "compare-backends", false, "fit on every backend that works, and fail if they disagree")
	c.input = cli.AddInputFlags(flags)

	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return nil, err
	}
	c.paths = flags.Args()
	if c.example && !flags.Changed("encoder") && !o.FineTune {
		o.Encoder = encoder.Builtin
	}
	if c.ablations && !flags.Changed("published") && !o.FineTune {
		o.Published = true
	}
	if err := c.check(flags); err != nil {
		return nil, err
	}
	return c, c.prepareOutputs(flags)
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
	if err := cli.Needs(flags, [][2]string{{"ablations", "test"}, {"test-embeddings", "test"}, {"silence", "embeddings"}, {"fine-tune-epochs", "fine-tune"}}); err != nil {
		return err
	}
	if err := c.input.CheckKeyOutside(c.out, c.resultPath("")); err != nil {
		return err
	}
	return cli.Excludes(flags, map[string][]string{
		"example":          {"embeddings", "codebook", "anonymize", "speakers", "teacher", "roles", "metadata"},
		"embeddings":       {"encoder", "encoder-precision"},
		"fine-tune":        {"embeddings", "ablations", "compare-backends"},
		"folds":            {"test", "checkpoint", "memory"},
		"ablations":        {"checkpoint", "memory", "feedback", "no-system", "init"},
		"compare-backends": {"test", "folds", "checkpoint", "encoder-precision"},
	})
}

// data returns what to train on, and what to test on, if anything.
func (c *command) data() (data pipeline.Data, test *pipeline.Data, err error) {
	read, err := c.input.Options()
	if err != nil {
		return data, nil, err
	}
	data = pipeline.Data{Paths: c.paths, Read: read, Embeddings: c.embeddings, Silence: c.silence}
	data.Read.Inform = c.console.Inform
	if len(c.testPaths) > 0 {
		test = &pipeline.Data{Paths: c.testPaths, Read: read, Embeddings: c.testEmbeddings, Silence: c.silence}
	}
	if c.example {
		data, err = pipeline.Example()
		data.Read.KeepRows = read.KeepRows
	}
	return data, test, err
}

package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

// trainFlags are the flags that cv and fit share.
type trainFlags struct {
	*dataFlags
	options      scorer.Options
	kind, scale  string
	estimateOnly bool
}

func newTrainFlags(name string) *trainFlags {
	f := &trainFlags{dataFlags: newDataFlags(name), kind: string(scorer.RNN)}
	s := &f.options.Settings
	cli.Choice(f.FlagSet, &f.kind, "kind", "the kind of model", string(scorer.RNN), string(scorer.Transformer))
	f.StringVar(&s.Vectors, "vectors", "", "rnn: GloVe, as a text or zip `FILE` or stanfordnlp/glove (default: random vectors)")
	f.IntVar(&s.Units, "units", 0, "rnn: the GRU's size `N` (default 250)")
	f.StringVar(&s.Encoder, "encoder", "", "transformer: a BERT's `NAME` on huggingface.co, or its folder (default "+scorer.DefaultEncoder+")")
	f.IntVar(&s.Folds, "folds", 10, "split the answers into `N` folds")
	f.StringVar(&f.read.GroupColumn, "group", "", "keep answers with the same value of this `COLUMN`, such as student, in one fold")
	f.BoolVar(&s.GroupIdentical, "group-identical", false, "keep answers with the same words in one fold")
	f.IntVar(&s.Epochs, "epochs", 0, "tune over at most `N` epochs (default 50 for rnn, 20 for transformer)")
	f.Float64SliceVar(&s.Rates, "rate", nil, "the learning `RATES` to tune over (default 0.001 for rnn; 2e-5,3e-5,5e-5 for transformer)")
	f.Lookup("rate").DefValue = ""
	f.IntVar(&s.BatchSize, "batch-size", 0, "`N` answers a step (default 32 for rnn, 16 for transformer)")
	f.BoolVar(&s.NoTuning, "no-tuning", false, "skip tuning: train for exactly --epochs at one rate")
	f.Uint64Var(&s.Seed, "seed", 0, "the seed `N` of the folds and of training")
	f.StringVar(&f.scale, "range", "", "the rubric's scores, as `MIN:MAX` (default: each item's lowest and highest)")
	f.Float64Var(&s.Scale.Step, "step", 1, "the `SIZE` of a step between scores, such as 0.5 for half marks")
	f.BoolVar(&f.estimateOnly, "estimate", false, "only say how long the run would take")
	return f
}

func (f *trainFlags) parse(console *cli.Console, introduction string, args []string) error {
	if err := f.dataFlags.parse(console, introduction, args); err != nil {
		return err
	}
	s := &f.options.Settings
	s.Kind = scorer.Kind(f.kind)
	for _, name := range []string{"units", "folds", "epochs", "batch-size", "step"} {
		if f.Changed(name) && f.Lookup(name).Value.String() == "0" { // the library would read it as "the default"
			return cli.Usagef("--%s must be above 0", name)
		}
	}
	if f.scale != "" {
		low, high, _ := strings.Cut(f.scale, ":")
		var lowErr, highErr error
		s.Scale.Min, lowErr = strconv.ParseFloat(low, 64)
		s.Scale.Max, highErr = strconv.ParseFloat(high, 64)
		if lowErr != nil || highErr != nil || s.Scale.Min == s.Scale.Max {
			return cli.Usagef("--range takes the lowest and the highest score, such as 1:5")
		}
	}
	if err := s.Validate(); err != nil {
		return cli.Usagef("%v", err)
	}
	return nil
}

// train reads the answers and calls work, which is to write the file result.
// Finished folds are kept in the folder checkpoint until it has.
func (f *trainFlags) train(ctx context.Context, console *cli.Console, result, checkpoint string,
	work func(context.Context, []scorer.Answer, scorer.Options) error) error {
	answers, d, err := f.load(console)
	if err != nil {
		return err
	}
	if err := atomicfile.CheckWritable(result); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	estimated := errors.New("estimated")
	o := f.options
	o.Device, o.Checkpoint, o.Warn, o.Progress = d, checkpoint, console.Warn, console.Progress
	o.Estimate = func(duration time.Duration) {
		message := fmt.Sprintf("Training should take up to about %s on %s.", scoreout.Roughly(duration), d.Name())
		if f.estimateOnly {
			fmt.Fprintln(console.Out, message)
			stop(estimated)
			return
		}
		console.Info("%s", message)
		if duration > time.Hour {
			console.Info("For less, use a GPU, a smaller --encoder, fewer --folds or --epochs, one --rate, or --no-tuning.")
		}
	}
	var folds []string
	o.Kept = func(path string) { folds = append(folds, path) }
	err = work(ctx, answers, o)
	switch {
	case err == nil:
		removeFolds(checkpoint, folds)
	case context.Cause(ctx) == estimated:
		return nil
	case ctx.Err() != nil && len(folds) > 0:
		return cli.Stopped{Advice: "run the same command again to go on from the last finished fold"}
	}
	return err
}

// removeFolds keeps the folder if another run's folds are in it. A failure loses nothing.
func removeFolds(folder string, folds []string) {
	for _, path := range folds {
		os.Remove(path)
	}
	if len(folds) > 0 {
		os.Remove(folder)
	}
}

func crossValidate(ctx context.Context, console *cli.Console, args []string) error {
	f := newTrainFlags("cv")
	out := f.String("out", "", "the `DIR` for the results (default cv-rnn or cv-transformer)")
	var method string
	f.addSubgroup()
	f.addMethod(&method)
	if err := f.parse(console, `Usage: score cv [flags] DATA...

Cross-validates a model for each item, and reports its agreement with the human scores beside two
baselines. An interrupted run goes on from its last finished fold when it is started again.`, args); err != nil {
		return err
	}
	f.options.Method = scorer.Method(method)
	folder := cmp.Or(*out, "cv-"+f.kind)
	if err := cli.PrepareOutputs(console, f.FlagSet, cli.InFolder("out", folder, "predictions.csv", "metrics.json", scoreout.RunFile)...); err != nil {
		return err
	}
	return f.train(ctx, console, filepath.Join(folder, scoreout.RunFile), filepath.Join(folder, "folds"),
		func(ctx context.Context, answers []scorer.Answer, o scorer.Options) error {
			run, err := scorer.CrossValidate(ctx, answers, o)
			if err != nil {
				return err
			}
			if err := scoreout.RunFiles(run).Write(folder); err != nil {
				return err
			}
			console.EndProgress()
			for _, item := range run.Items {
				fmt.Fprintf(console.Out, "%s\n%s\n", scoreout.Describe(item.Item), scoreout.AgreementText(o.Kind, item))
			}
			console.Info("Wrote predictions.csv, metrics.json and %s in %s.", scoreout.RunFile, folder)
			return nil
		})
}

func fit(ctx context.Context, console *cli.Console, args []string) error {
	f := newTrainFlags("fit")
	out := f.String("out", "scorer.mt", "the model's `FILE`")
	if err := f.parse(console, `Usage: score fit [flags] DATA...

Tunes the rate and the epochs over folds, then trains a model for each item on all its scored answers.`, args); err != nil {
		return err
	}
	if err := cli.PrepareOutputs(console, f.FlagSet, cli.Output{Flag: "out", Path: *out, Kind: ours.Scorer}); err != nil {
		return err
	}
	return f.train(ctx, console, *out, *out+".folds", func(ctx context.Context, answers []scorer.Answer, o scorer.Options) error {
		model, err := scorer.Fit(ctx, answers, o)
		if err != nil {
			return err
		}
		defer model.Close()
		if err := model.Save(*out); err != nil {
			return err
		}
		console.EndProgress()
		for _, item := range model.Items() {
			fmt.Fprintln(console.Out, scoreout.Describe(item))
		}
		console.Info("Wrote %s.", *out)
		return nil
	})
}

package score

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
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

func newTrainFlags(flags *pflag.FlagSet) *trainFlags {
	f := &trainFlags{dataFlags: &dataFlags{FlagSet: flags}}
	s := &f.options.Settings
	cli.Choice(f.FlagSet, &f.kind, "kind", "the kind of model: a regression on meaning, wording and length (meaning), a GRU over word vectors (rnn), or a fine-tuned BERT (transformer). "+
		"The default is meaning, or rnn if a flag of the networks is given", string(scorer.Meaning), string(scorer.RNN), string(scorer.Transformer))
	f.StringVar(&s.Vectors, "vectors", "", "for rnn, the GloVe vectors to start from: a text or zip `FILE`, or stanfordnlp/glove to download them (default random vectors)")
	f.IntVar(&s.Units, "units", 0, "for rnn, the size `N` of the GRU (default 250)")
	f.StringVar(&s.Encoder, "encoder", "", "a model's `NAME` on huggingface.co, or its folder. For meaning, a sentence encoder, or builtin for wording alone (default "+encoder.Default+", or a multilingual one if the answers are not in English); for transformer, a BERT (default "+scorer.DefaultEncoder+")")
	f.IntVar(&s.Folds, "folds", 10, "split the answers into `N` folds, each with a like mix of scores")
	f.StringVar(&f.read.GroupColumn, "group", "", "keep answers with the same value of this `COLUMN`, such as student, in one fold")
	f.Bool("group-identical", true, "copies and near copies of an answer always stay in one fold")
	f.IntVar(&s.Epochs, "epochs", 0, "tune over at most `N` epochs (default 50 for rnn, 20 for transformer)")
	f.Float64SliceVar(&s.Rates, "rate", nil, "the learning `RATES` to tune over (default 0.001 for rnn; 2e-5,3e-5,5e-5 for transformer)")
	f.Lookup("rate").DefValue = ""
	f.IntVar(&s.BatchSize, "batch-size", 0, "train on `N` answers at each step (default 32 for rnn, 16 for transformer)")
	f.BoolVar(&s.NoTuning, "no-tuning", false, "skip tuning, and train for exactly --epochs at one --rate")
	f.Uint64Var(&s.Seed, "seed", 0, "the seed `N` of the folds and of training")
	f.StringVar(&f.scale, "range", "", "the rubric's scores, as `MIN:MAX` (default each item's lowest and highest)")
	f.Float64Var(&s.Scale.Step, "step", 1, "the `SIZE` of a step between scores, such as 0.5 for half marks")
	f.BoolVar(&f.estimateOnly, "estimate", false, "only say how long the run would take")
	return f
}

func (f *trainFlags) check() error {
	if err := f.dataFlags.check(); err != nil {
		return err
	}
	s := &f.options.Settings
	if s.Kind = scorer.Kind(f.kind); s.Kind == "" && f.Changed("method") && !f.Changed("rubric") && !f.Changed("encoder") {
		s.Kind = scorer.RNN
	}
	s.Kind = s.ChosenKind()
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
	return f.checkPrecision(s.Kind)
}

// train reads the answers and calls work, which is to write the file result.
// Finished folds are kept in the folder checkpoint until it has.
func (f *trainFlags) train(ctx context.Context, console *cli.Console, result, checkpoint string,
	work func(context.Context, []scorer.Answer, scorer.Options) error) error {
	rubric, err := f.readRubric()
	if err != nil {
		return err
	}
	f.read.Rubric, f.options.Rubric = rubric, rubric
	answers, err := scorer.ReadFiles(f.Args(), f.read)
	if err != nil {
		return err
	}
	d, err := f.device.Open(console)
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
	o.Device, o.Checkpoint, o.Warn, o.Progress = d, checkpoint, console.WarnOf, console.Progress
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

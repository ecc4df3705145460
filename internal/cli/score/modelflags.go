package score

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/scorer"
)

// modelFlags are the flags that predict and explain share.
type modelFlags struct {
	*dataFlags
	model, encoder string
}

func newModelFlags(flags *pflag.FlagSet) *modelFlags {
	f := &modelFlags{dataFlags: &dataFlags{FlagSet: flags}}
	f.StringVar(&f.model, "model", "scorer.mt", "the model `FILE` that score fit wrote. With --rubric and no such file, the answers get a first guess from the rubric alone")
	f.StringVar(&f.encoder, "encoder", "", "the `NAME` or folder of the model's encoder, if it has moved, or of the encoder for a first guess")
	return f
}

// open checks the outputs, and loads the answers and the model.
func (f *modelFlags) open(ctx context.Context, console *cli.Console, outputs ...cli.Output) ([]scorer.Answer, *scorer.Model, error) {
	err := cli.PrepareOutputs(console, f.FlagSet, outputs...)
	for _, output := range outputs {
		if err == nil && output.Path != "" {
			err = atomicfile.CheckWritable(output.Path)
		}
	}
	if err == nil {
		f.read.Rubric, err = f.readRubric()
	}
	if err != nil {
		return nil, nil, err
	}
	d, err := f.device.Open(console)
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(f.model); f.read.Rubric != nil && !f.Changed("model") && errors.Is(err, fs.ErrNotExist) {
		return f.guess(ctx, console, d)
	}
	model, err := scorer.Load(f.model, d)
	if err != nil {
		return nil, nil, err
	}
	if err := f.checkAgainst(model); err != nil {
		return nil, nil, err
	}
	model.ReportTo(console.WarnOf, console.Progress)
	if f.read.Rubric = model.Rubric(); f.encoder != "" {
		model.FindEncoder(f.encoder)
	}
	answers, err := scorer.ReadFiles(f.Args(), f.read)
	return answers, model, err
}

func (f *modelFlags) checkAgainst(model *scorer.Model) error {
	if f.encoder != "" && model.Kind() != scorer.Meaning {
		return fmt.Errorf("%s is of the kind %s, which holds all that it needs; leave out --encoder", f.model, model.Kind())
	}
	for _, item := range model.Items() {
		given := f.read.Rubric.Of(item.Name)
		unlearned := slices.ContainsFunc(given, func(idea scorer.Idea) bool {
			return !slices.ContainsFunc(item.Ideas, func(own scorer.ItemIdea) bool { return own.Name == idea.Name && own.Description == idea.Description })
		})
		if f.read.Rubric != nil && (unlearned || len(given) != len(item.Ideas) || model.Rubric() == nil) {
			return fmt.Errorf("%s did not learn the ideas of %s; train it with `mechtrace score fit --rubric`, or leave out --rubric", f.model, f.rubric)
		}
	}
	return f.checkPrecision(model.Kind())
}

// guess makes a model from the rubric and the answers' words. It sees no score or label, so it can be measured against them.
func (f *modelFlags) guess(ctx context.Context, console *cli.Console, d *device.Device) ([]scorer.Answer, *scorer.Model, error) {
	answers, err := scorer.ReadFiles(f.Args(), f.read)
	if err != nil {
		return nil, nil, err
	}
	console.Info("There is no %s, so this is a first guess from the rubric alone. `mechtrace score fit --rubric` learns from labels.", f.model)
	unjudged := slices.Clone(answers)
	for i := range unjudged {
		unjudged[i].Score, unjudged[i].Score2, unjudged[i].Ideas = nil, nil, nil
	}
	model, err := scorer.Fit(ctx, unjudged, scorer.Options{
		Settings: scorer.Settings{Encoder: f.encoder}, Rubric: f.read.Rubric, Device: d, Warn: console.WarnOf, Progress: console.Progress})
	return answers, model, err
}

func warnOfNotes(console *cli.Console, predictions []scorer.Prediction) {
	for _, note := range []struct {
		applies func(scorer.Prediction) bool
		warning string
	}{
		{func(p scorer.Prediction) bool { return p.Empty }, `"empty" have no words, and got the lowest score`},
		{func(p scorer.Prediction) bool { return p.OffTopic }, `"off topic" seem to be about something else, and got the lowest score or none; please read them`},
		{func(p scorer.Prediction) bool { return p.WordList }, `"word list" are keywords and no sentence, so their scores may be far too high; please read them`},
		{func(p scorer.Prediction) bool { return p.Cut }, `"cut" are too long, and were scored without their ends`},
	} {
		count := 0
		for _, p := range predictions {
			if note.applies(p) {
				count++
			}
		}
		if count > 0 {
			console.Warn(fmt.Sprintf("answers marked %s: %d", note.warning, count))
		}
	}
}

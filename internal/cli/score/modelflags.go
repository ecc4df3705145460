package score

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/scorer"
)

// modelFlags are the flags that predict and explain share.
type modelFlags struct {
	*dataFlags
	model string
}

func newModelFlags(flags *pflag.FlagSet) *modelFlags {
	f := &modelFlags{dataFlags: &dataFlags{FlagSet: flags}}
	f.StringVar(&f.model, "model", "scorer.mt", "the model `FILE` that score fit wrote")
	return f
}

// open checks the outputs, and loads the answers and the model.
func (f *modelFlags) open(console *cli.Console, outputs ...cli.Output) ([]scorer.Answer, *scorer.Model, error) {
	if err := cli.PrepareOutputs(console, f.FlagSet, outputs...); err != nil {
		return nil, nil, err
	}
	answers, d, err := f.load(console)
	for _, output := range outputs {
		if err == nil && output.Path != "" {
			err = atomicfile.CheckWritable(output.Path)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	model, err := scorer.Load(f.model, d)
	return answers, model, err
}

func warnOfNotes(console *cli.Console, predictions []scorer.Prediction) {
	empty, cut := 0, 0
	for _, p := range predictions {
		if p.Empty {
			empty++
		} else if p.Cut {
			cut++
		}
	}
	if empty > 0 {
		console.Warn(fmt.Sprintf(`answers marked "empty" have no words, so their scores are a guess unless training had such answers: %d`, empty))
	}
	if cut > 0 {
		console.Warn(fmt.Sprintf(`answers marked "cut" are too long, and were scored without their ends: %d`, cut))
	}
}

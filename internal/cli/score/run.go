// Package score is the score command.
package score

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/scorer"
)

const overview = `Score grades short written answers, and shows which words each grade rests on.

  score cv DATA...                     how well a model agrees with the human scores
  score fit DATA...                    train a model on all the answers
  score predict --model FILE DATA...   score new answers
  score explain --model FILE DATA...   the same, with the words behind each score
  score compare RUN_A RUN_B            two results of cv, side by side

DATA is a CSV, TSV or xlsx file with the columns text and score, and optionally item, id and score2.
Each command lists its flags with --help.
`

var commands = map[string]cli.Command{"cv": crossValidate, "fit": fit, "predict": predict, "explain": explain, "compare": compare}

// Run is a [cli.Command].
func Run(ctx context.Context, console *cli.Console, args []string) error {
	if len(args) == 0 {
		return cli.Usagef("name a command: cv, fit, predict, explain or compare")
	}
	if command := commands[args[0]]; command != nil {
		return command(ctx, console, args[1:])
	}
	if args[0] == "--help" || args[0] == "-h" || args[0] == "help" {
		_, err := fmt.Fprint(console.Out, console.Usage(overview))
		return err
	}
	return cli.Usagef("%q is not a command; begin with cv, fit, predict, explain or compare", args[0])
}

// dataFlags are the flags of every command that reads answers and runs a network.
type dataFlags struct {
	*pflag.FlagSet
	read   scorer.ReadOptions
	device *cli.DeviceFlags
}

func newDataFlags(name string) *dataFlags { return &dataFlags{FlagSet: cli.NewFlags("score " + name)} }

// parse adds the shared flags after the command's own, and parses them all.
func (f *dataFlags) parse(console *cli.Console, introduction string, args []string) error {
	r := &f.read
	f.StringArrayVar(&r.Items, "item", nil, "use only the item with this `ID`; repeat it for several")
	f.StringVar(&r.TextColumn, "text-column", "", "the `HEADER` of the answers, if it is not recognised")
	f.StringVar(&r.ScoreColumn, "score-column", "", "the `HEADER` of the human scores, or none")
	f.StringVar(&r.Score2Column, "score2-column", "", "the `HEADER` of a second human's scores, or none")
	f.StringVar(&r.ItemColumn, "item-column", "", "the `HEADER` of the items (questions), or none")
	f.StringVar(&r.IDColumn, "id-column", "", "the `HEADER` of the answers' ids, or none")
	f.StringVar(&r.Sheet, "sheet", "", "the `NAME` of the workbook's sheet")
	f.StringVar(&r.Encoding, "encoding", "", "the `NAME` of a text file's encoding, if it is not Unicode or Windows-1252")
	f.device = cli.AddDeviceFlags(f.FlagSet)
	f.Lookup("precision").Usage = "scoring is always f32"
	f.MarkHidden("encoder-precision")
	r.Warn = console.Warn
	if err := cli.Parse(console, f.FlagSet, introduction, args); err != nil {
		return err
	}
	if f.device.Precision == device.F64 {
		return cli.Usagef("scoring models are float32 on every backend; leave out --precision f64")
	}
	if f.device.EncoderPrecision == device.Int8 {
		return cli.Usagef("scoring models are float32 on every backend; leave out --encoder-precision")
	}
	if f.NArg() == 0 {
		return cli.Usagef("name a file of answers")
	}
	return nil
}

func (f *dataFlags) addSubgroup() {
	f.StringVar(&f.read.SubgroupColumn, "subgroup", "", "also report agreement for each value of this `COLUMN`")
}

func (f *dataFlags) addMethod(method *string) {
	*method = string(scorer.Gradient)
	cli.Choice(f.FlagSet, method, "method", "how words are weighed", string(scorer.Gradient), string(scorer.Integrated), string(scorer.LossGradient))
}

func (f *dataFlags) load(console *cli.Console) ([]scorer.Answer, *scorer.Device, error) {
	answers, err := scorer.ReadFiles(f.Args(), f.read)
	if err != nil {
		return nil, nil, err
	}
	d, err := f.device.Open(console)
	return answers, d, err
}

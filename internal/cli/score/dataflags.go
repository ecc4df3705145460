package score

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/scorer"
)

// dataFlags are the flags of every command that reads answers and runs a network.
type dataFlags struct {
	*pflag.FlagSet
	read   scorer.ReadOptions
	rubric string
	device *cli.DeviceFlags
}

// addShared comes after the command's own flags.
func (f *dataFlags) addShared(console *cli.Console) {
	r := &f.read
	f.StringVar(&f.rubric, "rubric", "", "a table of ideas to look for: a `FILE` with the columns item, idea and description. The answers may have a column of 1 and 0 for each idea")
	f.StringArrayVar(&r.Items, "item", nil, "use only the item, or question, with this `ID`; may be repeated")
	f.StringVar(&r.TextColumn, "text-column", "", "the `HEADER` of the column of answers, if it is not recognised")
	f.StringVar(&r.ScoreColumn, "score-column", "", "the `HEADER` of the human scores, or none")
	f.StringVar(&r.Score2Column, "score2-column", "", "the `HEADER` of a second human's scores, or none")
	f.StringVar(&r.ItemColumn, "item-column", "", "the `HEADER` of the items (questions), or none")
	f.StringVar(&r.IDColumn, "id-column", "", "the `HEADER` of the answers' ids, or none to number them")
	f.StringVar(&r.Sheet, "sheet", "", "the `NAME` of the sheet of a workbook to read")
	f.StringVar(&r.Encoding, "encoding", "", "the `NAME` of a text file's encoding, if it is not Unicode or Windows-1252")
	f.device = cli.AddDeviceFlags(f.FlagSet)
	f.Lookup("precision").Usage = "scoring models are always f32, so f64 is refused"
	f.Lookup("encoder-precision").Usage = "the precision of the encoder of the kind meaning. auto applies a scorer in the precision in which it learned, and trains in int8 where that runs and is known to suit the encoder"
	r.Warn = console.WarnOf
}

func (f *dataFlags) check() error {
	if f.device.Precision == device.F64 {
		return cli.Usagef("scoring models are float32 on every backend; leave out --precision f64")
	}
	if f.NArg() == 0 {
		return cli.Usagef("name a file of answers")
	}
	return nil
}

func (f *dataFlags) checkPrecision(kind scorer.Kind) error {
	if f.device.EncoderPrecision == device.Int8 && kind != scorer.Meaning {
		return cli.Usagef("the kind %s is float32 on every backend; leave out --encoder-precision", kind)
	}
	return nil
}

func (f *dataFlags) addSubgroup() {
	f.StringVar(&f.read.SubgroupColumn, "subgroup", "", "also report agreement for each value of this `COLUMN`")
}

func (f *dataFlags) addMethod(method *string) {
	*method = string(scorer.Gradient)
	cli.Choice(f.FlagSet, method, "method", "how words are weighed. gradient is the gradient of the prediction times the word's vector; integrated is integrated gradients, which are signed and take at least 16 times as long; loss is the published form, and needs human scores", string(scorer.Gradient), string(scorer.Integrated), string(scorer.LossGradient))
}

package train

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/study"
)

func (c *command) prepareOutputs(flags *pflag.FlagSet) error {
	outputs := []cli.Output{{Flag: "out", Path: c.out, Kind: ours.Model}}
	switch {
	case c.compare:
		return nil
	case c.ablations:
		outputs = cli.InFolder("results", c.resultPath(""), csvout.Names(study.AblationFiles())...)
	case len(c.testPaths) > 0 || c.folds > 0:
		outputs = append(outputs, cli.InFolder("results", c.resultPath(""), "metrics.json")...)
	}
	return cli.PrepareOutputs(c.console, flags, outputs...)
}

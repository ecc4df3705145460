package train

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/ours"
)

func (c *command) prepareOutputs(flags *pflag.FlagSet) error {
	outputs := []cli.Output{{Flag: "out", Path: c.out, Kind: ours.Model}}
	switch {
	case c.compare:
		return nil
	case c.ablations:
		outputs = cli.InFolder("results", c.resultPath(""), "ablations.json", "h1.csv", "h2.csv", "h3.csv", "elbo.csv", "classifier-loss.csv")
	case len(c.testPaths) > 0 || c.folds > 0:
		outputs = append(outputs, cli.InFolder("results", c.resultPath(""), "metrics.json")...)
	}
	return cli.PrepareOutputs(c.console, flags, outputs...)
}

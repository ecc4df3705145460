package analyze

import (
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
)

func (c *command) prepareOutputs(flags *pflag.FlagSet) error {
	switch {
	case c.preview, c.agreement && c.json && !c.outIsNamed:
		return nil
	case c.agreement:
		return cli.PrepareOutputs(c.console, flags, cli.InFolder("out", c.out, disagreementsName)...)
	case c.embed != "":
		return cli.PrepareOutputs(c.console, flags, cli.Output{Flag: "embed", Path: c.embed, Kind: "vectors.npy"})
	}
	names := slices.DeleteFunc(slices.Clone(resultNames), func(name string) bool {
		return name == statesName && c.noStates || name == codesName && c.noCodes || name == comparisonsName && c.by == nil || name == reportName && c.noReport
	})
	names = append(names, c.exportNames()...)
	// A killed run's plots are cleared away even if this one draws none.
	return cli.PrepareOutputs(c.console, flags, cli.InFolder("out", c.out, append(names, filepath.Join(plotsName, "any"))...)...)
}

package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/pipeline"
)

func listBackends(console *cli.Console, options device.Options) error {
	table := tabwriter.NewWriter(console.Out, 0, 0, 2, ' ', 0)
	for _, s := range device.Survey(options) {
		switch {
		case s.Problem != nil:
			fmt.Fprintf(table, "%s\tunavailable\t%s\n", s.Backend, cli.Word(s.Problem))
		case s.Plugin != "":
			fmt.Fprintf(table, "%s\tworks\twith %s\n", s.Backend, s.Plugin)
		default:
			fmt.Fprintf(table, "%s\tworks\twith nothing installed\n", s.Backend)
		}
	}
	return table.Flush()
}

func installBackend(ctx context.Context, console *cli.Console, backend string) error {
	console.Info("downloading the %s plugin; this can take some minutes", backend)
	done := make(chan error, 1)
	go func() { done <- install(ctx, console, backend) }() // go-xla's installer takes no context
	select {
	case err := <-done:
		if err == nil {
			console.Info("--backend=%s works now", backend)
		}
		return err
	case <-ctx.Done():
		return cli.Stopped{Advice: "run the same command again to install the plugin"}
	}
}

func install(ctx context.Context, console *cli.Console, backend string) error {
	kept, failed := graphs.Install(ctx, backend == device.CUDA, func(done, total int) { console.Progress("downloading", done, total) })
	console.EndProgress()
	if failed != nil && !kept {
		return failed
	}
	if _, err := device.Open(device.Options{Backend: backend}); err != nil {
		return cmp.Or(failed, err)
	}
	if failed != nil {
		console.WarnOf(fmt.Errorf("%w; the earlier download is still in place", failed))
	}
	return nil
}

func (c *command) compareBackends(ctx context.Context, data pipeline.Data) error {
	// A backend or plugin that was named has to be among those compared.
	if _, err := device.Open(c.device.Options); err != nil {
		return err
	}
	var devices []*device.Device
	for _, s := range device.Survey(c.device.Options) {
		if s.Problem != nil {
			c.console.Info("%s is left out: %v", s.Backend, s.Problem)
		} else {
			devices = append(devices, s.Device)
		}
	}
	if len(devices) < 2 {
		return errors.New("only cpu works here, so there is nothing to compare it with; run `mechtrace train --install-backend xla`")
	}
	comparisons, err := pipeline.Compare(ctx, devices, data, c.options)
	if err != nil {
		return err
	}
	c.console.EndProgress()
	if err := c.printComparisons(comparisons); err != nil {
		return err
	}
	for _, each := range comparisons {
		if each.Agrees() {
			continue
		}
		if each.Device.Precision() == device.F32 {
			return fmt.Errorf("%s differs from cpu by more than the tolerance; --precision f64 will show whether rounding is the cause", each.Device)
		}
		return fmt.Errorf("%s differs from cpu by more than the tolerance", each.Device)
	}
	return nil
}

func (c *command) printComparisons(comparisons []pipeline.Comparison) error {
	if c.json {
		var rows []map[string]any
		for _, each := range comparisons {
			rows = append(rows, map[string]any{
				"backend": each.Device.Name(), "precision": each.Device.Precision(), "seconds": each.Seconds, "agrees": each.Agrees(),
				"elbo": each.ELBO, "parameters": each.Parameters, "posteriors": each.Posteriors, "judge": each.Judge,
			})
		}
		return c.printJSON(map[string]any{"backends": rows})
	}
	table := tabwriter.NewWriter(c.console.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "backend\tfit (s)\tELBO\tparameters\tposteriors\tjudge\ttolerances\tresult")
	for _, each := range comparisons {
		fmt.Fprintf(table, "%s %s\t%.2f\t", each.Device.Name(), each.Device.Precision(), each.Seconds)
		result := "DIFFERS"
		if each.Agrees() {
			result = "agrees"
		}
		if each.Device.Name() == device.CPU {
			fmt.Fprintln(table, "\t\t\t\t\tthe reference")
		} else {
			fmt.Fprintf(table, "%.1e\t%.1e\t%.1e\t%.1e\t%.0e, %.0e, %.0e\t%s\n",
				each.ELBO, each.Parameters, each.Posteriors, each.Judge, each.ELBOTolerance, each.Tolerance, pipeline.JudgeTolerance, result)
		}
	}
	fmt.Fprintln(table, "\nThe figures are the largest differences from cpu: relative for the ELBO, absolute for the rest.")
	return table.Flush()
}

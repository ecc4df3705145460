package train

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/pipeline"
)

// savingTime lets the other ranks, which got the same signal, save their vectors before the job ends.
const savingTime = 5 * time.Second

// runAsRank ends the whole job if this rank fails, since the others would wait for it for ever.
func (c *command) runAsRank(ctx context.Context, job *cluster.Job) error {
	graphs.TakeGPU(job.LocalRank())
	c.options.Peers, c.rank = job, job.Rank()
	if c.rank > 0 {
		c.options.Progress = nil
	}
	if err := cli.Guard(func() error { return c.run(ctx) }); err != nil {
		code := c.console.Report(fmt.Sprintf("train (rank %d)", c.rank), err)
		if ctx.Err() != nil && c.options.Checkpoint != "" {
			time.Sleep(savingTime)
		}
		job.Abort(code)
		os.Exit(code)
	}
	job.Leave()
	return nil
}

func (c *command) run(ctx context.Context) error {
	c.options.Memory = c.memory.ForTurns()
	return c.memory.Keep(ctx, c.work)
}

func (c *command) work(ctx context.Context) error {
	if c.options.Peers != nil && (c.compare || c.ablations || c.folds > 0) {
		return cli.Usagef("--compare-backends, --ablations and --folds run in one process; start them without mpiexec or srun")
	}
	if c.options.Peers != nil && c.input.HasKey() {
		return cli.Usagef("--key is written by one process; a model holds no names, so train without it")
	}
	data, test, err := c.data(ctx)
	if err != nil {
		return err
	}
	if c.compare {
		return c.compareBackends(ctx, data)
	}
	d, err := c.openDevice()
	if err != nil {
		return err
	}
	if c.rank == 0 {
		if err := c.checkAhead(ctx, test); err != nil {
			return err
		}
	}
	if c.ablations {
		return c.ablate(ctx, d, data, *test)
	}
	return c.train(ctx, d, data, test)
}

func (c *command) openDevice() (*device.Device, error) {
	if c.rank > 0 {
		return device.Open(c.device.Options)
	}
	return c.device.Open(c.console)
}

// checkAhead finds now what would otherwise fail after the long work.
func (c *command) checkAhead(ctx context.Context, test *pipeline.Data) error {
	if !c.ablations {
		if err := atomicfile.CheckWritable(c.out); err != nil {
			return err
		}
	}
	if test != nil || c.folds > 0 {
		if err := atomicfile.CheckWritable(c.resultPath("metrics.json")); err != nil {
			return err
		}
	}
	if test != nil {
		return checkLabelled(ctx, *test)
	}
	return nil
}

func (c *command) train(ctx context.Context, d *device.Device, data pipeline.Data, test *pipeline.Data) (err error) {
	var s summary
	if c.folds > 0 {
		if s.Folds, err = c.study(d).CrossValidate(ctx, data, c.folds); err != nil {
			return err
		}
	}
	model, report, err := pipeline.Train(ctx, d, data, c.options)
	if errors.Is(err, context.Canceled) && c.options.Checkpoint != "" {
		return cli.Stopped{Advice: "the finished steps are saved in " + c.options.Checkpoint + ", and the same command goes on from there"}
	}
	if err != nil || c.rank > 0 {
		return err
	}
	if err := model.Save(c.out); err != nil {
		return err
	}
	s.TrainReport = report
	c.describe(model, report)
	if test != nil {
		if s.Test, err = c.test(ctx, d, model, *test); err != nil {
			return err
		}
	}
	if err := c.print(s); err != nil || !c.example || c.json {
		return err
	}
	return c.showMoments(ctx, d, model, data)
}

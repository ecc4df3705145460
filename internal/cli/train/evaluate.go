package train

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/study"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func (c *command) resultPath(name string) string {
	return filepath.Join(cmp.Or(c.results, filepath.Join(filepath.Dir(c.out), "evaluation")), name)
}

func (c *command) analyzeOptions() pipeline.AnalyzeOptions {
	return pipeline.AnalyzeOptions{Runtime: c.options.Runtime}
}

func (c *command) study(d *device.Device) *study.Study {
	return &study.Study{Device: d, Train: c.options, Analyze: c.analyzeOptions(), Stage: func(name string) { c.console.Info("%s", name) }}
}

// checkLabelled makes sure that the test data can be read, and has something to measure against.
func checkLabelled(ctx context.Context, test pipeline.Data) error {
	test.Read.Codebook = cmp.Or(test.Read.Codebook, transcript.Russ())
	labelled := false
	err := transcript.Each(ctx, test.Paths, test.Read, func(file transcript.File) error {
		for _, conversation := range file.Conversations {
			labelled = labelled || slices.ContainsFunc(conversation.Turns, func(turn transcript.Turn) bool { return turn.Label() >= 0 })
		}
		return nil
	})
	if err == nil && !labelled {
		return errors.New("no turn of --test has a label, so there is nothing to measure; use `mechtrace analyze` for unlabelled transcripts")
	}
	return err
}

func (c *command) apply(ctx context.Context, d *device.Device, model *pipeline.Model, data pipeline.Data, f func(*pipeline.Result) error) error {
	analyzer, err := pipeline.NewAnalyzer(ctx, d, model, c.analyzeOptions())
	if err != nil {
		return err
	}
	defer analyzer.Close()
	defer c.console.EndProgress()
	return analyzer.Each(ctx, data, f)
}

func (c *command) test(ctx context.Context, d *device.Device, model *pipeline.Model, test pipeline.Data) (*metrics.Report, error) {
	measured := tables.NewMetrics(model)
	if err := c.apply(ctx, d, model, test, measured.Add); err != nil {
		return nil, err
	}
	measured.WarnOfSeen(c.console.Warn)
	measured.WarnOfRepeats(c.console.Warn)
	return measured.Report(), nil
}

func (c *command) ablate(ctx context.Context, d *device.Device, data, test pipeline.Data) error {
	ablations, err := c.study(d).Ablate(ctx, data, test)
	if err != nil {
		return err
	}
	c.console.EndProgress()
	if err := ablations.Save(c.resultPath("")); err != nil {
		return err
	}
	c.console.Info("wrote the tables and curves to %s", c.resultPath(""))
	if c.json {
		return c.printJSON(ablations)
	}
	return ablations.WriteText(c.console.Out)
}

func (c *command) showMoments(ctx context.Context, d *device.Device, model *pipeline.Model, data pipeline.Data) error {
	best := tables.Best{Window: pipeline.DefaultWindow, Top: 3}
	if err := c.apply(ctx, d, model, data, best.Add); err != nil {
		return err
	}
	if err := best.WriteText(c.console.Out); err != nil {
		return err
	}
	c.console.Info("\nThese moments are from the training data itself. Next, try `mechtrace analyze YOUR-TRANSCRIPT` or `mechtrace serve`.")
	return nil
}

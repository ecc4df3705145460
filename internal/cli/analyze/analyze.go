package analyze

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
)

func (c *command) starter() (*pipeline.Model, error) {
	c.console.Info("no --model was named, so the starter model is used")
	if _, err := os.Stat("model.mt"); err == nil {
		c.console.Info("to use the model in this folder, add --model model.mt")
	}
	return pipeline.Starter()
}

func (c *command) analyze(ctx context.Context, data pipeline.Data, model *pipeline.Model) error {
	if model.Settings().Feedback == pipeline.FeedbackHuman && !slices.Equal(data.Read.Codebook.Names(), model.Codebook().Names()) {
		return errors.New("this model is steered by human labels, which must be of its own codebook; leave out --codebook")
	}
	d, err := c.device.Open(c.console)
	if err != nil {
		return err
	}
	analyzer, err := pipeline.NewAnalyzer(ctx, d, model, c.options)
	if err != nil {
		return err
	}
	defer analyzer.Close()
	out := c.newResults(model, data.Read.Codebook)
	defer out.discard()
	if out.record, err = c.newRecord(model, d.Name()); err != nil {
		return err
	}
	if err := out.start(); err != nil {
		return err
	}
	if err := analyzer.Each(ctx, data, out.add); err != nil {
		return err
	}
	if c.model != "" && !c.example {
		if err := out.study.findRenamedTraining(ctx, data.Read); err != nil {
			return err
		}
	}
	if err := out.commit(); err != nil {
		return err
	}
	c.console.EndProgress()
	if err := out.best.WriteText(c.console.Out); err != nil {
		return err
	}
	if out.measured != nil {
		fmt.Fprintln(c.console.Out)
		if err := out.measured.WriteText(c.console.Out); err != nil {
			return err
		}
		if out.metrics.WarnOfSeen(c.console.Warn); c.options.Code != "" {
			c.console.Warn("the signal in use is measured against the labels of reasoning, not those of --code, so its yield, rho and AUC say nothing of that code")
		}
	}
	fmt.Fprint(c.console.Out, "\n", words.Printable(out.study.text()))
	if model.Settings().Feedback == pipeline.FeedbackClassifier && !model.Settings().Published && !model.KnowsRoles() {
		c.console.Info("\nthis model is from an earlier release, and does not tell teachers from students; train it again for that, and for episodes")
	}
	if out.notice != "" {
		c.console.Info("\n%s", out.notice)
	}
	c.console.Info("\nwrote the results for %d turns of %d conversations to %s", out.turns, out.conversations, c.out)
	if !c.noReport {
		c.console.Info("open %s in a browser to see them", filepath.Join(c.out, reportName))
	}
	return nil
}

package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// analyze makes its model from the codebook's examples if it is given none.
func (c *command) analyze(ctx context.Context, data pipeline.Data, chosen chosen) error {
	if c.options.NoCache && c.options.Memory == 0 && c.like != "" {
		c.options.Remember = rememberedVectors
	}
	d, err := c.device.Open(c.console)
	if err == nil && chosen.Model == nil {
		chosen, data, err = c.modelFromExamples(ctx, d, data)
	}
	if err != nil {
		return err
	}
	model := chosen.Model
	if model.Settings().Feedback == pipeline.FeedbackHuman && !slices.Equal(data.Read.Codebook.Names(), model.Codebook().Names()) {
		return errors.New("this model is steered by human labels, which must be of its own codebook; leave out --codebook")
	}
	analyzer, err := pipeline.NewAnalyzer(ctx, d, model, c.options)
	if err != nil {
		return err
	}
	defer analyzer.Close()
	likenessOf, err := c.likeness(ctx, analyzer)
	if err != nil {
		return err
	}
	record, err := c.newRecord(chosen, d.Name())
	if err != nil {
		return err
	}
	analysis, folder := output.New(c.outputOptions(chosen, data.Read.Codebook, record)), output.NewFolder(c.out)
	defer folder.Discard()
	for _, o := range c.outputs() {
		if err := analysis.Open(o, folder); err != nil {
			return err
		}
	}
	study, best := c.newStudy(chosen), tables.Best{Window: c.window, Top: c.top}
	var conversations, turns int
	err = analyzer.Each(ctx, data, func(r *pipeline.Result) error {
		conversations, turns = conversations+1, turns+len(r.Conversation.Turns)
		study.add(&r.Conversation)
		likeness, err := likenessOf(&r.Conversation)
		return cmp.Or(err, best.Add(r), record.add(r), analysis.Add(output.Item{Result: r, Likeness: likeness, InSample: func(int, int) bool { return c.labelsAreRandom }}))
	})
	if err != nil {
		return err
	}
	if conversations == 0 {
		return errors.New("none of the files is a transcript that could be read")
	}
	if err := study.conclude(ctx, analysis, data.Read); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if err := c.dealWithOlder(folder); err != nil {
		return err
	}
	if err := c.print(analysis, &best); err != nil {
		return err
	}
	c.console.Info("\nwrote the results for %d turns of %d conversations to %s", turns, conversations, c.out)
	if c.writes(output.Report) {
		c.console.Info("open %s in a browser to see them", filepath.Join(c.out, output.Report.Name))
	}
	return nil
}

func (c *command) outputOptions(model chosen, labels *transcript.Codebook, record *record) output.Options {
	return output.Options{
		Model: model.Model, ModelName: model.name, Labels: labels, Window: c.window, Top: c.top, Code: c.options.Code, Release: cli.Release(), Causal: c.options.Causal,
		Phenomenon: c.about != "",
		Excel:      c.excel, HideCoders: c.anonymized, Keyed: c.anonymized, Warn: c.console.Warn, Plots: c.plots, Record: record.write,
	}
}

func (c *command) print(analysis *output.Analysis, best *tables.Best) error {
	c.console.EndProgress()
	lead := best.WriteText
	if c.like != "" {
		lead = func(w io.Writer) error { return analysis.PrintAlike(w, alikePrinted) }
	}
	if err := lead(c.console.Out); err != nil {
		return err
	}
	if measured := analysis.Measured(); measured != nil {
		fmt.Fprintln(c.console.Out)
		if err := measured.WriteText(c.console.Out); err != nil {
			return err
		}
		if analysis.WarnOfSeen(); c.options.Code != "" {
			c.console.Warn("the signal in use is measured against the labels of reasoning, not those of --code, so its yield, rho and AUC say nothing of that code")
		}
	}
	found := analysis.Findings()
	fmt.Fprint(c.console.Out, "\n", words.Printable(findings.Text(found.Prevalence, found.Asked, found.Caveat)))
	if model := analysis.Model; model.Settings().Feedback == pipeline.FeedbackClassifier && !model.Settings().Published && !model.KnowsRoles() {
		c.console.Info("\nthis model is from an earlier release, and does not tell teachers from students; train it again for that, and for episodes")
	}
	if notice := analysis.Notice(); notice != "" {
		c.console.Info("\n%s", notice)
	}
	return nil
}

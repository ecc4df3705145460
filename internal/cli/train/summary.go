package train

import (
	"encoding/json"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/study"
	"github.com/mechtrace/mechtrace/pipeline"
)

// summary is what --json prints.
type summary struct {
	*pipeline.TrainReport
	Test  *metrics.Report        `json:"test,omitempty"`
	Folds *study.CrossValidation `json:"folds,omitempty"`
}

func (c *command) describe(model *pipeline.Model, r *pipeline.TrainReport) {
	c.console.EndProgress()
	if r.ResumedAfter != "" {
		c.console.Info("went on from the checkpoint, after %s", r.ResumedAfter)
	}
	s := r.Seconds
	c.console.Info("trained on %d turns (%d labelled) of %d conversations in %.1f s, and kept round %d of %d",
		r.Turns, r.Labelled, r.Conversations, s.Read+s.Encode+s.Classifier+s.Fit, r.KeptRound, len(r.ELBO)-1)
	c.console.Info("wrote %s", c.out)
	if notice := model.Notice(); notice != "" {
		c.console.Info("%s", notice)
	}
}

// print saves the metrics, if any were measured, and prints the results.
func (c *command) print(s summary) error {
	report, tables := s.Test, s.Test.WriteText
	if s.Folds != nil {
		report, tables = s.Folds.Pooled, s.Folds.WriteText
	}
	if report != nil {
		path := c.resultPath("metrics.json")
		if err := atomicfile.Write(path, report.WriteJSON); err != nil {
			return err
		}
		c.console.Info("wrote %s", path)
	}
	switch {
	case c.json:
		return c.printJSON(s)
	case report != nil:
		return tables(c.console.Out)
	}
	return nil
}

func (c *command) printJSON(value any) error { return json.NewEncoder(c.console.Out).Encode(value) }

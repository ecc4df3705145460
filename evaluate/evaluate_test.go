package evaluate

import (
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
)

func TestMeasureWarnsOfTrainingData(t *testing.T) {
	data, dataErr := pipeline.Example()
	model, err := pipeline.Reasons()
	if dataErr != nil || err != nil {
		t.Fatal(dataErr, err)
	}
	data.Conversations = data.Conversations[:4]
	var warnings string
	options := pipeline.AnalyzeOptions{Runtime: pipeline.Runtime{Warn: func(message error) { warnings += setting.ForCommand(message) }}}
	report, err := Measure(t.Context(), devicetest.CPU(t), model, data, options)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(warnings, "the model was trained on 4 of these conversations") || report.Classifier.StudentAUC.Or(0) <= 0.8 || !report.ELBOPerTurn.Defined() {
		t.Errorf("warned %q, with an AUC of %v and an ELBO of %v", warnings, report.Classifier.StudentAUC, report.ELBOPerTurn)
	}
}

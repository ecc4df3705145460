// Package evaluate measures models against labels: the figures of metrics.json, and cross-validation.
// docs/method.md defines the measures.
package evaluate

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/study"
	"github.com/mechtrace/mechtrace/pipeline"
)

type (
	// Report is what metrics.json holds. Its fields are that file's keys, and its WriteText prints them.
	Report = metrics.Report
	// Figure is a Value, perhaps with a 95% Interval, or else the Reason why there is none.
	Figure = metrics.Figure
	// CrossValidation has the main figures of each of its Folds, and a Report, Pooled, on all their held-out conversations.
	CrossValidation = study.CrossValidation
)

// Measure applies a model to labelled data. A nil device is the fastest that works.
func Measure(ctx context.Context, d *device.Device, model *pipeline.Model, data pipeline.Data, options pipeline.AnalyzeOptions) (*Report, error) {
	analyzer, err := pipeline.NewAnalyzer(ctx, d, model, options)
	if err != nil {
		return nil, err
	}
	defer analyzer.Close()
	measured := tables.NewMetricsFor(model, data.Read.Codebook, pipeline.DefaultWindow)
	if err := analyzer.Each(ctx, data, measured.Add); err != nil {
		return nil, err
	}
	if options.Warn != nil {
		measured.WarnOfSeen(setting.Texts(options.Warn))
		measured.WarnOfRepeats(setting.Texts(options.Warn))
	}
	return measured.Report(), nil
}

// CrossValidate deals the labelled conversations into folds, and for each trains a model on the others and measures it.
// It holds the data in memory, and makes no use of a Checkpoint or of Peers.
func CrossValidate(ctx context.Context, d *device.Device, data pipeline.Data, options pipeline.TrainOptions, folds int) (*CrossValidation, error) {
	s := study.Study{Device: d, Train: options, Analyze: pipeline.AnalyzeOptions{Runtime: options.Runtime}}
	return s.CrossValidate(ctx, data, folds)
}

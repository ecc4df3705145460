package main

import (
	"context"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/study"
	"github.com/mechtrace/mechtrace/pipeline"
)

// ablations runs what `train --ablations` runs.
func (b *benchmark) ablations(ctx context.Context) error {
	s := study.Study{Device: b.device, Train: pipeline.DefaultTrainOptions(), Stage: func(name string) { b.console.Info("%s", name) }}
	s.Train.Encoder, s.Train.Published, s.Train.Seed = b.encoder, true, b.seed
	result, err := s.Ablate(ctx, b.train.data(), b.test.data())
	if err != nil {
		return err
	}
	show := func(title string, header []any, cells func(study.Variant) []any) {
		t := b.newTable(title, append([]any{"start", "feedback"}, header...)...)
		for _, v := range result.Variants {
			if v.Skipped == "" {
				t.row(append([]any{v.Settings.Init, v.Model}, cells(v)...)...)
			}
		}
	}
	show("Ablations: H(i) and the moments", []any{"kept round", "H(i)", "group r", "yield", "rho"}, func(v study.Variant) []any {
		signal := v.Metrics.Windows.Signals[0]
		return []any{*v.KeptRound, v.Metrics.H1.Pooled, v.Metrics.GroupCorrelation, signal.Yield, signal.Rho}
	})
	show("Ablations: H(ii), mean (SD)", []any{"after evidence", "after none", "gap"}, func(v study.Variant) []any {
		return append(means(v.Metrics.H2), v.Metrics.H2.Gap)
	})
	header := []any{"next speaker's T1 after evidence", "after none", "listeners' S1 after evidence", "after none"}
	show("Ablations: H(iii), mean (SD)", header, func(v study.Variant) []any {
		return append(means(v.Metrics.H3.NextSpeaker), means(v.Metrics.H3.Listeners)...)
	})
	return nil
}

func means(split metrics.Split) (cells []any) {
	for _, sample := range []metrics.Sample{split.Evidence, split.NoEvidence} {
		cells = append(cells, fmt.Sprint(sample.Cell()))
	}
	return cells
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/output/findings"
	"github.com/mechtrace/mechtrace/pipeline"
)

const sampleSize, trials = 300, 200

// prevalence checks the intervals on the test lessons, where the true shares are known.
func (b *benchmark) prevalence(ctx context.Context) error {
	starter, err1 := pipeline.Reasons()
	binary, err2 := b.trainOn(ctx, b.train, b.encoder, false)
	moves, err3 := b.trainOn(ctx, b.trainRows, encoder.Builtin, false)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	t := b.newTable(fmt.Sprintf("Prevalence from %d random labels, over %d draws", sampleSize, trials),
		"model", "code", "true share", "the model alone", "covered", "width over that of the labels alone")
	for _, run := range []struct {
		name  string
		model *pipeline.Model
		corpus
	}{{"builtin, by row", moves, b.testRows}, {"reasons", starter, b.test}, {"the default", binary, b.test}} {
		var results []*pipeline.Result
		err := b.analyze(ctx, run.model, run.data(), pipeline.AnalyzeOptions{}, func(r *pipeline.Result) error {
			results = append(results, r)
			return nil
		})
		if err != nil {
			return err
		}
		coverage(t, run.name, findings.Options{Model: run.model, Labels: run.read.Codebook}, results)
	}
	return nil
}

// collect keeps the labels of that many random students' turns. Turns with no label are never drawn.
func collect(o findings.Options, results []*pipeline.Result, labels int, seed uint64) *findings.Collector {
	var all corpus
	for _, r := range results {
		all.conversations = append(all.conversations, r.Conversation)
	}
	collector := findings.New(o)
	for i, c := range all.labelledOnly(labels, seed).conversations {
		masked := *results[i]
		masked.Conversation = c
		collector.Add(int64(i), &masked, func(int, int) bool { return true })
	}
	return collector
}

func coverage(t table, name string, o findings.Options, results []*pipeline.Result) {
	truth, alone := collect(o, results, math.MaxInt, 0).Prevalences(), collect(o, results, 0, 0).Prevalences()
	covered, widths := make([]int, len(truth)), make([]float64, len(truth))
	for draw := range uint64(trials) {
		for k, p := range collect(o, results, sampleSize, draw).Prevalences() {
			if share := truth[k].Share; p.Interval != nil {
				if p.Interval[0] <= share && share <= p.Interval[1] {
					covered[k]++
				}
				widths[k] += (p.Interval[1] - p.Interval[0]) / (2 * 1.96 * math.Sqrt(share*(1-share)/sampleSize)) / trials
			}
		}
	}
	for k, p := range truth {
		if widths[k] > 0 {
			t.row(name, p.Code, fmt.Sprintf("%.3f", p.Share), fmt.Sprintf("%.3f", alone[k].Share), covered[k], fmt.Sprintf("%.2f", widths[k]))
		}
	}
}

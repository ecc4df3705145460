package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// science measures the built-in models against the Russ codebook, and what a few labels add.
func (b *benchmark) science(ctx context.Context) error {
	metadata, err := transcript.LoadMetadata(filepath.Join(b.folder, "science", "lessons.csv"))
	if err != nil {
		return err
	}
	load := func(metadata transcript.Metadata) (c corpus, err error) {
		c.read = transcript.Options{Codebook: transcript.Russ(), Metadata: metadata}
		c.conversations, err = pipeline.Data{Paths: []string{filepath.Join(b.folder, "science", "lessons")}, Read: c.read}.Load(ctx)
		return c, err
	}
	lessons, err1 := load(metadata)
	bare, err2 := load(nil)
	starter, err3 := pipeline.Starter()
	builtin, err4 := pipeline.BuiltinStarter()
	reasons, err5 := pipeline.Reasons()
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	t := b.newTable("The science lessons", "model", "yield", "rho", "student AUC", "average precision", "kappa, evidence or none", "kappa, all classes", "mean probability")
	for _, run := range []struct {
		name  string
		model *pipeline.Model
		corpus
		causal bool
	}{
		{"the starter", starter, lessons, false}, {"without the phenomenon", starter, bare, false}, {"--causal", starter, lessons, true},
		{"--encoder builtin", builtin, lessons, false}, {"--model reasons", reasons, lessons, false},
	} {
		options, measured := pipeline.AnalyzeOptions{Causal: run.causal}, tables.NewMetricsFor(run.model, run.read.Codebook, pipeline.DefaultWindow)
		turns, err := b.judged(ctx, run.model, run.corpus, options, nil)
		if err := cmp.Or(err, b.analyze(ctx, run.model, run.data(), options, measured.Add)); err != nil {
			return err
		}
		r := measured.Report()
		if t.signal(run.name, r.Windows.Signals[0], turns.averagePrecision(), turns.kappa(), r.Classifier.Kappa, turns.mean()); run.model == reasons {
			t.signal(metrics.StudentTurnLength, r.Windows.Signal(metrics.StudentTurnLength), "", "", "", "")
		}
	}
	t = b.newTable("100 random labels, on the other turns", "draw", "the starter's AUC", "the revised model's")
	for draw := range uint64(10) {
		few := lessons.labelledOnly(100, draw)
		revised, err := b.trainOn(ctx, few, b.encoder, false)
		if err != nil {
			return err
		}
		before, err1 := b.judged(ctx, starter, lessons, pipeline.AnalyzeOptions{}, few.conversations)
		after, err2 := b.judged(ctx, revised, lessons, pipeline.AnalyzeOptions{}, few.conversations)
		if err := cmp.Or(err1, err2); err != nil {
			return err
		}
		t.row(draw+1, before.auc(), after.auc())
	}
	return nil
}

type judgedTurn struct {
	probability      float64
	predicted, label bool
}

type judgedTurns []judgedTurn

// judged returns the labelled turns, likeliest first, but for those that have a label in training.
func (b *benchmark) judged(ctx context.Context, model *pipeline.Model, c corpus, options pipeline.AnalyzeOptions, training []transcript.Conversation) (turns judgedTurns, err error) {
	number := 0
	err = b.analyze(ctx, model, c.data(), options, func(r *pipeline.Result) error {
		for t, turn := range r.Conversation.Turns {
			if turn.Label() >= 0 && (training == nil || training[number].Turns[t].Label() < 0) {
				turns = append(turns, judgedTurn{r.Evidence[t], r.Predicted[t] > 0, turn.Label() > 0})
			}
		}
		number++
		return nil
	})
	slices.SortStableFunc(turns, func(a, b judgedTurn) int { return cmp.Compare(b.probability, a.probability) })
	return turns, err
}

func (turns judgedTurns) share(of func(judgedTurn) bool) (share float64) {
	for _, turn := range turns {
		if of(turn) {
			share += 1 / float64(len(turns))
		}
	}
	return share
}

func (turns judgedTurns) kappa() string {
	predicted, labelled := turns.share(func(t judgedTurn) bool { return t.predicted }), turns.share(func(t judgedTurn) bool { return t.label })
	byChance := predicted*labelled + (1-predicted)*(1-labelled)
	return fmt.Sprintf("%.3f", (turns.share(func(t judgedTurn) bool { return t.predicted == t.label })-byChance)/(1-byChance))
}

func (turns judgedTurns) averagePrecision() string {
	var found, sum float64
	for rank, turn := range turns {
		if turn.label {
			found++
			sum += found / float64(rank+1)
		}
	}
	return fmt.Sprintf("%.3f", sum/found)
}

func (turns judgedTurns) mean() string {
	sum := 0.0
	for _, turn := range turns {
		sum += turn.probability
	}
	return fmt.Sprintf("%.3f", sum/float64(len(turns)))
}

func (turns judgedTurns) auc() string {
	var probabilities []float64
	var labels []bool
	for _, turn := range turns {
		probabilities, labels = append(probabilities, turn.probability), append(labels, turn.label)
	}
	return fmt.Sprintf("%.4f", metrics.AUC(probabilities, labels).Value)
}

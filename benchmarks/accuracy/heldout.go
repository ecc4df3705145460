package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func (b *benchmark) talkMoves(ctx context.Context) error {
	for _, name := range slices.Compact([]string{b.encoder, encoder.Builtin}) {
		if err := b.compare(ctx, "TalkMoves test lessons, "+name, name, b.train, b.test, pipeline.DefaultWindow); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) deliData(ctx context.Context) error {
	chats := b.deli.conversations
	return b.compare(ctx, "DeliData test chats", b.encoder, b.deli.with(chats[:deliTraining]), b.deli.with(chats[deliTraining:]), chatWindow)
}

func (b *benchmark) trainOn(ctx context.Context, c corpus, encoderName string, published bool) (*pipeline.Model, error) {
	options := pipeline.DefaultTrainOptions()
	options.Encoder, options.Published, options.Seed = encoderName, published, b.seed
	model, _, err := pipeline.Train(ctx, b.device, c.data(), options)
	return model, err
}

func (b *benchmark) analyze(ctx context.Context, model *pipeline.Model, data pipeline.Data, options pipeline.AnalyzeOptions, each func(*pipeline.Result) error) error {
	analyzer, err := pipeline.NewAnalyzer(ctx, b.device, model, options)
	if err != nil {
		return err
	}
	defer analyzer.Close()
	return analyzer.Each(ctx, data, each)
}

func (b *benchmark) measure(ctx context.Context, model *pipeline.Model, c corpus, window int) (*metrics.Report, error) {
	measured := tables.NewMetricsFor(model, c.read.Codebook, window)
	if err := b.analyze(ctx, model, c.data(), pipeline.AnalyzeOptions{}, measured.Add); err != nil {
		return nil, err
	}
	return measured.Report(), nil
}

// forecast gathers the group's filtered probability before each student's turn, and whether that turn has evidence.
type forecast struct {
	before   []float64
	evidence []bool
}

func (f *forecast) add(r *pipeline.Result) error {
	for t, turn := range r.Conversation.Turns[1:] {
		if r.Conversation.RoleAt(t+1) == transcript.Student {
			f.before, f.evidence = append(f.before, r.Group[t]), append(f.evidence, turn.Label() > 0)
		}
	}
	return nil
}

// compare sets the default beside the published model and the baselines. A lead is the default's, paired by conversation.
func (b *benchmark) compare(ctx context.Context, title, encoderName string, train, test corpus, window int) error {
	var reports [2]*metrics.Report
	var forecasts [2]forecast
	for i := range reports {
		model, err := b.trainOn(ctx, train, encoderName, i == 1)
		if err == nil {
			reports[i], err = b.measure(ctx, model, test, window)
		}
		if err == nil {
			err = b.analyze(ctx, model, test.data(), pipeline.AnalyzeOptions{Causal: true}, forecasts[i].add)
		}
		if err != nil {
			return err
		}
	}
	own, published := reports[0].Windows, reports[1].Windows
	title = fmt.Sprintf("%s: %d conversations, of which %d qualify for windows of %d", title, len(test.conversations), own.Conversations, window)
	t := b.newTable(title, "signal", "yield", "rho", "student AUC", "default's lead in yield", "in rho")
	t.signal("the default", own.Signals[0], "", "")
	for _, name := range baselines {
		s := own.Signal(name)
		t.signal(name, s, s.YieldLead, s.RhoLead)
	}
	t.signal("the published model", published.Signals[0], "", "")
	t.signal("its classifier alone", published.Signal("classifier"), "", "")
	t.row("a random window", own.RandomYield, "", "", "", "")

	t = b.newTable(title+": the states", "model", "turns in episodes", "evidence in episodes", "mean length", "forecast AUC", "H(ii) gap")
	for i, name := range []string{"the default", "the published model"} {
		e := reports[i].Episodes
		t.row(name, e.Turns, e.Evidence, e.Length, metrics.AUC(forecasts[i].before, forecasts[i].evidence), reports[i].H2.Gap)
	}
	return nil
}

var baselines = []string{metrics.Rule, metrics.StudentTurnLength}

func (t table) signal(name string, s metrics.SignalResult, more ...any) {
	t.row(append([]any{name, s.Yield, s.Rho, s.StudentAUC}, more...)...)
}

// codes measures every talk move, row by row.
func (b *benchmark) codes(ctx context.Context) error {
	for _, name := range slices.Compact([]string{b.encoder, encoder.Builtin}) {
		model, err := b.trainOn(ctx, b.trainRows, name, false)
		if err != nil {
			return err
		}
		r, err := b.measure(ctx, model, b.testRows, pipeline.DefaultWindow)
		if err != nil {
			return err
		}
		t := b.newTable("Talk moves in the test lessons, "+name, "dimension", "code", "rows", "F1")
		for _, d := range r.Dimensions {
			for _, code := range d.Codes {
				t.row(d.Name, code.Name, code.Labelled, code.F1)
			}
			t.row(d.Name, "mean", "", d.MeanF1)
		}
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// outcome is one held-out conversation under the default and the published model.
type outcome struct{ byDefault, published *pipeline.Result }

// contenders are the signals that are compared. The first is the default.
var contenders = []struct {
	name string
	// states is the result that the signal belongs to, if it has states.
	states func(outcome) *pipeline.Result
	signal func(outcome) []float64
}{
	{"the default", func(o outcome) *pipeline.Result { return o.byDefault }, func(o outcome) []float64 { return o.byDefault.Signal }},
	{"the published model", func(o outcome) *pipeline.Result { return o.published }, func(o outcome) []float64 { return o.published.Signal }},
	{"the classifier alone", nil, func(o outcome) []float64 { return o.published.Evidence }},
	{"turn length", nil, func(o outcome) []float64 { return turnLengths(o.byDefault.Conversation) }},
}

// turnLengths are scaled to pass for probabilities, by a power of two so that ties stay ties.
func turnLengths(c transcript.Conversation) []float64 {
	lengths := make([]float64, len(c.Turns))
	for t, turn := range c.Turns {
		lengths[t] = float64(len(strings.Fields(turn.Text))) / (1 << 20)
	}
	return lengths
}

func (b *benchmark) talkMoves(ctx context.Context) error {
	for _, name := range slices.Compact([]string{b.encoder, encoder.Builtin}) {
		outcomes, err := b.trainBoth(ctx, name, b.train, b.test.conversations)
		if err != nil {
			return err
		}
		if err := b.compare("TalkMoves test lessons, "+name, b.test, outcomes, pipeline.DefaultWindow); err != nil {
			return err
		}
	}
	return nil
}

// deliData also cross-validates over all chats, because only eight are long enough for the usual window.
func (b *benchmark) deliData(ctx context.Context) error {
	chats := b.deli.conversations
	outcomes, err := b.trainBoth(ctx, b.encoder, b.deli.with(chats[:deliTraining]), chats[deliTraining:])
	if err != nil {
		return err
	}
	if err := b.compare("DeliData test chats", b.deli, outcomes, chatWindow); err != nil {
		return err
	}
	outcomes = nil
	for fold := range choiceFolds {
		from, to := fold*len(chats)/choiceFolds, (fold+1)*len(chats)/choiceFolds
		more, err := b.trainBoth(ctx, b.encoder, b.deli.with(slices.Concat(chats[:from], chats[to:])), chats[from:to])
		if err != nil {
			return err
		}
		outcomes = append(outcomes, more...)
	}
	for _, window := range []int{10, pipeline.DefaultWindow} {
		if err := b.compare("DeliData, all chats in five folds", b.deli, outcomes, window); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) trainBoth(ctx context.Context, encoderName string, train corpus, test []transcript.Conversation) ([]outcome, error) {
	var results [2][]*pipeline.Result
	for i, published := range []bool{false, true} {
		options := pipeline.DefaultTrainOptions()
		options.Encoder, options.Published, options.Warn = encoderName, published, b.console.Warn
		model, _, err := pipeline.Train(ctx, b.device, train.data(), options)
		if err != nil {
			return nil, err
		}
		if results[i], err = b.analyze(ctx, model, test); err != nil {
			return nil, err
		}
	}
	outcomes := make([]outcome, len(test))
	for i := range outcomes {
		outcomes[i] = outcome{results[0][i], results[1][i]}
	}
	return outcomes, nil
}

func (b *benchmark) analyze(ctx context.Context, model *pipeline.Model, conversations []transcript.Conversation) ([]*pipeline.Result, error) {
	analyzer, err := pipeline.NewAnalyzer(ctx, b.device, model, pipeline.AnalyzeOptions{})
	if err != nil {
		return nil, err
	}
	defer analyzer.Close()
	return analyzer.Analyze(ctx, conversations)
}

// compare prints a row for each contender. The lead is the default's, paired by conversation.
func (b *benchmark) compare(title string, c corpus, outcomes []outcome, window int) error {
	trials := newTrials(len(contenders), c, window)
	for _, o := range outcomes {
		for i, contender := range contenders {
			signal := contender.signal(o)
			measured := ranked(o.byDefault.Conversation, o.byDefault.Signal, signal)
			if contender.states != nil {
				measured.Reasoning = reasoning(contender.states(o))
			}
			if err := trials[i].Add(measured); err != nil {
				return err
			}
		}
	}
	windows := trials[0].Report().Windows
	title = fmt.Sprintf("%s: %d conversations, of which %d qualify for windows of %d", title, len(outcomes), windows.Conversations, window)
	t := b.newTable(title, "signal", "yield", "rho", "H(ii) gap", "AUC", "default's lead in yield", "in rho")
	for i, contender := range contenders {
		r := trials[i].Report()
		s := r.Windows.Signals[1]
		row := []any{contender.name, s.Yield, s.Rho, "", r.Classifier.AUC, "", ""}
		if contender.states != nil {
			row[3] = r.H2.Gap
		}
		if i > 0 {
			row[5], row[6] = s.YieldLead, s.RhoLead
		}
		t.row(row...)
	}
	t.row("a random window", windows.RandomYield, "", "", "", "", "")
	return nil
}

// ranked sets a signal beside the one that it is compared with.
func ranked(c transcript.Conversation, first, signal []float64) metrics.Conversation {
	measured := forMetrics(c, metrics.Signal{Name: "first", Values: first}, metrics.Signal{Name: "signal", Values: signal})
	measured.Predicted, measured.Evidence = make([]int, len(signal)), signal
	return measured
}

func reasoning(r *pipeline.Result) (probabilities []float64) {
	for turn := range r.Conversation.Turns {
		for member := range r.Conversation.Speakers {
			probabilities = append(probabilities, r.Reasoning(turn, member))
		}
	}
	return probabilities
}

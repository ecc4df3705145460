package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/evidence"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	choiceFolds = 5
	dimensions  = 128
	// chatWindow suits DeliData, whose chats have 22 turns on average.
	chatWindow = 5
)

var anyWord = regexp.MustCompile(`[^\s?]+`)

// evidenceChoices take a part of the evidence model away by hiding what it looks at.
var evidenceChoices = []struct {
	name string
	hide func(c *evidence.Conversation)
}{
	{"the default", func(*evidence.Conversation) {}},
	{"without wording", func(c *evidence.Conversation) {
		c.Texts = slices.Clone(c.Texts)
		for t, text := range c.Texts {
			c.Texts[t] = anyWord.ReplaceAllString(text, "x")
		}
	}},
	{"without the speaker terms", func(c *evidence.Conversation) { c.Speakers = make([]int, len(c.Speakers)) }},
	{"without meaning", func(c *evidence.Conversation) { c.Vectors = make([]float32, len(c.Speakers)) }},
	{"without any text", func(c *evidence.Conversation) { c.Texts = nil }},
}

// stateChoices keep the last round, but for the first, to show where the rounds lead.
var stateChoices = []struct {
	name    string
	options engine.Options
}{
	{"the default", engine.Options{Anchor: 0.1, Shrink: 1, Hold: true}},
	{"the default, last round", engine.Options{Anchor: 0.1, Shrink: 1, Hold: true, KeepLast: true}},
	{"without the prior, last round", engine.Options{Shrink: 1, Hold: true, KeepLast: true}},
	{"without the shared covariance, last round", engine.Options{Anchor: 0.1, Hold: true, KeepLast: true}},
	{"without holding T0 and T1, last round", engine.Options{Anchor: 0.1, Shrink: 1, KeepLast: true}},
	{"without all three, last round", engine.Options{KeepLast: true}},
}

// talkMovesChoices and deliChoices cross-validate the parts of the default, on training data alone.
func (b *benchmark) talkMovesChoices(ctx context.Context) error {
	return b.crossValidate(ctx, "TalkMoves training lessons", b.train, pipeline.DefaultWindow)
}

func (b *benchmark) deliChoices(ctx context.Context) error {
	return b.crossValidate(ctx, "DeliData training chats", b.deli.with(b.deli.conversations[:deliTraining]), chatWindow)
}

// trial gathers the held-out results of one choice.
type trial struct {
	*metrics.Accumulator
	talking, labels []float64 // the speaker's q(T1) at each turn, and its label
}

func newTrials(n int, c corpus, window int) []trial {
	trials := make([]trial, n)
	for i := range trials {
		trials[i].Accumulator = metrics.NewAccumulator(metrics.Options{Classes: c.read.Codebook.Names(), Window: window})
	}
	return trials
}

func (b *benchmark) crossValidate(ctx context.Context, title string, c corpus, window int) error {
	e, err := encoder.Open(ctx, b.encoder, encoder.Options{Device: b.device, Warn: b.console.Warn})
	if err != nil {
		return err
	}
	defer e.Close()
	byEvidence, byStates := newTrials(len(evidenceChoices), c, window), newTrials(len(stateChoices), c, window)
	foldOf := familyFolds(c.conversations)
	for number := range choiceFolds {
		b.console.Info("%s: fold %d of %d", title, number+1, choiceFolds)
		f := fold{classes: len(c.read.Codebook.Classes)}
		for i, conversation := range c.conversations {
			if foldOf[i] == number {
				f.heldOut = append(f.heldOut, conversation)
			} else {
				f.training = append(f.training, conversation)
			}
		}
		if err := f.encode(ctx, e); err != nil {
			return err
		}
		if err := f.tryEvidence(ctx, b, byEvidence); err != nil {
			return err
		}
		if err := f.tryStates(ctx, byStates); err != nil {
			return err
		}
	}

	t := b.newTable(fmt.Sprintf("%s, windows of %d: ranking", title, window), "signal", "AUC", "yield", "rho")
	for i, choice := range evidenceChoices {
		r := byEvidence[i].Estimates()
		t.row(choice.name, r.Classifier.AUC, r.Windows.Signals[0].Yield, r.Windows.Signals[0].Rho)
	}
	for _, s := range byStates[0].Estimates().Windows.Signals {
		t.row(s.Name, "", s.Yield, s.Rho)
	}
	t = b.newTable(title+": states", "switching model", "H(ii) gap", "H(i)", "group r", "mean T1", "r of T1 and label")
	for i, choice := range stateChoices {
		trial := byStates[i]
		r := trial.Estimates()
		t.row(choice.name, r.H2.Gap, r.H1.Pooled, r.GroupCorrelation, metrics.Of(stat.Mean(trial.talking, nil)), metrics.Pearson(trial.talking, trial.labels))
	}
	return nil
}

// familyName is a name's first word, and the country too in a name such as "Math US1".
var familyName = regexp.MustCompile(`^(math [a-z]{2}|[^ _.]*)`)

// familyFolds keeps similarly named conversations together, since they tend to share a teacher.
// The largest family goes first, each to the fold with the fewest turns.
func familyFolds(conversations []transcript.Conversation) []int {
	var families []string
	members, turns := map[string][]int{}, map[string]int{}
	for i, c := range conversations {
		family := familyName.FindString(strings.ToLower(c.Name))
		if members[family] == nil {
			families = append(families, family)
		}
		members[family], turns[family] = append(members[family], i), turns[family]+len(c.Turns)
	}
	slices.SortStableFunc(families, func(a, b string) int { return turns[b] - turns[a] })
	foldOf, load := make([]int, len(conversations)), make([]int, choiceFolds)
	for _, family := range families {
		lightest := slices.Index(load, slices.Min(load))
		load[lightest] += turns[family]
		for _, i := range members[family] {
			foldOf[i] = lightest
		}
	}
	return foldOf
}

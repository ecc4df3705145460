package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/judge"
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
	hide func(c *judge.Conversation)
}{
	{"the default", func(*judge.Conversation) {}},
	{"without wording", func(c *judge.Conversation) {
		c.Texts = slices.Clone(c.Texts)
		for t, text := range c.Texts {
			c.Texts[t] = anyWord.ReplaceAllString(text, "x")
		}
	}},
	{"without roles", func(c *judge.Conversation) { c.Members = nil }},
	{"without meaning", func(c *judge.Conversation) { c.Vectors = make([]float32, len(c.Speakers)) }},
	{"without any text", func(c *judge.Conversation) { c.Texts = nil }},
}

var stateChoices = []struct {
	name                 string
	strength, stickiness float64
}{
	{"the default", 0, 0},
	{"--stickiness 0.001", 0, 0.001},
	{"--stickiness 0.1", 0, 0.1},
	{"--feedback-strength 0.7", 0.7, 0},
	{"--feedback-strength 1.5", 1.5, 0},
}

// talkMovesChoices cross-validates the parts of the default, on training data alone.
func (b *benchmark) talkMovesChoices(ctx context.Context) error {
	return b.crossValidate(ctx, "TalkMoves training lessons", b.train, pipeline.DefaultWindow)
}

// trial gathers the held-out results of one choice.
type trial struct {
	*metrics.Accumulator
	forecast
}

func newTrials(n int, c corpus, window int) []trial {
	trials := make([]trial, n)
	for i := range trials {
		trials[i].Accumulator = metrics.NewAccumulator(metrics.Options{Classes: c.read.Codebook.Names(), Window: window, StudentsOnly: true})
	}
	return trials
}

func (b *benchmark) crossValidate(ctx context.Context, title string, c corpus, window int) error {
	e, err := encoder.Open(ctx, b.encoder, encoder.Options{Device: b.device, Precision: device.Auto, Warn: b.console.WarnOf})
	if err != nil {
		return err
	}
	defer e.Close()
	byEvidence, byStates := newTrials(len(evidenceChoices), c, window), newTrials(len(stateChoices), c, window)
	foldOf := familyFolds(c.conversations)
	for number := range choiceFolds {
		b.console.Info("%s: fold %d of %d", title, number+1, choiceFolds)
		f := fold{read: c.read}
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
		if err := f.tryStates(ctx, b, byStates); err != nil {
			return err
		}
	}

	t := b.newTable(fmt.Sprintf("%s, windows of %d: ranking", title, window), "signal", "yield", "rho", "student AUC")
	for i, choice := range evidenceChoices {
		t.signal(choice.name, byEvidence[i].Estimates().Windows.Signals[0])
	}
	for _, s := range byStates[0].Estimates().Windows.Signals {
		t.signal(s.Name, s)
	}
	t = b.newTable(title+": states", "switching model", "turns in episodes", "evidence in episodes", "mean length", "forecast AUC")
	for i, choice := range stateChoices {
		trial := byStates[i]
		r := trial.Estimates()
		t.row(choice.name, r.Episodes.Turns, r.Episodes.Evidence, r.Episodes.Length, metrics.AUC(trial.before, trial.evidence))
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

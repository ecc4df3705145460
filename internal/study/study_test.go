package study

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	dim   = 12
	turns = 64
)

// talk makes conversations of three members, in which a turn with evidence has its vector pulled one way.
func talk(seed uint64, conversations int, pull float64) pipeline.Data {
	random := rand.New(rand.NewPCG(seed, 0))
	var data pipeline.Data
	for i := range conversations {
		c := transcript.Conversation{Name: fmt.Sprintf("=lesson %d-%d", seed, i), Speakers: []string{"Ada", "Bo", "Cy"}, Members: slices.Repeat([]transcript.Member{{Role: transcript.Student}}, 3)}
		for t := range turns {
			label := random.IntN(3) / 2
			vector := make([]float32, dim)
			for d := range vector {
				vector[d] = float32(random.NormFloat64() / math.Sqrt(dim))
			}
			vector[0] += float32(pull * (float64(label) - 0.5))
			c.Turns = append(c.Turns, transcript.Turn{Speaker: t % 3, Text: fmt.Sprint(c.Name, " turn ", t)})
			relabel(&c.Turns[t], label)
			c.Vectors = append(c.Vectors, vector)
		}
		data.Conversations = append(data.Conversations, c)
	}
	return data
}

func unlabel(c transcript.Conversation) {
	for t := range c.Turns {
		relabel(&c.Turns[t], transcript.Unlabelled)
	}
}

func newStudy(t *testing.T) *Study {
	s := &Study{Device: devicetest.CPU(t), Train: pipeline.DefaultTrainOptions()}
	s.Train.Published, s.Train.Rounds = true, 2
	return s
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains every variant, as TestAblations does")
	}
}

func TestDeal(t *testing.T) {
	conversations := talk(1, 12, 0).Conversations
	unlabel(conversations[4])
	for _, c := range conversations[3:] { // leaves evidence in the first three alone
		for t := range c.Turns {
			relabel(&c.Turns[t], min(c.Turns[t].Label(), 0))
		}
	}
	dealt := map[string]bool{}
	for seed := range uint64(20) {
		foldOf, err := deal(conversations, 3, seed)
		again, _ := deal(conversations, 3, seed)
		if err != nil || foldOf[4] != noFold || !slices.Equal(foldOf, again) {
			t.Fatalf("%v, then %v: %v", foldOf, again, err)
		}
		sizes := make([]int, 3)
		for _, fold := range slices.Delete(again, 4, 5) {
			sizes[fold]++
		}
		if slices.Min(sizes) != 3 || slices.Max(sizes) != 4 || !slices.Equal(slices.Sorted(slices.Values(foldOf[:3])), []int{0, 1, 2}) {
			t.Errorf("uneven folds %v", foldOf)
		}
		dealt[fmt.Sprint(foldOf)] = true
	}
	if len(dealt) < 10 {
		t.Errorf("20 seeds dealt in only %d ways", len(dealt))
	}
	for folds, want := range map[int]string{1: "at least 2", 12: "the data has 11"} {
		if _, err := deal(conversations, folds, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d folds: got %v", folds, err)
		}
	}
}

func TestNearCopiesAreKeptOnce(t *testing.T) {
	conversations := append(talk(1, 4, 0).Conversations, talk(1, 3, 0).Conversations...)
	conversations[4].Turns[0].Text = strings.ToUpper(conversations[4].Turns[0].Text) + "."
	conversations[5].Turns[3].Text += " um"
	conversations[6].Turns = conversations[6].Turns[:len(conversations[6].Turns)-1]
	unlabel(conversations[1])
	for i := range conversations {
		conversations[i].Vectors = nil
		for t := range conversations[i].Turns {
			turn := &conversations[i].Turns[t]
			turn.Text = fmt.Sprintf("word%d-%d ", i%4, t) + turn.Text
		}
	}
	if kept := new(Study).withoutCopies(conversations); len(kept) != 4 || !strings.HasSuffix(kept[1].Turns[3].Text, " um") || len(kept[2].Turns) != len(kept[3].Turns) {
		t.Errorf("kept %d, or not those with the most labels", len(kept))
	}
}

func TestCrossValidationHoldsOutEachConversationOnce(t *testing.T) {
	s, data := newStudy(t), talk(2, 6, 1)
	unlabel(data.Conversations[5])
	var stages []string
	s.Stage = func(name string) { stages = append(stages, name) }
	cv, err := s.CrossValidate(t.Context(), data, 2)
	if err != nil {
		t.Fatal(err)
	}
	heldOut := slices.Sorted(slices.Values(slices.Concat(cv.Folds[0].HeldOut, cv.Folds[1].HeldOut)))
	if len(heldOut) != 5 || len(slices.Compact(heldOut)) != 5 || cv.Pooled.Turns != 5*turns || cv.Folds[0].LabelledTurns+cv.Folds[1].LabelledTurns != 5*turns {
		t.Errorf("held out %v, %+v", heldOut, cv.Pooled.Counts)
	}
	if auc := cv.Pooled.Classifier.AUC; auc.Or(0) < 0.9 || auc.Interval == nil {
		t.Errorf("AUC %v", auc)
	}
	var text strings.Builder
	if err := cv.WriteText(&text); err != nil || !strings.Contains(text.String(), cv.Folds[1].H2Gap.String()) || !strings.Contains(text.String(), cv.Pooled.H2.Gap.String()) {
		t.Errorf("%v\n%s", err, &text)
	}
	if !slices.Equal(stages, []string{"fold 1 of 2", "fold 2 of 2"}) {
		t.Errorf("stages %q", stages)
	}
}

func TestAFailureNamesItsFold(t *testing.T) {
	data := talk(4, 2, 1)
	for t := range turns {
		relabel(&data.Conversations[1].Turns[t], 0)
	}
	s := newStudy(t)
	s.Train.Feedback = pipeline.FeedbackNone
	if _, err := s.CrossValidate(t.Context(), data, 2); err == nil || !strings.HasPrefix(err.Error(), "fold ") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Stage = func(string) { cancel() }
	if _, err := s.CrossValidate(ctx, talk(4, 2, 1), 2); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestAblations(t *testing.T) {
	a, err := newStudy(t).Ablate(t.Context(), talk(5, 4, 1), talk(6, 2, 1))
	if err != nil || len(a.ran()) != 8 {
		t.Fatal(err)
	}
	human, steered, noSystem, none := a.Variants[0].Metrics, a.Variants[1].Metrics, a.Variants[2].Metrics, a.Variants[3].Metrics
	if !human.Circular || steered.Circular || steered.Turns != 2*turns {
		t.Errorf("circular: %v and %v; %d turns", human.Circular, steered.Circular, steered.Turns)
	}
	if steered.H2.Gap.Or(0) < 0.3 || noSystem.H2.Gap.Or(1) > steered.H2.Gap.Value/2 || math.Abs(none.H2.Gap.Or(1)) > 0.05 {
		t.Errorf("H(ii) gaps: classifier %v, no system %v, none %v", steered.H2.Gap, noSystem.H2.Gap, none.H2.Gap)
	}
	if noSystem.GroupCorrelation.Defined() || none.GroupCorrelation.Defined() || slices.Equal(a.Variants[1].ELBO, a.Variants[5].ELBO) {
		t.Error("the ablations must have no group signal, and the two starts must differ")
	}

	folder := filepath.Join(t.TempDir(), "study")
	if err := a.Save(folder); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"h1.csv": 8 * (2 + 6*4), "h2.csv": 8, "h3.csv": 16, "elbo.csv": 8 * 3, "classifier-loss.csv": 2000} {
		if got := len(readCSV(t, filepath.Join(folder, name))) - 1; got != want {
			t.Errorf("%s has %d rows, want %d", name, got, want)
		}
	}
	h2 := readCSV(t, filepath.Join(folder, "h2.csv"))
	if gap, _ := strconv.ParseFloat(h2[2][slices.Index(h2[0], "gap")], 64); h2[2][1] != "classifier" || math.Abs(gap-steered.H2.Gap.Value) > 1e-9 {
		t.Errorf("h2.csv: %q", h2[2])
	}
	if row := readCSV(t, filepath.Join(folder, "h1.csv"))[3]; row[2] != "'=lesson 6-0" {
		t.Errorf("a name that is a formula is not guarded: %q", row)
	}
	for _, name := range []string{"elbo.png", "classifier-loss.png"} {
		data, _ := os.ReadFile(filepath.Join(folder, name))
		if _, err := png.Decode(bytes.NewReader(data)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	text, _ := os.ReadFile(filepath.Join(folder, "ablations.txt"))
	for _, want := range []string{"circular", "Cy (=lesson 6-1)", steered.H3.Listeners.Gap.String(), "classifier alone"} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}

	// A figure that cannot be written is found out before any file is replaced.
	blocked := t.TempDir()
	if err := os.MkdirAll(filepath.Join(blocked, "classifier-loss.png", "kept"), 0o755); err != nil {
		t.Fatal(err)
	}
	err = a.Save(blocked)
	if left, _ := os.ReadDir(blocked); err == nil || len(left) != 1 {
		t.Errorf("got %v, leaving %v", err, left)
	}
}

func TestAblationsOnPartlyLabelledData(t *testing.T) {
	skipIfShort(t)
	train, test := talk(7, 2, 1), talk(8, 3, 1)
	unlabel(test.Conversations[0])
	s := newStudy(t)
	s.Train.Rounds = 0
	a, err := s.Ablate(t.Context(), train, test)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := a.WriteText(&text); err != nil || len(a.ran()) != 6 || !strings.Contains(text.String(), "only 256 of 320") {
		t.Errorf("%v\n%s", err, &text)
	}
	// The published recipe's losses span decades, and some of its runs may diverge.
	a.Classifier = &classifier.Report{Winner: 1, Runs: []classifier.Run{{Rate: 3, Diverged: true}, {Rate: 1, Curve: []float64{6, 0.01}}}}
	if err := a.Save(t.TempDir()); err != nil {
		t.Error(err)
	}

	test.Conversations = test.Conversations[:1]
	if _, err := s.Ablate(t.Context(), train, test); err == nil || !strings.Contains(err.Error(), "no turn of the --test data") {
		t.Errorf("got %v", err)
	}
}

func TestHumanFeedbackNeedsNoLabelOutsideADimension(t *testing.T) {
	skipIfShort(t)
	book, err := transcript.ParseCodebook([]byte(`{"dimensions": [{"name": "moves", "column": "move", "kind": "nominal", "role": "student",
		"classes": [{"name": "None"}, {"name": "Evidence", "reasoning": true}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	data := talk(5, 2, 1)
	data.Read.Codebook = book
	for i := range data.Conversations {
		c := &data.Conversations[i]
		c.Members = []transcript.Member{{Role: transcript.Teacher}, {Role: transcript.Student}, {Role: transcript.Student}}
		for t, turn := range c.Turns {
			c.Turns[t].Annotations = []transcript.Annotation{{Codes: 1 << turn.Label()}}
		}
		book.Settle(c)
	}
	a, err := newStudy(t).Ablate(t.Context(), data, data)
	if err != nil {
		t.Fatal(err)
	}
	if human := a.Variants[0]; human.Metrics == nil {
		t.Errorf("%s was skipped: %s", human.Model, human.Skipped)
	}
}

func TestCopiesAreNeverSplitAmongFolds(t *testing.T) {
	s, data, warnings := newStudy(t), talk(3, 2, 1), ""
	s.Train.Feedback, s.Train.Warn = pipeline.FeedbackHuman, func(message error) { warnings += setting.ForCommand(message) }
	data.Conversations = append(data.Conversations, data.Conversations[0])
	if _, err := s.CrossValidate(t.Context(), data, 2); err != nil || !strings.Contains(warnings, "repeat another: 1.") || strings.Contains(warnings, "train") {
		t.Errorf("%v, %q", err, warnings)
	}
	if _, err := s.CrossValidate(t.Context(), data, 3); err == nil || !strings.Contains(err.Error(), "the data has 2") {
		t.Errorf("with a fold for each copy: %v, %q", err, warnings)
	}
}

func relabel(turn *transcript.Turn, label int) {
	if turn.Codes, turn.Annotations = 0, nil; label >= 0 {
		turn.Codes, turn.Annotations = 1<<label, []transcript.Annotation{{Codes: 1 << label}}
	}
}

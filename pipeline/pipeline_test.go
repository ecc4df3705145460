package pipeline

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

func TestTheExampleTeachesWhatHoldsOnOtherConversations(t *testing.T) {
	all := must(Example())(t)
	data, test := all, all
	data.Conversations, test.Conversations = all.Conversations[:14], all.Conversations[14:]
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		file := must(train(t, d, data, quickOptions(FeedbackClassifier)).MarshalBinary())(t)
		first := data.Conversations[0]
		for _, private := range []string{first.Name, first.Speakers[0], first.Turns[3].Text} {
			if bytes.Contains(file, []byte(private)) {
				t.Errorf("the model file holds %q", private)
			}
		}
		model := must(ParseModel(file))(t)
		if !model.TrainedOn(first) || model.TrainedOn(test.Conversations[0]) || model.Notice() == "" {
			t.Error("the model does not know what it was trained on")
		}
		edited := first
		edited.Turns = slices.Clone(first.Turns[:len(first.Turns)-1])
		for i := range edited.Turns {
			edited.Turns[i].Text = strings.ReplaceAll(edited.Turns[i].Text, first.Speakers[1], "Speaker 2") + " um"
		}
		if !model.TrainedOn(edited) || slices.ContainsFunc(test.Conversations, model.TrainedOn) {
			t.Error("the model does not tell a near copy from new talk")
		}
		var signal, group []float64
		var evidence []bool
		for _, r := range analyzeAll(t, d, model, test, AnalyzeOptions{}) {
			signal, group = append(signal, r.Signal...), append(group, r.GroupSignal()...)
			for _, turn := range r.Conversation.Turns {
				evidence = append(evidence, turn.Label() > 0)
			}
		}
		if a, b := metrics.AUC(signal, evidence).Value, metrics.AUC(group, evidence).Value; !(a >= 0.8 && b >= 0.7) {
			t.Errorf("held-out AUC is %.2f for the signal and %.2f for the group", a, b)
		}
	})
}

func TestAnExplanationAddsUpAndNamesTheWord(t *testing.T) {
	a := must(NewAnalyzer(t.Context(), devicetest.CPU(t), must(BuiltinStarter())(t), AnalyzeOptions{}))(t)
	defer a.Close()
	const text = "okay the heat makes it evaporate"
	file := must(transcript.Parse(t.Context(), "talk.csv", []byte("speaker,text\nA,what now\nB,"+text+"\nA,oh\n"), transcript.Options{}))(t)
	r := must(a.Analyze(t.Context(), file.Conversations))(t)[0]
	x := must(a.Explain(t.Context(), r, 1))(t)
	logOdds := x.Baseline
	for _, term := range x.Terms {
		logOdds += term.LogOdds
	}
	if p := 1 / (1 + math.Exp(-logOdds)); math.Abs(p-r.Evidence[1]) > 1e-6 || x.FeedbackClass != r.Predicted[1] {
		t.Errorf("the terms give %v and class %d, want %v and %d", p, x.FeedbackClass, r.Evidence[1], r.Predicted[1])
	}
	weights := map[string]float64{}
	for _, word := range x.Words {
		weights[text[word.Start:word.End]] = word.LogOdds
	}
	if len(weights) != 6 || weights["heat"] <= weights["okay"] {
		t.Errorf("the words weigh %v", weights)
	}
	_, err := a.Explain(t.Context(), r, 3)
	wantError(t, err, "has no turn 4")
}

func writeFiles(t *testing.T, csv string, dim int, values ...float32) Data {
	t.Helper()
	var matrix bytes.Buffer
	w := must(npy.NewWriter(&matrix, len(values)/dim, dim))(t)
	must(0, w.Write(values))(t)
	must(0, w.Close())(t)
	data := Data{Paths: []string{filepath.Join(t.TempDir(), "talk.csv")}, Embeddings: filepath.Join(t.TempDir(), "x.npy")}
	must(0, os.WriteFile(data.Paths[0], []byte(csv), 0o600))(t)
	must(0, os.WriteFile(data.Embeddings, matrix.Bytes(), 0o600))(t)
	return data
}

func TestGivenVectorsFollowTheirRows(t *testing.T) {
	data := writeFiles(t, "speaker,text\nA,one\nA,two\nB,\nB,three\nA,four\n", 2, 6, 0, 0, 8, 9, 9, 0.5, 0, 0, -1)
	got := must(data.Load(t.Context()))(t)[0].Vectors
	if want := [][]float32{{0.6, 0.8}, {0.5, 0}, {0, -1}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadVectorsAreNamed(t *testing.T) {
	const csv = "speaker,text,label\nA,a,0\nB,b,1\nA,c,0\n"
	model := train(t, devicetest.CPU(t), madeUp(t, 300, 1), quickOptions(FeedbackNone)).Model
	a := must(NewAnalyzer(t.Context(), devicetest.CPU(t), model, AnalyzeOptions{}))(t)
	defer a.Close()
	ignore := func(*Result) error { return nil }
	for want, data := range map[string]Data{
		"has 2 vectors, but the transcripts have 3 data rows": writeFiles(t, csv, 1, 1, 1),
		"has 4 vectors, but the transcripts have 3 data rows": writeFiles(t, csv, 1, 1, 1, 1, 1),
		"NaN": writeFiles(t, csv, 1, 1, float32(math.NaN()), 1),
	} {
		wantError(t, trainError(t, data, quickOptions(FeedbackHuman)), want)
		wantError(t, a.Each(t.Context(), data, ignore), want)
	}
	data := writeFiles(t, csv, 1, 1, 1, 1)
	wantError(t, a.Each(t.Context(), data, ignore), "has 1 numbers, and the model's have 8")
	data.Embeddings = ""
	wantError(t, a.Each(t.Context(), data, ignore), "add --embeddings")
}

func TestAModelRefusesAnotherEncoder(t *testing.T) {
	other := *must(BuiltinStarter())(t)
	other.content.Fingerprint = "another"
	_, err := NewAnalyzer(t.Context(), devicetest.CPU(t), &other, AnalyzeOptions{})
	wantError(t, err, "their fingerprints differ")
}

func talk(turns, members int, text func(turn int) string) transcript.Conversation {
	c := transcript.Conversation{Name: "talk", Members: slices.Repeat([]transcript.Member{{Role: transcript.Student}}, members)}
	for member := range members {
		c.Speakers = append(c.Speakers, fmt.Sprint("m", member))
	}
	for t := range turns {
		c.Turns = append(c.Turns, transcript.Turn{Speaker: t % members, Text: text(t), Codes: 1 << (t % 3 / 2 * 7)})
	}
	return c
}

func TestDegenerateDataGivesProbabilities(t *testing.T) {
	same := func(int) string { return "the same" }
	varied := func(t int) string { return fmt.Sprint("turn ", t%97, strings.Repeat(" because", t%3/2)) }
	for name, conversations := range map[string][]transcript.Conversation{
		"fewer turns than dimensions, and one turn": {talk(12, 2, varied), talk(1, 1, same)},
		"identical rows":               {talk(60, 3, same)},
		"50 speakers and 20,000 turns": {talk(20_000, 50, varied)},
	} {
		t.Run(name, func(t *testing.T) {
			data, o, d := Data{Conversations: conversations}, smallOptions(FeedbackClassifier), devicetest.CPU(t)
			o.Rounds = 1
			for _, r := range analyzeAll(t, d, train(t, d, data, o).Model, data, AnalyzeOptions{}) {
				values := slices.Concat(r.reasoning, r.Group, r.Evidence, r.Signal)
				if i := slices.IndexFunc(values, func(p float64) bool { return !(p >= 0 && p <= 1) }); i >= 0 {
					t.Errorf("%v is no probability", values[i])
				}
			}
		})
	}
}

func TestSignalsAreThePublishedOnes(t *testing.T) {
	r := &Result{Conversation: talk(3, 2, func(int) string { return "" }), Group: []float64{0.1, 0.2, 0.3}, reasoning: []float64{0, 0, 0.4, 0.5, 0.6, 0.7}}
	if got := r.GroupSignal(); !slices.Equal(got, []float64{0.2, 0.3, 0.3}) {
		t.Errorf("the group's signal is %v", got)
	}
	if r.ablated = true; !slices.Equal(r.GroupSignal(), []float64{0.4, 0.7, 0}) {
		t.Errorf("an ablation's signal is %v", r.GroupSignal())
	}
}

func TestAComparisonCanFail(t *testing.T) {
	for _, c := range []Comparison{{ELBO: 2e-6}, {Parameters: 2e-6}, {Posteriors: math.NaN()}} {
		if c.ELBOTolerance, c.Tolerance = 1e-6, 1e-6; c.Agrees() {
			t.Errorf("%+v agrees", c)
		}
	}
}

package pipeline

import (
	"cmp"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/workload"
	"github.com/mechtrace/mechtrace/transcript"
)

const placesCodebook = `{"dimensions": [
 {"name": "student", "column": "student", "role": "student", "kind": "nominal",
  "classes": [{"name": "None", "codes": ["0"]}, {"name": "Why", "codes": ["1"], "reasoning": true}]},
 {"name": "teacher", "column": "teacher", "role": "teacher", "kind": "nominal",
  "classes": [{"name": "None", "codes": ["0"]}, {"name": "Press", "codes": ["1"]}]}]}`

// placesTalk codes a turn if "w5" is in the middle of the turn before, which its words and pairs of words cannot tell.
func placesTalk(conversations int, seed uint64) []byte {
	random, text := rand.New(rand.NewPCG(seed, 0)), "conversation,speaker,text,student,teacher\n"
	code := ""
	for i := range 60 * conversations {
		words := []string{"w5", "w6", "w7"}
		random.Shuffle(3, func(i, j int) { words[i], words[j] = words[j], words[i] })
		cells := []string{string(rune('A' + i/60)), []string{"Al", "Bo", "Teacher"}[i%3], "w9 " + strings.Join(words, " w9 ") + " w9", "", ""}
		if i%60 > 0 {
			cells[3+i%3/2] = code
		}
		code = map[bool]string{true: "1", false: "0"}[words[1] == "w5"]
		text += strings.Join(cells, ",") + "\n"
	}
	return []byte(text)
}

func readPlaces(t *testing.T, talk []byte) Data {
	read := transcript.Options{Codebook: must(transcript.ParseCodebook([]byte(placesCodebook)))(t)}
	return Data{Conversations: must(transcript.Parse(t.Context(), "talk.csv", talk, read))(t).Conversations, Read: read}
}

func byPlace(t *testing.T, conversations int, seed uint64) Data {
	return readPlaces(t, placesTalk(conversations, seed))
}

func tuningOptions(t *testing.T) TrainOptions {
	o := quickOptions(FeedbackClassifier)
	o.Encoder, o.FineTune, o.NoCache, o.Rounds = t.TempDir(), true, true, 1
	must(0, workload.BERT{Layers: 1, Hidden: 32, Heads: 2, Words: 10}.Write(o.Encoder))(t)
	return o
}

func shareRight(results []*Result) (student, teacher float64) {
	var right, all [2]float64
	for _, r := range results {
		for turn, said := range r.Conversation.Turns[:59] {
			code := (turn + 1) % 3 / 2
			if all[code]++; r.Codes[code].Predicted[turn+1] == (strings.Fields(said.Text)[3] == "w5") {
				right[code]++
			}
		}
	}
	return right[0] / all[0], right[1] / all[1]
}

func TestFineTuning(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
	d, data, test, o := devicetest.XLA(t, device.F32), byPlace(t, 20, 1), byPlace(t, 2, 2), tuningOptions(t)
	var said []string
	o.FineTuneEpochs, o.Inform = 15, func(line error) { said = append(said, setting.ForCommand(line)) }
	tuned := train(t, d, data, o)
	if len(said) != 1 || !strings.Contains(said[0], "1062 turns, with 118 held out, will take about") {
		t.Errorf("it said %q", said)
	}
	model := must(ParseModel(must(tuned.MarshalBinary())(t)))(t)

	t.Run("it learns what the regressions cannot, and steers nothing in training", func(t *testing.T) {
		o := o
		o.FineTune = false
		plain := train(t, d, data, o)
		student, teacher := shareRight(analyzeAll(t, d, model, test, AnalyzeOptions{Runtime: o.Runtime}))
		untuned, _ := shareRight(analyzeAll(t, d, plain.Model, test, AnalyzeOptions{Runtime: o.Runtime}))
		if student < 0.95 || teacher < 0.95 || untuned > 0.8 {
			t.Errorf("right on %.2f of the students' turns and %.2f of the teacher's; untuned, on %.2f", student, teacher, untuned)
		}
		if !reflect.DeepEqual(plain.content.Params, tuned.content.Params) {
			t.Error("the switching model saw the tuned network's predictions")
		}
	})
	t.Run("xla and cpu apply and explain it", func(t *testing.T) {
		want := analyzeAll(t, d, tuned.Model, test, AnalyzeOptions{Runtime: o.Runtime})[0]
		checkTunedResults(t, d, model, want)
		checkTunedResults(t, devicetest.CPU(t), model, want)
	})
	t.Run("a damaged file is refused", func(t *testing.T) {
		for want, damage := range map[string]func(*modelContent){
			"does not match": func(c *modelContent) { c.Tuned = nil },
			"other codes":    func(c *modelContent) { c.Tuned.Targets++ },
			"out of range":   func(c *modelContent) { c.Evidence.Tuned.Blends = nil },
			"not a number":   func(c *modelContent) { c.Tuned.Weights["layer0/up"][0] = float32(math.NaN()) },
		} {
			m := must(ParseModel(must(model.MarshalBinary())(t)))(t)
			damage(&m.content)
			_, err := ParseModel(must(m.MarshalBinary())(t))
			wantError(t, err, want)
		}
	})
}

func checkTunedResults(t *testing.T, d *device.Device, m *Model, want *Result) {
	read := 0
	a := must(NewAnalyzer(t.Context(), d, m, AnalyzeOptions{Runtime: Runtime{NoCache: true, Remember: 1000, Progress: func(stage string, _, _ int) {
		if strings.Contains(stage, "in context") {
			read++
		}
	}}}))(t)
	defer a.Close()
	analyze := func() *Result {
		return must(a.Analyze(t.Context(), []transcript.Conversation{want.Conversation}))(t)[0]
	}
	r, first := analyze(), read
	if again := analyze(); first == 0 || read != first || !slices.Equal(again.Evidence, r.Evidence) || !(largestDifference(want.Evidence, r.Evidence) < 1e-3) {
		t.Errorf("the evidence is off by %g; %d batches were read, and %d again", largestDifference(want.Evidence, r.Evidence), first, read-first)
	}
	for _, turn := range []int{1, 2} {
		x := must(a.ExplainCode(t.Context(), r, turn, turn/2))(t)
		sum := x.Baseline
		for _, term := range x.Terms {
			sum += term.LogOdds
		}
		largest := slices.MaxFunc(x.Terms, func(a, b Term) int { return cmp.Compare(math.Abs(a.LogOdds), math.Abs(b.LogOdds)) })
		if p := r.Codes[turn/2].Probability[turn]; math.Abs(1/(1+math.Exp(-sum))-p) > 1e-6 || largest.Key != "tuned" || len(x.Words) != 7 {
			t.Errorf("turn %d has the probability %v, and the reasons %+v", turn, p, x)
		}
	}
	with := must(a.Explain(t.Context(), r, 0))(t).Words
	m.content.Evidence.Tuned.Blends[0].Weight *= 2
	defer func() { m.content.Evidence.Tuned.Blends[0].Weight /= 2 }()
	if slices.Equal(with, must(a.Explain(t.Context(), r, 0))(t).Words) {
		t.Error("the tuned network has no part in the words' shares")
	}
}

func TestFineTuningGivesOneModelIfStoppedOrOnRanks(t *testing.T) {
	d, data, o := devicetest.CPU(t), byPlace(t, 3, 1), tuningOptions(t)
	o.FineTuneEpochs = 2
	var want *Model
	var said []string
	must(0, clustertest.Run(2, func(peers cluster.Peers) error {
		o := o
		if o.Peers = peers; peers.Rank() == 0 {
			o.Inform = func(line error) { said = append(said, line.Error()) }
		}
		m, _, err := Train(t.Context(), d, data, o)
		if peers.Rank() == 1 {
			want = m
		}
		return err
	}))(t)
	if all := strings.Join(said, "\n"); !strings.Contains(all, "; it uses 1 of the 2 ranks") {
		t.Errorf("rank 0 said %q", all)
	}
	o.Checkpoint = t.TempDir()
	stopAt(t, d, data, o, "fine-tuning", 2)
	for _, after := range []string{"step 2 of fine-tuning", "round 1"} {
		got := train(t, d, data, o)
		// The vectors' last digits, and so the regressions', depend on how the ranks batch them.
		same := reflect.DeepEqual(got.content.Tuned, want.content.Tuned) &&
			math.Abs(got.content.Evidence.Tuned.Blends[0].Weight-want.content.Evidence.Tuned.Blends[0].Weight) < 1e-3
		if !same || got.ResumedAfter != after {
			t.Errorf("went on after %q, want %q; the same classifier: %t", got.ResumedAfter, after, same)
		}
	}
	if left := must(filepath.Glob(filepath.Join(o.Checkpoint, "*", tuningStep+"*")))(t); left != nil {
		t.Errorf("%q is left", left)
	}
	o.FineTune = false
	_, _, err := Train(t.Context(), d, data, o)
	wantError(t, err, "--fine-tune was true and is now false")
}

func TestFineTuningSaysWhatItNeeds(t *testing.T) {
	for want, change := range map[string]func(*TrainOptions){
		"needs a pretrained encoder": func(o *TrainOptions) { o.Encoder = "builtin" },
		"--feedback none has none":   func(o *TrainOptions) { o.Feedback = FeedbackNone },
		"or --published, not both":   func(o *TrainOptions) { o.Published = true },
		"--fine-tune-epochs is -1":   func(o *TrainOptions) { o.FineTuneEpochs = -1 },
	} {
		o := tuningOptions(t)
		change(&o)
		wantError(t, trainError(t, byPlace(t, 1, 1), o), want)
	}
	wantError(t, trainError(t, madeUp(t, 200, 1), tuningOptions(t)), "no vectors made elsewhere")
}

package scorer

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

var makeFiles = flag.Bool("make-files", false, "write testdata's newest model files; only for a new version of the format")

func twoItems(t *testing.T, kind Kind) *Model {
	answers := madeUp(12, 1)
	for i := range answers {
		answers[i].Item = []string{"a", "b"}[i%2]
	}
	model := must(Fit(t.Context(), answers, tiny(t, kind)))
	t.Cleanup(func() { model.Close() })
	return model
}

var probes = []Answer{{Item: "b", Text: "Heating  cools the café’s air."}, {Item: "a", Text: "heat rises"}, {Item: "b"}}

func TestVersion1FilesGiveTheSameScoresOnEveryBackend(t *testing.T) {
	for _, kind := range []Kind{RNN, Transformer} {
		path := "testdata/" + string(kind) + "-v1"
		var want []Prediction
		if err := json.Unmarshal(must(os.ReadFile(path+".json")), &want); err != nil {
			t.Fatal(err)
		}
		devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
			model := must(Load(path+".mt", d))
			defer model.Close()
			for i, got := range must(model.Predict(t.Context(), probes)) {
				if want[i].Empty {
					want[i].Value = model.Items()[1].Scale.Min
				}
				if math.Abs(got.Value-want[i].Value) > 1e-5 || got.Empty != want[i].Empty || model.Kind() != kind {
					t.Errorf("%s: got %+v, want %+v", kind, got, want[i])
				}
			}
		})
	}
}

func TestSavedModelExplainsAlikeFromManyGoroutines(t *testing.T) {
	for _, kind := range []Kind{RNN, Transformer} {
		model, path := twoItems(t, kind), filepath.Join(t.TempDir(), "scorer.mt")
		if err := model.Save(path); err != nil {
			t.Fatal(err)
		}
		want := must(model.Explain(t.Context(), probes, ExplainOptions{}))
		loaded := must(Load(path, devicetest.CPU(t)))
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if got, err := loaded.Explain(t.Context(), probes, ExplainOptions{}); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("%s: got %v and %v, want %v", kind, got, err, want)
				}
				loaded.Close()
			})
		}
		group.Wait()
		if bytes.Contains(must(os.ReadFile(path)), []byte("heat rises")) {
			t.Errorf("%s: the file quotes an answer", kind)
		}
	}
}

func TestExplanationsAreOfWholeWords(t *testing.T) {
	for _, kind := range []Kind{RNN, Transformer} {
		model, answer := twoItems(t, kind), probes[0]
		model.items[1].Topic = nil // the probe is off it
		explain := func(method Method) (e Explanation, words []string, sum float64) {
			e = must(model.Explain(t.Context(), []Answer{answer}, ExplainOptions{Method: method}))[0]
			for _, word := range e.Words {
				words, sum = append(words, answer.Text[word.Start:word.End]), sum+word.Weight
			}
			return e, words, sum
		}
		simple, words, sum := explain(Gradient)
		if strings.Join(words, "|") != "Heating|cools|the|café’s|air|." || math.Abs(sum-1) > 1e-9 {
			t.Errorf("%s: the words are %q and their weights sum to %g", kind, words, sum)
		}
		integrated, _, sum := explain(Integrated)
		if c := integrated.Completeness; math.Abs(sum-c.Difference) > 0.02*math.Abs(c.Difference) || math.Abs(sum-c.Difference-c.Gap) > 1e-9 {
			t.Errorf("%s: the weights sum to %g, with %+v", kind, sum, c)
		}
		_, err := model.Explain(t.Context(), []Answer{answer}, ExplainOptions{Method: LossGradient})
		wantError(t, err, "needs a human score")
		answer.Score = new(1.0)
		if loss, _, _ := explain(LossGradient); math.Abs(loss.Words[0].Weight-simple.Words[0].Weight) > 1e-9 {
			t.Errorf("%s: the loss gives %v and the prediction %v", kind, loss.Words, simple.Words)
		}
	}
}

func TestPredictionsSayWhatIsAmiss(t *testing.T) {
	model := twoItems(t, Transformer)
	if p := must(model.Predict(t.Context(), []Answer{{Item: "a", Text: strings.Repeat("gas ", 100)}})); !p[0].Cut {
		t.Error("an answer past the model's positions is not marked")
	}
	for _, item := range []string{"", "c"} {
		if _, err := model.Predict(t.Context(), []Answer{{Item: item}}); !errors.Is(err, ErrUnknownItem) {
			t.Errorf("the item %q gave %v", item, err)
		}
	}
	scored := []Answer{{Item: "a", Score: new(5.0)}, {Item: "a"}, {Item: "b"}}
	items := must(model.Evaluate(scored, must(model.Predict(t.Context(), scored))))
	if len(items) != 1 || items[0].Scale.Max != 5 || items[0].Evaluation.TFIDF.Answers != 1 {
		t.Errorf("got %+v", items)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	data := must(os.ReadFile("testdata/rnn-v1.mt"))
	rewritten := func(format bundle.Format, change func(*modelFile, map[string][]float32)) []byte {
		var file modelFile
		var out bytes.Buffer
		arrays, _, err := modelFormat.Read(data, &file)
		change(&file, arrays.Float32)
		if err := errors.Join(err, format.Write(&out, file, arrays)); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	for want, content := range map[string][]byte{
		"cut short":            data[:len(data)/2],
		"not a mechtrace":      []byte("text,score\n"),
		"newer mechtrace":      rewritten(bundle.Format{Kind: "scorer", Version: modelFormat.Version + 1}, func(*modelFile, map[string][]float32) {}),
		`"b" is incomplete`:    rewritten(modelFormat, func(_ *modelFile, arrays map[string][]float32) { delete(arrays, "1/0/2") }),
		`"a" is incomplete`:    rewritten(modelFormat, func(f *modelFile, _ map[string][]float32) { f.Items[0].Scale.Step = 0 }),
		"wrong size":           rewritten(modelFormat, func(f *modelFile, _ map[string][]float32) { f.Width++ }),
		"describes no network": rewritten(modelFormat, func(f *modelFile, _ map[string][]float32) { f.Settings.Kind = Transformer }),
	} {
		_, err := Decode("x.mt", content, devicetest.CPU(t))
		wantError(t, err, "x.mt: ", want)
	}
}

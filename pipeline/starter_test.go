package pipeline

import (
	"bytes"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

func needDefaultEncoder(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a pretrained encoder")
	}
	e, err := encoder.Open(t.Context(), encoder.Default, encoder.Options{Device: devicetest.CPU(t)})
	if err != nil {
		devicetest.Missing(t, err.Error())
	}
	e.Close()
}

func eachStarter(t *testing.T, f func(*testing.T, *Model)) {
	t.Run("builtin", func(t *testing.T) { f(t, must(BuiltinStarter())(t)) })
	t.Run("default", func(t *testing.T) {
		needDefaultEncoder(t)
		f(t, must(Starter())(t))
	})
}

// apart makes each text a conversation of one turn.
func apart(t *testing.T, texts ...string) (data Data) {
	for _, text := range texts {
		file := must(transcript.Parse(t.Context(), "talk.csv", []byte("speaker,text\nAl,\""+text+"\"\n"), transcript.Options{}))(t)
		data.Conversations = append(data.Conversations, file.Conversations...)
	}
	return data
}

func TestTheStartersFindMechanismAndNotReasons(t *testing.T) {
	offTask := []string{
		"I was late today because the bus never came",
		"I couldn't do the homework because my brother took the laptop, so I had to wait until he was done and then it was too late.",
		"We should sit over there because that table has more room so everyone can see.",
		"You should be the one who writes because your handwriting is neater than mine.",
		"Pass me the beaker because I need to rinse it before the bell rings.",
		"We lost on Saturday because our goalie was sick, so they scored like five times.",
	}
	mechanisms := []string{
		"The air pushes it up.", "The heat makes the particles move faster.", "Copper lets heat through more easily.",
		"The water evaporates and rises.", "It turned black and got heavier.",
	}
	eachStarter(t, func(t *testing.T, m *Model) {
		for i, r := range analyzeAll(t, devicetest.CPU(t), m, apart(t, slices.Concat(offTask, mechanisms)...), AnalyzeOptions{}) {
			if want := i >= len(offTask); want != (r.Predicted[0] > 0) || !want && !(r.Evidence[0] < 0.1) {
				t.Errorf("%q has class %d, at %.2f", r.Conversation.Turns[0].Text, r.Predicted[0], r.Evidence[0])
			}
		}
		if weights := m.content.Evidence.Regression.Context.Weights; !strings.Contains(m.Notice(), "model-written and model-labelled") || slices.Max(weights[11:13]) != 0 {
			t.Errorf("the words of explaining weigh %v, and the notice is %q", weights[11:13], m.Notice())
		}
	})
}

func TestThePhenomenonRaisesTheTurnsThatAreAboutIt(t *testing.T) {
	eachStarter(t, func(t *testing.T, m *Model) {
		data := apart(t, "The magnet pulls the iron.", "The yeast eats the sugar.")
		data.Phenomenon = "Why a magnet attracts iron."
		flag := analyzeAll(t, devicetest.CPU(t), m, data, AnalyzeOptions{})
		for i := range data.Conversations {
			data.Conversations[i].Attributes = map[string]string{"Phenomenon": "How yeast turns sugar into gas."}
		}
		attribute := analyzeAll(t, devicetest.CPU(t), m, data, AnalyzeOptions{})
		if !(flag[0].Evidence[0] > attribute[0].Evidence[0] && flag[1].Evidence[0] < attribute[1].Evidence[0]) {
			t.Errorf("about magnets: %v, %v; about yeast: %v, %v", flag[0].Evidence, flag[1].Evidence, attribute[0].Evidence, attribute[1].Evidence)
		}
	})
	a, data := must(NewAnalyzer(t.Context(), devicetest.CPU(t), must(Reasons())(t), AnalyzeOptions{}))(t), apart(t, "Hello.")
	defer a.Close()
	data.Phenomenon = "Why ice melts."
	wantError(t, a.Each(t.Context(), data, func(*Result) error { return nil }), "takes no account of")
}

func TestTheStartersAreWhatMakeStarterBuilds(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const folder = "../internal/example/"
	data := Data{Paths: []string{folder + "data", folder + "lessons"}}
	data.Read.Metadata = must(transcript.LoadMetadata(folder + "phenomena.csv"))(t)
	eachStarter(t, func(t *testing.T, m *Model) {
		d, o, test := devicetest.CPU(t), DefaultTrainOptions(), fewOf(t)
		o.Encoder = m.Settings().Encoder
		again := train(t, d, data, o).Model
		if again.EncoderPrecision() != m.EncoderPrecision() && kernels.BestInt8() != nil {
			t.Fatalf("it learned in %s; run `make starter`", m.EncoderPrecision())
		}
		fresh := analyzeAll(t, d, again, test, AnalyzeOptions{})
		for i, r := range analyzeAll(t, d, m, test, AnalyzeOptions{}) {
			// Processors differ in their last bits, and training spreads that.
			if d := largestDifference(r.Evidence, fresh[i].Evidence); !(d < 0.02) {
				t.Fatalf("%s differs by %g; run `make starter`", r.Conversation.Name, d)
			}
		}
	})
}

func fewOf(t *testing.T) Data {
	data := must(Example())(t)
	data.Conversations = data.Conversations[:3]
	return data
}

func TestAStarterWithoutItsEncoderNamesTheChoices(t *testing.T) {
	_, err := NewAnalyzer(t.Context(), devicetest.CPU(t), must(Starter())(t), AnalyzeOptions{Encoder: t.TempDir()})
	wantError(t, err, "--encoder builtin")
}

func TestOnlyLabelsOfTheRussCodebookInEnglishReviseTheStarter(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	d, o := devicetest.CPU(t), quickOptions(FeedbackClassifier)
	revised := train(t, d, storedText(t), o)
	if r := analyzeAll(t, d, revised.Model, apart(t, "The air pushes it up.", "Who has a pen?"), AnalyzeOptions{}); !revised.FromStarter() ||
		r[0].Predicted[0] == 0 || r[1].Predicted[0] != 0 || !revised.TrainedOn(fewOf(t).Conversations[0]) {
		t.Errorf("seven labels lose the starter: %v, %v", r[0].Evidence, r[1].Evidence)
	}
	own, spanish := storedText(t), storedText(t)
	own.Read.Codebook.Classes()[1].Name = "Something else"
	for i := range spanish.Conversations[0].Turns {
		spanish.Conversations[0].Turns[i].Text = "El agua se evapora porque las moléculas más rápidas escapan."
	}
	for name, data := range map[string]Data{"another codebook": own, "another language": spanish, "what the starter learned from": fewOf(t)} {
		if train(t, d, data, o).FromStarter() {
			t.Errorf("%s starts from the starter", name)
		}
	}
}

func TestACodebooksExamplesRankTurnsAndStayOutOfTheModel(t *testing.T) {
	needDefaultEncoder(t)
	data := apart(t, "Who has the scissors?", "I bet the heavy one lands first.", "Is it lunch yet?", "We got twelve centimetres.", "I think it will sink.", "Okay.")
	data.Read.Codebook = must(transcript.ParseCodebook([]byte(`{"classes": [{"name": "None", "codes": [0]},
		{"name": "Prediction", "codes": [1], "examples": ["I think it will float.", "I bet the big one falls faster."]}]}`)))(t)
	file := must(train(t, devicetest.CPU(t), data, DefaultTrainOptions()).MarshalBinary())(t)
	if bytes.Contains(file, []byte("will float")) {
		t.Error("the model file holds an example")
	}
	for i, r := range analyzeAll(t, devicetest.CPU(t), must(ParseModel(file))(t), data, AnalyzeOptions{}) {
		if (r.Predicted[0] == 1) != (i == 1 || i == 4) {
			t.Errorf("%q has %.2f", r.Conversation.Turns[0].Text, r.Evidence[0])
		}
	}
}

func TestTheStarterOnRealScienceLessons(t *testing.T) {
	const folder = "../../shared/data/science/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("there is no copy of the science lessons")
	}
	needDefaultEncoder(t)
	data := Data{Paths: []string{folder + "lessons"}, Read: transcript.Options{Codebook: transcript.Russ()}}
	data.Read.Metadata = must(transcript.LoadMetadata(folder + "lessons.csv"))(t)
	var found []float64
	var labels []bool
	excess, labelled := 0.0, 0.0
	for _, r := range analyzeAll(t, devicetest.CPU(t), must(Starter())(t), data, AnalyzeOptions{}) {
		for i, turn := range r.Conversation.Turns {
			if y := float64(min(turn.Label(), 1)); y >= 0 {
				found, labels = append(found, r.Evidence[i]), append(labels, y == 1)
				excess, labelled = excess+r.Evidence[i]-y, labelled+y
			}
		}
	}
	if auc := metrics.AUC(found, labels).Value; !(auc >= 0.925 && math.Abs(excess) < labelled/3) {
		t.Errorf("the AUC is %.3f, and %.0f turns too many are expected beside %.0f", auc, excess, labelled)
	}
}
